"""ArrayRecord files."""

import re
from collections.abc import Iterator

from auditor.model.traits import Traits
from auditor.planning.format import Format
from auditor.reading.shard import Reading
from auditor.records.blocks import Block

MAGIC = b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f"


class ArrayRecord(Format):
    name = "array_record"
    record = "a payload"
    traits = Traits(serialized=True)
    ending = r"\.array_?record([-_]\d+(-of-\d+)?)?"
    signature = re.compile(re.escape(MAGIC))
    requires = ("array_record",)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.array_record import reader

        return reader.read(reading)
