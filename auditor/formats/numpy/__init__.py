"""NumPy's .npy and .npz files."""

import re
from collections.abc import Iterator

from auditor.formats.numpy import layout
from auditor.model.plan import Layout
from auditor.planning import placement
from auditor.planning.file_types import Holds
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
    holds = Holds.ARRAYS

    def plan(self, survey: Survey) -> Layout:
        return placement.layout_of(survey, layout.splits_of(survey, *placement.own_files(survey, self)))

    def starts_as_one(self, head: bytes) -> bool:
        return head.startswith(b"\x93NUMPY")  # an .npz is checked as the zip archive that it is

    def check(self, reading: Reading) -> None:
        from auditor.formats.numpy import reader

        reader.check(reading)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.numpy import reader

        return reader.read(reading)
