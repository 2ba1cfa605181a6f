"""Pascal VOC: an XML file of boxes for each image, and lists of ids."""

from collections.abc import Iterator

from auditor.formats.voc import layout
from auditor.model.plan import Plan
from auditor.planning.format import Claim
from auditor.planning.labelled_images import LabelledImages
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class Voc(LabelledImages):
    name = "voc"
    record = "an id in ImageSets/Main"
    aliases = ("pascalvoc",)

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        return layout.claim_at(survey, root)

    def plan(self, survey: Survey) -> Plan:
        return layout.plan(survey)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.voc import reader

        reader.read(reading)
        yield from ()
