"""One shard being read: what a format's reader is given, and where it reports."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from auditor.core.coverage import Level
from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.finding import FINDINGS_PER_FILE, Finding, FindingCap, finding
from auditor.core.holdout import HeldRecord, Searched
from auditor.core.labels import Labels, Measure
from auditor.core.observation import NOTHING, Observation, Summary
from auditor.core.places import Places
from auditor.core.plan import Entry, Shard
from auditor.core.read_options import ReadOptions
from auditor.core.threads import LEAST_BYTES_FOR_A_THREAD
from auditor.core.traits import Traits
from auditor.core.vocabulary import Code
from auditor.readers.digested_files import Files
from auditor.readers.impostors import HEAD_BYTES, common_type, impostor, impostor_among_files, wrong_start
from auditor.readers.marks import MarkTally
from auditor.readers.records.blocks import Block, Rows, Table
from auditor.storage.stream import Stream
from auditor.storage.tree import Progress, Tree


class Reading:
    def __init__(
        self,
        tree: Tree,
        shard: Shard,
        options: ReadOptions,
        progress: Progress,
        traits: Traits,
        describe: Callable[[bytes], str | None],
    ) -> None:
        """`describe` names a file's format from its first bytes."""
        self.tree, self.shard, self.options, self.progress, self.traits = tree, shard, options, progress, traits
        self.files = Files(tree, options, progress)
        self.records, self.rows = 0, Rows(options.batch_size)
        self.complete = True
        self.schema: tuple[str, ...] | None = None
        self.labels: Labels | None = None
        self.measures: dict[str, Measure] = {}
        self.profile: dict[str, Summary] = {}  # of values that are no features
        self.marks = MarkTally(options.locates_warnings)
        self.unparsed: list[str] = []  # undamaged files whose bytes were read but not parsed
        self.checked: dict[str, Level] = {}  # files that were read as their own types
        self.consulted: list[Entry] = []  # files outside the shard that its result depends on
        self.held: list[HeldRecord] = []
        self.searched: Searched | None = None
        self._describe = describe
        self.unless_counted: list[Finding] = []
        self._findings = FindingCap(FINDINGS_PER_FILE, lambda each: each.file)

    @property
    def threads(self) -> int:
        """How many may decode the shard. Handing a small one to them costs more than it saves."""
        return self.options.threads if self.shard.size >= LEAST_BYTES_FOR_A_THREAD else 1

    def aside(self) -> "Reading":
        """A new Reading of the same shard, whose findings are discarded."""
        return self.of(self.shard, self.traits, self.options)

    def of(self, shard: Shard, traits: Traits, options: ReadOptions) -> "Reading":
        """A new Reading of a part of this shard, for another reader."""
        return Reading(self.tree, shard, options, self.progress, traits, self._describe)

    @contextmanager
    def opened(self, entry: Entry) -> Iterator[Stream | None]:
        """Gives the file's stream, or None if there is nothing to parse. Damage that is raised inside is reported."""
        stream, failure, has_data = None, None, False
        try:
            stream = self.files.open(entry)
            has_data = self._has_data(stream)
        except Unreadable as error:
            failure = error
        try:
            yield stream if has_data else None
        except Damage as damage:
            self.damaged(entry.name, damage)
        except Unreadable as error:
            failure = error
        except BaseException:
            if stream:
                stream.release()
            raise
        self.files.close(entry, stream, failure)

    @contextmanager
    def reporting(self, file: str) -> Iterator[None]:
        """Damage that is raised inside ends the block, and is reported as the file's."""
        try:
            yield
        except Damage as damage:
            self.damaged(file, damage)

    def through(self, read_file: Callable[["Reading", Stream], Iterable[Block] | None]) -> Iterator[Block]:
        """Has a function read the shard's only file. The rows before any damage are handed on too."""
        with self.opened(self.shard.files[0]) as stream:
            yield from (stream and read_file(self, stream)) or ()
        yield from self.rows.flush()

    def whole_block(self, first: int, records: int, columns: Mapping[str, Any], **form: Any) -> Iterator[Block]:
        """Counts records that were parsed at once, and hands them on after the rows before them."""
        yield from self.rows.flush()
        self.records += records
        if self.options.records and records:
            yield Table(self.shard.name, first, records, columns, **form)

    def _has_data(self, stream: Stream) -> bool:
        if not stream.size:
            return self.traits.opaque
        name, head = stream.entry.name, stream.head(HEAD_BYTES)
        if damage := impostor_among_files(name, head) if self.traits.opaque else impostor(head):
            self.damaged(name, damage)
        return damage is None

    def report(
        self,
        code: Code,
        file: str,
        what: str,
        record: int | None = None,
        offset: int | None = None,
        advice: str | None = None,
        key: str | None = None,
    ) -> None:
        """`what` continues a sentence that starts with the file's name. `key` is the record's own name."""
        places = (Places.of(file, record, key),) if key else ()
        self.add(finding(code, f"{file} {what}", advice, file=file, record=record, offset=offset, places=places))

    def add(self, found: Finding) -> None:
        self._findings.add(found)

    def damaged(self, file: str, damage: Damage, key: str | None = None) -> None:
        self.complete &= damage.complete
        self.report(damage.code, file, damage.what, damage.record, damage.offset, damage.advice, key)

    def lacks_end_marker(self, file: str, marker: str, offset: int) -> None:
        message = f"{file} ends at byte {offset} without {marker}."
        self.unless_counted.append(finding(Code.FILE_TRUNCATED, message, file=file, offset=offset))

    def ends_in_zeros(self, file: str, count: int, offset: int) -> None:
        message = f"{file} ends in {count} bytes of zeros, more than its format pads with."
        advice = "A copy that never finished ends so."
        self.unless_counted.append(finding(Code.FILE_TRUNCATED, message, advice, file=file, offset=offset))

    def other_type(self, head: bytes, *, text_too: bool = True) -> str | None:
        """Names the kind of file that stands where another was expected."""
        return self._describe(head) or common_type(head, text_too=text_too)

    def not_a(self, expected: str, head: bytes, *, offset: int | None = None, complete: bool = False) -> Damage:
        """The damage for a file that does not start as its format must."""
        damage = wrong_start(expected, head, self.other_type(head))
        damage.offset, damage.complete = offset, complete
        return damage

    def findings(self) -> list[Finding]:
        void = self.files.void
        return [*void.values(), *(each for each in self._findings.findings() if each.file not in void)]

    def observation(self) -> Observation:
        return Observation(
            0,
            self.complete and not self.files.void,
            tuple(self.files.digested),
            tuple(self.findings()),
            tuple(each for each in self.unless_counted if each.file not in self.files.void),
            undecoded=tuple(self.unparsed),
            checked=self.checked or NOTHING,
            checksums=self.files.checksums or NOTHING,
            starts=self.files.starts or NOTHING,
            schema=self.schema,
            profile=self.profile or NOTHING,
            fields=NOTHING,
            marks=self.marks.marks(),
            labels=self.labels,
            measures=self.measures or NOTHING,
            consulted=tuple(dict.fromkeys(self.consulted)),
            held=tuple(self.held),
            searched=self.searched,
        ).counted(self.records, self.traits)
