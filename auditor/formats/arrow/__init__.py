"""Arrow files and streams, and Hugging Face's saved and cached datasets."""

import re
from collections.abc import Iterator

from auditor.formats.arrow import cached, saved
from auditor.model.damage import library_errors
from auditor.model.options import Settings
from auditor.model.plan import Layout
from auditor.model.traits import Traits
from auditor.planning.file_types import Holds
from auditor.planning.format import Claim, Format
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block
from auditor.storage.stream import Stream


class Arrow(Format):
    name = "arrow"
    record = "a row"
    aliases = ("feather",)
    traits = Traits(tabular=True)
    ending = r"\.(arrows?|feather|ipc)"
    signature = re.compile(rb"ARROW1|\xff{4}...\0[\x04-\x40]\0\0\0", re.S)
    on_the_hub = True
    holds = Holds.ROWS
    counters = ("dataset_info.json", "state.json")
    requires = ("pyarrow",)

    def columns(self, stream: Stream, settings: Settings) -> frozenset[str] | None:
        from pyarrow import ipc

        with library_errors("its schema"):
            return frozenset((ipc.open_file if stream.head(6) == b"ARROW1" else ipc.open_stream)(stream).schema.names)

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
