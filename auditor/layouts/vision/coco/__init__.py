"""COCO: JSON files that list images, and their boxes, outlines, keypoints or captions."""

from collections.abc import Iterator

from auditor.core.plan import Plan
from auditor.core.rewrites import Rows
from auditor.layouts.vision.coco import finding_files
from auditor.layouts.vision.labelled_images import LabelledImages
from auditor.plan.layout import Claim
from auditor.plan.survey import Survey
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block
from auditor.storage.stream import Stream


class Coco(LabelledImages):
    name = "coco"
    record = "an image that the JSON lists"

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        return finding_files.claim_at(survey, root)

    def plan(self, survey: Survey) -> Plan:
        from auditor.layouts.vision.coco import layout

        return layout.plan(survey)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.layouts.vision.coco import reader

        reader.read(reading)
        yield from ()

    def rows(self, reading: Reading, stream: Stream, before: bytes | None, *, lists_records: bool) -> Rows:
        if reading.shard.reader != self.name:
            return super().rows(reading, stream, before, lists_records=lists_records)
        from auditor.layouts.vision.coco import rows
        from auditor.readers import row_hashes

        return row_hashes.compared(rows.rows_in(stream), before)
