"""CIFAR-10 and CIFAR-100, as Python or binary batches."""

from collections.abc import Iterator
from types import MappingProxyType

from auditor.core.plan import Plan
from auditor.layouts.vision.cifar import layout
from auditor.plan.layout import Claim, Format
from auditor.plan.survey import Survey
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block


class Cifar(Format):
    name = "cifar"
    record = "an image"
    usual_folders = MappingProxyType(layout.FOLDERS)

    def claim(self, survey: Survey) -> Claim | None:
        return layout.claim(survey)

    def plan(self, survey: Survey) -> Plan:
        return layout.plan(survey)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.layouts.vision.cifar import reader

        return reader.read(reading)
