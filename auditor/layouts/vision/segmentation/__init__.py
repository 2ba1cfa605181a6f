"""Images in one tree, and their masks in another."""

from auditor.core.plan import Plan
from auditor.layouts.vision.labelled_images import LabelledImages
from auditor.layouts.vision.segmentation import layout
from auditor.plan.layout import Claim
from auditor.plan.survey import Survey


class Segmentation(LabelledImages):
    name = "segmentation"
    record = "an image with its mask"

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        return layout.claim_at(survey, root)

    def plan(self, survey: Survey) -> Plan:
        return layout.plan(survey)
