"""YOLO: a text file of boxes, polygons or poses for each image, or a mask or a depth map."""

from collections.abc import Iterator

from auditor.formats.yolo import depth, layout, reader
from auditor.model.plan import Plan
from auditor.planning.format import Claim
from auditor.planning.labelled_images import LabelledImages
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class Yolo(LabelledImages):
    name = "yolo"
    record = "an image"

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        return layout.claim_at(survey, root)

    def plan(self, survey: Survey) -> Plan:
        return layout.plan(survey)

    def read(self, reading: Reading) -> Iterator[Block]:
        (depth if isinstance(reading.shard.about, depth.DepthMaps) else reader).read(reading)
        yield from ()
