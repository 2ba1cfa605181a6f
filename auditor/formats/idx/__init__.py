"""IDX, the format of MNIST."""

import re
from collections.abc import Iterator
from dataclasses import replace
from types import MappingProxyType

from auditor.formats.idx import layout
from auditor.model.plan import Array, Layout
from auditor.planning import placement
from auditor.planning.file_types import Holds
from auditor.planning.format import Format
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class Idx(Format):
    name = "idx"
    record = "an item"
    ending = r"[-.]idx\d-\w+"
    signature = re.compile(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04][\0-\x0f]")
    holds = Holds.ARRAYS
    unpacks = True
    has_weak_signature = True
    usual_folders = MappingProxyType({"mnist": ("MNIST/raw",), "fashion_mnist": ("FashionMNIST/raw",)})

    def plan(self, survey: Survey) -> Layout:
        return placement.layout_of(survey, layout.splits_of(survey, *placement.own_files(survey, self)))

    def check(self, reading: Reading) -> None:
        reading.shard = replace(reading.shard, arrays=(Array("array", reading.shard.name),))
        super().check(reading)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.idx import reader

        return reader.read(reading)
