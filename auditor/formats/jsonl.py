"""JSON Lines."""

import json
from collections.abc import Iterator

from auditor.model.traits import Traits
from auditor.planning.format import Format
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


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
    on_the_hub = True

    def reads_like(self, text: str, name: str) -> bool:
        lines = [line for line in text.split("\n") if line.strip()]
        return len(lines) > 1 and _is_json_object(lines[0])

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.reading import json_records

        return json_records.read(reading, of_lines=True)
