"""YOLO: a text file of boxes, polygons or poses for each image, or a mask or a depth map."""

from collections.abc import Iterator

from auditor.core.plan import Plan
from auditor.layouts.vision.labelled_images import LabelledImages
from auditor.layouts.vision.yolo import depth, layout, reader
from auditor.plan.layout import Claim
from auditor.plan.survey import Survey
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block


class Yolo(LabelledImages):
    name = "yolo"
    record = "an image"

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        return layout.claim_at(survey, root)

    def plan(self, survey: Survey) -> Plan:
        return layout.plan(survey)

    def read(self, reading: Reading) -> Iterator[Block]:
        (depth if isinstance(reading.shard.context, depth.DepthMaps) else reader).read(reading)
        yield from ()
