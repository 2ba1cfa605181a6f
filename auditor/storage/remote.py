"""Objects behind an fsspec URL, read in ranges and never copied to disk."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote

import fsspec

from auditor.core.errors import Unavailable, Unreadable
from auditor.core.listing import Entries, Listing
from auditor.core.plan import Entry
from auditor.core.text import brief, with_query_apart, without_credentials
from auditor.storage.tree import SKIPPED_FOLDERS, Progress, unwatched

T = TypeVar("T")
_PAUSES = (0.2, 1.0, 3.0)
_READ_AHEAD = 8 << 20
_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}


def _entry(name: str, info: dict[str, Any]) -> Entry:
    modified = next((info[key] for key in ("LastModified", "mtime", "updated", "last_modified") if info.get(key)), 0)
    if isinstance(modified, str):
        modified = datetime.fromisoformat(modified)
    seconds = modified.timestamp() if isinstance(modified, datetime) else modified
    # Whole seconds, since a listing and a HEAD request give different precisions.
    return Entry(name, int(info.get("size") or 0), int(seconds) * 10**9)


class RemoteTree:
    def __init__(self, url: str) -> None:
        scheme, _, rest = url.partition("://")
        options: dict[str, Any] = {"skip_instance_cache": True, "use_listings_cache": False}
        self._secrets: list[str] = []
        self._listing: Progress = unwatched  # drivers return whole folders, so each response counts as progress
        self._is_s3 = _EXTRAS.get(scheme) == "s3"
        if self._is_s3:
            options |= dict(parse_qsl(rest.partition("?")[2]))
            if login := rest.removesuffix(without_credentials(url).partition("://")[2] + with_query_apart(url)[1]):
                key, _, secret = login[:-1].partition(":")
                options |= {"key": unquote(key), "secret": unquote(secret)}
            self._secrets = [options[name] for name in ("key", "secret", "token") if options.get(name)]
            if "anon" in options:
                options["anon"] = options["anon"].lower() in ("1", "true", "yes")
            url = without_credentials(url)
        try:
            if _EXTRAS.get(scheme) == "gcs":
                options["session_kwargs"] = {"trace_configs": [self._http_trace()]}
            self._files, root = fsspec.core.url_to_fs(url, **options)
        except ImportError as error:
            advice = f"install dataset-auditor's `{_EXTRAS[scheme]}` extra" if scheme in _EXTRAS else error
            raise Unreadable(f"no driver for {scheme}://; {advice}") from None
        except Exception as error:
            raise self._unreadable(error) from None
        self._root: str = root.rstrip("/")

    def _http_trace(self) -> Any:
        from aiohttp import TraceConfig

        async def answered(*_: object) -> None:
            self._listing(0)

        trace = TraceConfig()
        trace.on_request_end.append(answered)
        return trace

    def _unreadable(self, error: Exception) -> Unreadable:
        text = without_credentials(f"{type(error).__name__}: {error}")
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return Unreadable(brief(text))

    def _retrying(self, request: Callable[[], T]) -> T:
        pauses = iter(_PAUSES)
        while True:
            try:
                return request()
            except FileNotFoundError:
                raise
            except Exception as error:  # every driver has exceptions of its own
                if isinstance(error, PermissionError) or (pause := next(pauses, None)) is None:
                    raise self._unreadable(error) from None
                time.sleep(pause)

    def list(self, progress: Progress) -> Listing:
        self._listing = progress
        if self._is_s3:
            client = self._retrying(lambda: self._files.s3)
            client.meta.events.register("after-call.s3.ListObjectsV2", lambda **_: progress(0))
        entries: list[Entry] = []
        folders: list[str] = []
        pending = [self._root]
        while pending:
            folder = pending.pop()
            for info in self._children(folder):
                path = info["name"].rstrip("/")
                name = path.removeprefix(self._root + "/")
                if info["name"] == self._root and info["type"] == "file":
                    return Listing(Entries.of([_entry(path.rpartition("/")[2], info)]), single_file=True)
                if info["type"] == "directory" and info["name"] == folder + "/" and self._is_s3:
                    entries += self._below_empty_name(folder)
                if path == folder or (info["type"] == "directory" and path.rpartition("/")[2] in SKIPPED_FOLDERS):
                    continue
                if info["type"] == "directory":
                    folders.append(name)
                    pending.append(path)
                elif not info["name"].endswith("/"):
                    entries.append(_entry(name, info))
            progress(0)
        return Listing(Entries.of(entries), tuple(sorted(folders)))

    def _below_empty_name(self, folder: str) -> Iterator[Entry]:
        """Lists keys with `//`. Drivers strip slashes from a folder's path, so only a flat listing finds them."""
        found = self._retrying(lambda: self._files.find(folder, prefix="/", detail=True))
        for path, info in found.items():
            if info["type"] == "file" and not path.endswith("/"):
                yield _entry(path.removeprefix(self._root + "/"), info)

    def _children(self, folder: str) -> Any:
        try:
            return self._retrying(lambda: self._files.ls(folder, detail=True))
        except FileNotFoundError:
            if folder == self._root:
                raise Unavailable("No such bucket or prefix") from None
            return []

    def stat(self, name: str) -> Entry:
        try:
            return _entry(name, self._retrying(lambda: self._files.info(f"{self._root}/{name}")))
        except FileNotFoundError:
            return Entry(name, kind="dangling")

    def fetch(self, name: str, start: int, end: int) -> bytes:
        def request() -> bytes:
            data: bytes = self._files.cat_file(f"{self._root}/{name}", start=start, end=end)
            if len(data) != end - start:  # a dropped connection must not look like a short file
                raise ConnectionError(f"asked for {end - start} bytes and got {len(data)}")
            return data

        try:
            return self._retrying(request)
        except FileNotFoundError:
            raise Unreadable("the object vanished") from None

    def open(self, entry: Entry, *, uncached: bool = False) -> "RemoteFile":
        return RemoteFile(self, entry)

    def local_path(self, name: str) -> None:
        return None


class RemoteFile:
    def __init__(self, tree: RemoteTree, entry: Entry) -> None:
        self._tree, self._entry = tree, entry
        self._start, self._held = 0, memoryview(b"")

    def read_at(self, offset: int, into: memoryview) -> int:
        if offset >= self._entry.size:
            return 0
        if not self._start <= offset < self._start + len(self._held):
            # A first look at a file's head should not cost a whole read-ahead.
            length = max(len(into), _READ_AHEAD if self._held else 1 << 16)
            data = self._tree.fetch(self._entry.name, offset, min(self._entry.size, offset + length))
            self._start, self._held = offset, memoryview(data)
        piece = self._held[offset - self._start :][: len(into)]
        into[: len(piece)] = piece
        return len(piece)

    def first_bytes(self, size: int) -> bytes:
        buffer = memoryview(bytearray(size))
        return bytes(buffer[: self.read_at(0, buffer)])

    def close(self) -> None:
        self._held = memoryview(b"")
