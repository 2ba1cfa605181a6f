"""JSON Lines."""

import json
from collections.abc import Iterator

from auditor.model.options import Settings
from auditor.model.traits import Traits
from auditor.planning.file_types import Holds
from auditor.planning.format import Format
from auditor.reading import json_values
from auditor.reading.first_text import as_text, text_at_start
from auditor.reading.shard import Reading
from auditor.records.blocks import Block
from auditor.storage.stream import Stream


def _is_json_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


class JsonLines(Format):
    name = "jsonl"
    record = "a line that is not blank"
    aliases = ("ndjson", "jsonlines")
    traits = Traits(text=True)
    ending = r"\.(jsonl|ndjson|jsonlines)(-\d+-of-\d+)?"
    also_named = ("json",)
    also_reads = "json"
    on_the_hub = True
    holds = Holds.ROWS
    unpacks = True

    def reads_like(self, text: str, name: str) -> bool:
        lines = [line for line in text.split("\n") if line.strip()]
        return len(lines) > 1 and _is_json_object(lines[0])

    def columns(self, stream: Stream, settings: Settings) -> frozenset[str] | None:
        return json_values.first_keys(text_at_start(stream, 1 << 20))

    def starts_as_one(self, head: bytes) -> bool:
        first, is_whole, _ = as_text(head).lstrip("\ufeff \t\r\n").partition("\n")
        return _is_json_object(first) if is_whole else first.startswith('{"')

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.reading import json_records

        return json_records.read(reading, of_lines=True)
