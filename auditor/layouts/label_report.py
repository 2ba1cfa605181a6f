"""Collects the findings and counts of a reader of label files."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from auditor.core.damage import too_large
from auditor.core.finding import finding
from auditor.core.labels import Labels
from auditor.core.limits import MAX_METADATA_BYTES
from auditor.core.places import Places
from auditor.core.plan import Entry
from auditor.core.vocabulary import Code, Severity
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.readers.reading import Reading

MEND = "Mend the label, or restore the file."


class LabelDamage(NamedTuple):
    what: str
    is_error: bool = False


class LabelReport:
    """`what` continues a sentence about the place, such as "line 3, for images/7.jpg"."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.labels = reading, Labels()
        reading.labels = self.labels
        self.severity = Severity.ERROR  # of what is invalid

    def invalid(self, file: str, place: str, what: str, count: int = 1, media: Iterable[str] = ()) -> None:
        """`media` are the files that the labels are for, if `place` does not name them all."""
        keys = tuple(dict.fromkeys(media)) or (place.partition("for ")[2] or place,)
        found = finding(Code.ANNOTATION_INVALID, f"{file}, {place}: {what}.", MEND, file=file, count=count)
        self.reading.add(replace(found, severity=self.severity, places=(Places(file, keys=keys),)))

    def add(self, file: str, place: str, damage: LabelDamage) -> None:
        """Published datasets have thousands of minor problems, so all with the same `what` make one warning."""
        if damage.is_error and self.severity is Severity.ERROR:
            self.invalid(file, place, damage.what)
        elif first := self.labels.blemishes.get(damage.what):
            self.labels.blemishes[damage.what] = replace(first, count=first.count + 1)
        else:
            found = finding(Code.ANNOTATION_INVALID, f"{file}, {place}: {damage.what}.", file=file)
            self.labels.blemishes[damage.what] = replace(found, severity=Severity.WARNING)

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
