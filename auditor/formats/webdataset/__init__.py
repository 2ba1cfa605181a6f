"""WebDataset: samples in tar archives."""

import re
from collections.abc import Iterator

from auditor.model.plan import Layout
from auditor.planning import img2dataset, tars
from auditor.planning.format import Claim, Format
from auditor.planning.survey import Survey
from auditor.reading.compression import content_of
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class WebDataset(Format):
    name = "webdataset"
    record = "neighbouring tar members of one name"
    aliases = ("wds",)
    ending = r"\.(tar|tgz|tbz2?|txz)"
    signature = re.compile(rb".{257}ustar", re.S)
    on_the_hub = True
    is_archive = True
    unpacks = True

    def describe(self, head: bytes) -> str:
        return "a tar archive"

    def claim(self, survey: Survey) -> Claim | None:
        return img2dataset.claim(survey)

    def stands_for(self, survey: Survey) -> str:
        found = [] if survey.spec.format or img2dataset.stems(survey) else tars.tars_of(survey)
        return tars.FILES if len(found) == 1 and tars.forms_samples(survey, found[0]) is False else self.name

    def plan(self, survey: Survey) -> Layout:
        return img2dataset.with_promises(survey, super().plan(survey))

    def check(self, reading: Reading) -> None:
        from auditor.reading import tar

        with reading.opened(reading.shard.files[0]) as stream:
            for _ in tar.members(reading, content_of(stream), lambda *_: False) if stream else ():
                pass

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.webdataset import reader

        return reader.read(reading)
