"""Zip archives of files."""

from collections.abc import Iterator

from auditor.model.traits import Traits
from auditor.planning.file_types import FileTypes, Kinds, hand_over, is_outweighed_by_unknown, others_than
from auditor.planning.format import Format
from auditor.reading import members
from auditor.reading.shard import Reading
from auditor.records.blocks import Block

_OUTWEIGHED = 10


class Zip(Format):
    """It has no signature here, since spreadsheets and PyTorch's files are zip archives too."""

    name = "zip"
    record = "a member file"
    traits = Traits(features=members.FEATURES)
    ending = r"\.zip"
    compressible = False

    def settle(self, kinds: Kinds, types: FileTypes, stated: str | None) -> None:
        """Beside other data it is the download that this came from, unless that is only a few labels."""
        others = others_than(self, kinds)
        size = sum(entry.size for entries in others.values() for entry in entries)
        are_labels = all(kind.traits.text for kind in others) and _OUTWEIGHED * size < sum(
            each.size for each in kinds[self]
        )
        are_few = len(kinds[self]) < _OUTWEIGHED * sum(map(len, others.values()))
        if stated != self.name and (stated or (are_few and not are_labels) or is_outweighed_by_unknown(self, kinds)):
            hand_over(kinds, self, None)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.zip import reader

        return reader.read(reading)
