"""NumPy's .npy and .npz files."""

import re
from collections.abc import Iterator

from auditor.formats.numpy import layout
from auditor.model.plan import Layout
from auditor.planning import placement
from auditor.planning.format import Format
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class NumPy(Format):
    name = "numpy"
    record = "a row along the first axis"
    aliases = ("npy", "npz")
    ending = r"\.np[yz]"
    signature = re.compile(rb"\x93NUMPY|PK\x03\x04.{26}[ -~]*?\.npy", re.S)

    def plan(self, survey: Survey) -> Layout:
        return placement.layout_of(survey, layout.splits_of(survey, *placement.own_files(survey, self)))

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.numpy import reader

        return reader.read(reading)
