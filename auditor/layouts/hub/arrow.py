"""Hugging Face's saved and cached datasets, and other folders of Arrow files."""

from auditor.core.plan import Plan
from auditor.layouts.hub import cached, saved
from auditor.plan.layout import Claim, Layout
from auditor.plan.survey import Survey


class ArrowLayout(Layout):
    name = "arrow"
    counters = ("dataset_info.json", "state.json")

    def claim(self, survey: Survey) -> Claim | None:
        return cached.claim(survey) or saved.claim(survey)

    def plan(self, survey: Survey) -> Plan:
        if cached.claim(survey):
            return cached.plan(survey)
        is_saved = not survey.listing.single_file and saved.claim(survey)
        return saved.plan(survey) if is_saved else super().plan(survey)
