"""Collects the findings and counts of a reader of label files."""

from collections import Counter, defaultdict
from dataclasses import replace

from auditor.core.damage import too_large
from auditor.core.finding import Finding, finding
from auditor.core.labels import Absent, Labels, StatedLength, StatedSize
from auditor.core.limits import MAX_METADATA_BYTES
from auditor.core.plan import Entry
from auditor.core.vocabulary import Code, Severity
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.readers.reading import Reading

MEND = "Mend the label, or restore the file."


class LabelReport:
    """`what` continues a sentence about the place, such as "line 3, for images/7.jpg"."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.sizes: list[StatedSize] = []
        self.lengths: list[StatedLength] = []
        self.absent: list[Absent] = []
        self.class_lists: dict[str, tuple[str, ...]] = {}
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.labelled: int | None = None
        self._blemishes: dict[str, Finding] = {}
        self._times: Counter[str] = Counter()

    def invalid(self, file: str, place: str, what: str, count: int = 1) -> None:
        self.reading.add(finding(Code.ANNOTATION_INVALID, f"{file}, {place}: {what}.", MEND, file=file, count=count))

    def blemish(self, file: str, place: str, what: str) -> None:
        """Warns of a minor problem. Published datasets have thousands, so all with the same `what` make one warning."""
        self._times[what] += 1
        if what not in self._blemishes:
            message = f"{file}, {place}: {what}."
            self._blemishes[what] = finding(Code.ANNOTATION_INVALID, message, file=file, severity=Severity.WARNING)

    def whole(self, entry: Entry) -> bytes | None:
        """A small file's bytes, or None if there are none to parse. The reason is then reported to the reading."""
        if data := self.reading.files.at_once(entry):
            if damage := impostor(data[:HEAD_BYTES]):
                self.reading.damaged(entry.name, damage)
            return None if damage else data
        with self.reading.opened(entry) as stream:
            if stream and stream.size > MAX_METADATA_BYTES:
                raise too_large("labels", MAX_METADATA_BYTES)
            return stream.read() if stream else None
        return None

    def finish(self) -> None:
        self.reading.labels = Labels(
            tuple(self.sizes),
            tuple(self.lengths),
            tuple(self.absent),
            self.class_lists,
            {feature: dict(counts) for feature, counts in self.counts.items()},
            self.labelled,
            {what: replace(first, count=self._times[what]) for what, first in self._blemishes.items()},
        )
