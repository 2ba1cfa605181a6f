"""Arrow files and streams, and Hugging Face's saved and cached datasets."""

import re
from collections.abc import Iterator

from auditor.formats.arrow import cached, saved
from auditor.model.plan import Layout
from auditor.model.traits import Traits
from auditor.planning.format import Claim, Format
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class Arrow(Format):
    name = "arrow"
    record = "a row"
    aliases = ("feather",)
    traits = Traits(tabular=True)
    ending = r"\.(arrows?|feather|ipc)"
    signature = re.compile(rb"ARROW1|\xff{4}...\0[\x04-\x40]\0\0\0", re.S)
    on_the_hub = True
    counters = ("dataset_info.json", "state.json")
    requires = ("pyarrow",)

    def claim(self, survey: Survey) -> Claim:
        return cached.claim(survey) or saved.claim(survey)

    def plan(self, survey: Survey) -> Layout:
        if cached.claim(survey):
            return cached.plan(survey)
        is_saved = not survey.listing.single_file and saved.claim(survey).sure
        return saved.plan(survey) if is_saved else super().plan(survey)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.arrow import reader

        return reader.read(reading)
