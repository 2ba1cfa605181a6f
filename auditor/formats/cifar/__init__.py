"""CIFAR-10 and CIFAR-100, as Python or binary batches."""

from collections.abc import Iterator
from types import MappingProxyType

from auditor.formats.cifar import layout
from auditor.model.plan import Plan
from auditor.planning.format import Claim, Format
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class Cifar(Format):
    name = "cifar"
    record = "an image"
    usual_folders = MappingProxyType(layout.FOLDERS)

    def claim(self, survey: Survey) -> Claim | None:
        return layout.claim(survey)

    def plan(self, survey: Survey) -> Plan:
        return layout.plan(survey)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.cifar import reader

        return reader.read(reading)
