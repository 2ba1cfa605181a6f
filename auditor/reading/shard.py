"""One shard being read: what a format's reader is given, and where it reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from auditor.model.damage import Damage
from auditor.model.errors import Unreadable
from auditor.model.finding import Finding, FindingCap, finding
from auditor.model.observation import Observation, Occurrence, Summary
from auditor.model.plan import Entry, Shard
from auditor.model.snapshot import FileState
from auditor.model.spec import Dialect
from auditor.model.vocabulary import Code, Format
from auditor.reading.impostors import HEAD_BYTES, impostor, impostor_among_files
from auditor.storage.stream import Stream
from auditor.storage.tree import Progress, Tree, unwatched

FINDINGS_PER_FILE = 20
_NOTHING: Mapping[str, Any] = {}  # shared, since a run holds an observation of every shard


@dataclass(frozen=True)
class ReadOptions:
    format: Format
    records: bool = False  # hand the records on, beyond counting them
    contents: bool = True  # if not, a digest stands for each record of `files`, which may be huge
    batch_size: int = 256
    names: tuple[str, ...] = ()  # the declared features
    dialect: Dialect = field(default_factory=Dialect)
    payload_column: str | None = None  # TFDS keeps serialized records in one Parquet column
    algorithms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by file, for a manifest
    uncached: bool = False
    sampling: bool = False  # only the first records will be taken


class Reading:
    def __init__(self, tree: Tree, shard: Shard, options: ReadOptions, progress: Progress = unwatched) -> None:
        self.tree, self.shard, self.options, self.progress = tree, shard, options, progress
        self.records = 0
        self.complete = True
        self.schema: tuple[str, ...] | None = None
        self.unless_counted: list[Finding] = []
        # The decoder works in another thread than the reader, so each has counts of its own.
        self.decoded: int | None = None
        self.fields: dict[str, dict[str, Occurrence]] = {}  # by name and kind
        self.undecoded: set[str] = set()
        self.profile: dict[str, Summary] = {}
        self.content_faults = FindingCap(FINDINGS_PER_FILE, lambda each: each.file)
        self._faults = FindingCap(FINDINGS_PER_FILE, lambda each: each.file)
        self._void: dict[str, Finding] = {}
        self._files: list[FileState] = []
        self._checksums: dict[str, tuple[str, ...]] = {}

    def fault(
        self,
        code: Code,
        file: str,
        what: str,
        record: int | None = None,
        offset: int | None = None,
        advice: str | None = None,
    ) -> None:
        """`what` continues a sentence that starts with the file's name."""
        self._faults.add(finding(code, f"{file} {what}", advice, file=file, record=record, offset=offset))

    def damaged(self, file: str, damage: Damage) -> None:
        self.complete &= damage.complete
        self.fault(damage.code, file, damage.what, damage.record, damage.offset, damage.advice)

    def lacks_end_marker(self, file: str, marker: str, offset: int) -> None:
        message = f"{file} ends at byte {offset} without {marker}."
        self.unless_counted.append(finding(Code.FILE_TRUNCATED, message, file=file, offset=offset))

    def opened(self, entry: Entry) -> "Opened":
        return Opened(self, entry)

    def void(self, name: str, code: Code, what: str, advice: str) -> None:
        """What was seen in this file cannot be trusted, so none of it counts as damage."""
        self.complete = False
        self._void[name] = finding(code, f"{name} {what}", advice, file=name)

    def digested(self, entry: Entry, digests: tuple[str, ...]) -> None:
        self._files.append(FileState(entry.name, entry.size, entry.mtime_ns, digests[0]))
        if entry.name in self.options.algorithms:
            self._checksums[entry.name] = digests

    def digest_of(self, name: str) -> str | None:
        """Of the file that was closed last."""
        return self._files[-1].digest if self._files and self._files[-1].name == name else None

    def unread(self) -> list[Finding]:
        return list(self._void.values())

    def faults(self) -> list[Finding]:
        seen = (*self._faults.findings(), *self.content_faults.findings())
        return [*self._void.values(), *(each for each in seen if each.file not in self._void)]

    def observation(self, **more: Any) -> Observation:
        records, files = self.records if self.decoded is None else self.decoded, self._files
        if not self.options.format.files_are_records:
            files = [state._replace(records=records) for state in files]
        unless_counted = tuple(each for each in self.unless_counted if each.file not in self._void)
        return Observation(
            records,
            self.complete,
            tuple(files),
            tuple(self.faults()),
            unless_counted,
            undecoded=tuple(sorted(self.undecoded)),
            checksums=self._checksums or _NOTHING,
            schema=self.schema,
            profile=self.profile or _NOTHING,
            fields={name: tuple(kinds.values()) for name, kinds in self.fields.items()} or _NOTHING,
            **more,
        )


class Opened:
    """`with` this gives a file's stream, or None if there is nothing to parse.

    Leaving finishes the digest, and turns damage, a failed read or a writer at work into findings.
    """

    def __init__(self, reading: Reading, entry: Entry) -> None:
        self._reading, self._entry = reading, entry
        self._stream: Stream | None = None

    def __enter__(self) -> Stream | None:
        reading, name = self._reading, self._entry.name
        try:
            algorithms = reading.options.algorithms.get(name, ())
            stream = self._stream = Stream(
                reading.tree, self._entry, reading.progress, algorithms=algorithms, uncached=reading.options.uncached
            )
            if reading.options.format is Format.FILES:
                kind = impostor_among_files(name, stream.head(HEAD_BYTES))
            elif not stream.size:
                return None
            else:
                kind = impostor(stream.head(HEAD_BYTES))
        except Unreadable as failure:
            self._close(failure)
            return None
        if kind:
            reading.damaged(name, kind)
            return None
        return stream

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, Damage):
            self._reading.damaged(self._entry.name, error)
        elif error is not None and not isinstance(error, Unreadable):
            if self._stream:
                self._stream.release()
            return False
        if self._stream:
            self._close(error if isinstance(error, Unreadable) else self._stream.failure)
        return True

    def _close(self, failure: Unreadable | None) -> None:
        reading, entry, digests, changed = self._reading, self._entry, None, False
        if stream := self._stream:
            self._stream = None
            try:
                digests = None if failure else stream.finish()
            except Unreadable as error:
                failure = error
            finally:
                stream.release()
        try:
            changed = reading.tree.stat(entry.name) != entry
        except Unreadable as error:
            failure = failure or error
        if changed:
            what = "changed or vanished during the audit."
            advice = "Run it again once the writer has finished."
            reading.void(entry.name, Code.CHANGED_WHILE_READING, what, advice)
        elif failure or not digests:
            reading.void(
                entry.name, Code.UNREADABLE, f"cannot be read: {failure}.", "Check permissions and the storage."
            )
        else:
            reading.digested(entry, digests)
