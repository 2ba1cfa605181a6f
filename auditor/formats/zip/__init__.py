"""Zip archives of files."""

from collections.abc import Iterator

from auditor.model.traits import Traits
from auditor.planning.file_types import FileTypes, Kinds, hand_over, is_outweighed_by_unknown, others_than
from auditor.planning.format import Format
from auditor.reading import members
from auditor.reading.shard import Reading
from auditor.records.blocks import Block

_OUTWEIGHED = 10
_MOST_PREVIEWS = 5


class Zip(Format):
    """It has no signature here, since spreadsheets and PyTorch's files are zip archives too."""

    name = "zip"
    record = "a member file"
    traits = Traits(features=members.FEATURES)
    ending = r"\.zip"
    compressible = False

    def settle(self, kinds: Kinds, types: FileTypes, stated: str | None) -> None:
        """Beside other data it is the download that this came from, unless that is only labels and previews."""
        others = others_than(self, kinds)
        are_slight = all(
            kind.traits.text or (kind.traits.medium and len(own) <= _MOST_PREVIEWS) for kind, own in others.items()
        )
        size = sum(entry.size for entries in others.values() for entry in entries)
        outweighs = are_slight and _OUTWEIGHED * size < sum(each.size for each in kinds[self])
        outnumbers = len(kinds[self]) >= _OUTWEIGHED * sum(map(len, others.values()))
        has_parts = any(each.name.endswith(".z01") for each in kinds.get(None, ()))
        is_the_data = (outweighs or outnumbers) and (has_parts or not is_outweighed_by_unknown(self, kinds))
        if stated != self.name and (stated or not is_the_data):
            hand_over(kinds, self, None)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.zip import reader

        return reader.read(reading)
