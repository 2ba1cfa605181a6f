"""Pascal VOC: an XML file of boxes for each image, and lists of ids."""

from collections.abc import Iterator

from auditor.core.plan import Plan
from auditor.layouts.vision.labelled_images import LabelledImages
from auditor.layouts.vision.voc import layout
from auditor.plan.layout import Claim
from auditor.plan.survey import Survey
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block


class Voc(LabelledImages):
    name = "voc"
    record = "an id in ImageSets/Main"
    aliases = ("pascalvoc",)

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        return layout.claim_at(survey, root)

    def plan(self, survey: Survey) -> Plan:
        return layout.plan(survey)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.layouts.vision.voc import reader

        reader.read(reading)
        yield from ()
