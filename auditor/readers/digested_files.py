"""The files of one shard as they are opened and closed: their digests, or why they cannot be trusted."""

from blake3 import blake3

from auditor.core.errors import Unreadable
from auditor.core.finding import Finding, finding
from auditor.core.plan import Entry
from auditor.core.read_options import ReadOptions
from auditor.core.snapshot import FileState, Start
from auditor.core.vocabulary import Code
from auditor.storage.stream import Stream
from auditor.storage.tree import Progress, Tree

_SMALL_BYTES = 1 << 20


class Files:
    def __init__(self, tree: Tree, options: ReadOptions, progress: Progress) -> None:
        self._tree, self._options, self._progress = tree, options, progress
        self.digested: list[FileState] = []
        self.checksums: dict[str, tuple[str, ...]] = {}
        self.starts: dict[str, Start] = {}
        self.void: dict[str, Finding] = {}  # unreadable or changing files, whose other findings are dropped

    def at_once(self, entry: Entry) -> bytes | None:
        """Reads and digests a small file at half a stream's cost. On None, use `open`, which reports any error."""
        name, size = entry.name, entry.size
        if not 0 < size <= _SMALL_BYTES or name in self._options.algorithms or name in self._options.old_sizes:
            return None
        try:
            file = self._tree.open(entry, uncached=self._options.uncached)
            try:
                data = file.first_bytes(size)
            finally:
                file.close()
            if len(data) < size or not self._tree.stat(name).looks_like(entry):
                return None
        except Unreadable:
            return None
        self._progress(size)
        self.digested.append(entry.state(blake3(data).hexdigest()))
        return data

    def open(self, entry: Entry) -> Stream:
        options = self._options
        return Stream(
            self._tree,
            entry,
            self._progress,
            algorithms=options.algorithms.get(entry.name, ()),
            uncached=options.uncached,
            whole=not options.sampling,
            old_size=options.old_sizes.get(entry.name),
        )

    def close(self, entry: Entry, stream: Stream | None, failure: Unreadable | None) -> None:
        """Finishes the digest, and turns a failed read or a writer at work into a finding."""
        name, digests, changed = entry.name, None, False
        if stream:
            failure = failure or stream.failure
            try:
                digests = None if failure else stream.finish()
            except Unreadable as error:
                failure = error
            finally:
                stream.release()
        try:
            changed = not self._tree.stat(name).looks_like(entry)
        except Unreadable as error:
            failure = failure or error
        if changed:
            fact, advice = f"{name} changed or vanished during the audit.", "Run it again once the writer has finished."
            self.void[name] = finding(Code.CHANGED_WHILE_READING, fact, advice, file=name)
        elif failure or not digests:
            fact, advice = f"{name} cannot be read: {failure}.", "Check permissions and the storage."
            self.void[name] = finding(Code.UNREADABLE, fact, advice, file=name)
        else:
            self.digested.append(entry.state(digests[0]))
            if name in self._options.algorithms:
                self.checksums[name] = digests
            if stream and stream.start:
                self.starts[name] = stream.start

    def digest_of(self, name: str) -> str | None:
        """The file's digest, if it is the one that was closed last."""
        return self.digested[-1].digest if self.digested and self.digested[-1].name == name else None
