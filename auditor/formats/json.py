"""JSON files that each hold one array of records."""

import re
from collections.abc import Iterator, Sequence

from auditor.model.plan import Entry
from auditor.model.splits import SPLIT_WORD
from auditor.model.traits import Traits
from auditor.planning import names, patterns
from auditor.planning.file_types import FileTypes, Kinds, hand_over, is_outweighed_by_unknown, others_than
from auditor.planning.format import Format
from auditor.reading.shard import Reading
from auditor.records.blocks import Block

_LINES = "jsonl"
_MOST_SIDE_FILES = 5
_OF_A_RUN = re.compile(r"results?|scores|metrics", re.I)
_ARRAY = re.compile(r"[\s\ufeff]*\[\s*(?P<first>[-\[\]{\"\d])")


def _name_splits(entries: Sequence[Entry]) -> bool:
    return any(names.split_of(each.name, ()) and not patterns.is_metadata(each.name) for each in entries)


def _are_slight(others: Sequence[Entry], arrays: Sequence[Entry]) -> bool:
    is_lighter = sum(each.size for each in others) < sum(each.size for each in arrays)
    return len(others) <= _MOST_SIDE_FILES and is_lighter and not _name_splits(others)


class Json(Format):
    """It has no ending here, since most .json files are metadata."""

    name = "json"
    record = "an element of a top-level array, or a line"
    traits = Traits(text=True)
    also_named = ("json",)
    on_the_hub = True

    def reads_like(self, text: str, name: str) -> bool:
        if names.extension(name) not in ("json", "") or not (start := _ARRAY.match(text)):
            return False
        stem = names.base(name).partition(".")[0]
        if start["first"] != "{":  # a list of ids or classes, unless it is plainly a split
            return bool(SPLIT_WORD.fullmatch(stem))
        is_output = names.is_leftover(stem) or _OF_A_RUN.search(stem)
        return not is_output and (names.split_of(stem, ()) is not None or not patterns.is_metadata(name))

    def settle(self, kinds: Kinds, types: FileTypes, stated: str | None) -> None:
        """Beside other data, arrays are its labels or a copy. Beside lines, they may hold splits that those lack."""
        others, lines = others_than(self, kinds), types.named(_LINES)
        if not stated and _name_splits(kinds[self]):
            for kind in [each for each in others if _are_slight(others[each], kinds[self])]:
                del others[kind], kinds[kind]  # such as sample_submission.csv
        if lines in others and (stated or len(others) == 1):
            ours, theirs = (self, lines) if stated == self.name else (lines, self)
            taken = {names.split_of(each.name, ()) for each in kinds[ours]}
            data = (each for each in kinds[theirs] if None not in taken and not patterns.is_metadata(each.name))
            joining = {each for each in data if names.split_of(each.name, ()) not in (None, *taken)}
            kinds[ours], kinds[theirs] = sorted({*kinds[ours], *joining}), sorted({*kinds[theirs]} - joining)
            if ours is lines:  # as files of no type, the rest would be taken for damaged shards
                del kinds[self]
        elif stated == _LINES:
            hand_over(kinds, self, lines)
        elif stated != self.name and (others or is_outweighed_by_unknown(self, kinds)):
            hand_over(kinds, self, None)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.reading import json_records

        return json_records.read(reading, of_lines=False)
