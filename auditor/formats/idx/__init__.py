"""IDX, the format of MNIST."""

import re
from collections.abc import Iterator
from types import MappingProxyType

from auditor.formats.idx import layout
from auditor.model.plan import Layout
from auditor.planning import placement
from auditor.planning.format import Format
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class Idx(Format):
    name = "idx"
    record = "an item"
    ending = r"[-.]idx\d-\w+"
    signature = re.compile(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04][\0-\x0f]")
    usual_folders = MappingProxyType({"mnist": ("MNIST/raw",), "fashion_mnist": ("FashionMNIST/raw",)})

    def plan(self, survey: Survey) -> Layout:
        return placement.layout_of(survey, layout.splits_of(survey, *placement.own_files(survey, self)))

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.idx import reader

        return reader.read(reading)
