"""Images in one tree, and their masks in another."""

from auditor.formats.segmentation import layout
from auditor.model.plan import Plan
from auditor.planning.format import Claim
from auditor.planning.labelled_images import LabelledImages
from auditor.planning.survey import Survey


class Segmentation(LabelledImages):
    name = "segmentation"
    record = "an image with its mask"

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        return layout.claim_at(survey, root)

    def plan(self, survey: Survey) -> Plan:
        return layout.plan(survey)
