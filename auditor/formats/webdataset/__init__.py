"""WebDataset: samples in tar archives."""

import re
from collections.abc import Iterator

from auditor.planning.format import Format
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class WebDataset(Format):
    name = "webdataset"
    record = "neighbouring tar members of one name"
    aliases = ("tar", "wds")
    ending = r"\.(tar|tgz|tbz2?|txz)"
    signature = re.compile(rb".{257}ustar", re.S)
    on_the_hub = True

    def describe(self, head: bytes) -> str:
        return "a tar archive"

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.webdataset import reader

        return reader.read(reading)
