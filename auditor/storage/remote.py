"""Objects behind an fsspec URL, read in ranges and never copied to disk."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote

import fsspec

from auditor.core.errors import Unavailable, Unreadable
from auditor.core.listing import Entries, Listing
from auditor.core.plan import Entry
from auditor.core.text import brief, with_query_apart, without_credentials
from auditor.storage.downloads import IN_FLIGHT, Downloads
from auditor.storage.tree import SKIPPED_FOLDERS, Progress, unwatched

T = TypeVar("T")
_PAUSES = (0.2, 1.0, 3.0)
_LEAST_READ, _READ_AHEAD = 1 << 16, 8 << 20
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
        self._downloads: Downloads | None = None
        self._answers: dict[str, set[Entry]] = {}  # what the answers to reads said of each object
        self._is_s3 = _EXTRAS.get(scheme) == "s3"
        if self._is_s3:
            options["config_kwargs"] = {"max_pool_connections": IN_FLIGHT}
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
            return self._flat_listing()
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
                if path == folder or (info["type"] == "directory" and path.rpartition("/")[2] in SKIPPED_FOLDERS):
                    continue
                if info["type"] == "directory":
                    folders.append(name)
                    pending.append(path)
                elif not info["name"].endswith("/"):
                    entries.append(_entry(name, info))
            progress(0)
        return Listing(Entries.of(entries), tuple(sorted(folders)))

    def _flat_listing(self) -> Listing:
        """Takes a request for each thousand objects, however many folders there are."""
        self._retrying(self._watch_s3)
        try:
            found = self._retrying(lambda: self._files.find(self._root, detail=True))
        except FileNotFoundError:
            found = {}
        if not found:
            raise Unavailable("No such bucket or prefix")
        if list(found) == [self._root] and found[self._root]["type"] == "file":
            return Listing(Entries.of([_entry(self._root.rpartition("/")[2], found[self._root])]), single_file=True)
        entries, folders = [], set[str]()
        for path, info in found.items():
            *above, base = (name := path.removeprefix(f"{self._root}/")).split("/")
            if path.startswith(f"{self._root}/") and SKIPPED_FOLDERS.isdisjoint(above):
                folders.add(name.rpartition("/")[0])
                entries += [_entry(name, info)] if base else []
        parents = {
            "/".join(parts[:end]) for parts in (each.split("/") for each in folders) for end in range(len(parts))
        }
        return Listing(
            Entries.of(entries), tuple(sorted(each for each in folders | parents if each.rpartition("/")[2]))
        )

    def _watch_s3(self) -> None:
        """Each answer to a GET has the object's size and time, so no HEAD is needed to see whether it has changed."""

        def asked(params: dict[str, Any], context: dict[str, Any], **_: object) -> None:
            context["name"] = f"{params['Bucket']}/{params['Key']}".removeprefix(f"{self._root}/")

        def answered(parsed: dict[str, Any], context: dict[str, Any], **_: object) -> None:
            if (size := parsed.get("ContentRange", "").rpartition("/")[2]).isdigit() and "LastModified" in parsed:
                self._answers.setdefault(context["name"], set()).add(_entry(context["name"], parsed | {"size": size}))

        events = self._files.s3.meta.events
        events.register("after-call.s3.ListObjectsV2", lambda **_: self._listing(0))
        events.register("before-parameter-build.s3.GetObject", asked)
        events.register("after-call.s3.GetObject", answered)

    def will_read(self, entries: Iterable[Entry]) -> None:
        self._downloads = Downloads(entries, self.fetch)
        with suppress(Unreadable):  # each read says so again
            if self._is_s3:
                self._retrying(self._watch_s3)

    def _children(self, folder: str) -> Any:
        try:
            return self._retrying(lambda: self._files.ls(folder, detail=True))
        except FileNotFoundError:
            if folder == self._root:
                raise Unavailable("No such bucket or prefix") from None
            return []

    def stat(self, name: str) -> Entry:
        if self._downloads and len(answers := self._answers.get(name, set())) == 1:
            return next(iter(answers))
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
        return RemoteFile(self, entry, self._downloads if self._downloads and self._downloads.has(entry.name) else None)

    def local_path(self, name: str) -> None:
        return None


class RemoteFile:
    def __init__(self, tree: RemoteTree, entry: Entry, downloads: Downloads | None) -> None:
        self._tree, self._entry, self._downloads = tree, entry, downloads
        self._start, self._held, self._run = 0, memoryview(b""), 0

    def read_at(self, offset: int, into: memoryview) -> int:
        if offset >= self._entry.size:
            return 0
        if self._downloads:
            return self._downloads.read_at(self._entry.name, offset, into)
        if not self._start <= offset < self._start + len(self._held):
            # The reader may stop anywhere, so what is read ahead grows only while it goes straight on.
            self._run = self._run + len(self._held) if offset == self._start + len(self._held) else 0
            end = min(self._entry.size, offset + max(len(into), min(_READ_AHEAD, self._run // 4), _LEAST_READ))
            self._start, self._held = offset, memoryview(self._tree.fetch(self._entry.name, offset, end))
        piece = self._held[offset - self._start :][: len(into)]
        into[: len(piece)] = piece
        return len(piece)

    def first_bytes(self, size: int) -> bytes:
        buffer = memoryview(bytearray(size))
        return bytes(buffer[: self.read_at(0, buffer)])

    def close(self) -> None:
        self._held = memoryview(b"")
