"""JSON files that each hold one array of records."""

import re
from collections.abc import Iterator

from auditor.model.options import Settings
from auditor.model.splits import SPLIT_WORD
from auditor.model.traits import Traits
from auditor.planning import names, patterns
from auditor.planning.file_types import Holds
from auditor.planning.format import Format
from auditor.reading import json_values
from auditor.reading.first_text import as_text, text_at_start
from auditor.reading.shard import Reading
from auditor.records.blocks import Block
from auditor.storage.stream import Stream

_OF_A_RUN = re.compile(r"results?|scores|metrics", re.I)
_ARRAY = re.compile(r"[\s\ufeff]*\[\s*(?P<first>[-\[\]{\"\d])")


class Json(Format):
    """It has no ending here, since most .json files are metadata."""

    name = "json"
    record = "an element of a top-level array, or a line"
    traits = Traits(text=True)
    also_named = ("json",)
    also_reads = "jsonl"
    on_the_hub = True
    holds = Holds.ROWS
    unpacks = True

    def reads_like(self, text: str, name: str) -> bool:
        if names.extension(name) not in ("json", "") or not (start := _ARRAY.match(text)):
            return False
        stem = names.base(name).partition(".")[0]
        if start["first"] != "{":  # a list of ids or classes, unless it is plainly a split
            return bool(SPLIT_WORD.fullmatch(stem))
        is_output = names.is_leftover(stem) or _OF_A_RUN.search(stem)
        return not is_output and (names.split_of(stem, ()) is not None or not patterns.is_metadata(name))

    def columns(self, stream: Stream, settings: Settings) -> frozenset[str] | None:
        return json_values.first_keys(text_at_start(stream, 1 << 20))

    def starts_as_one(self, head: bytes) -> bool:
        return as_text(head).lstrip("\ufeff \t\r\n").startswith(("{", "["))

    def check(self, reading: Reading) -> None:
        from auditor.reading import json_records

        json_records.check_document(reading)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.reading import json_records

        return json_records.read(reading, of_lines=False)
