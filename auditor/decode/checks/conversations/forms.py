"""Finds the fields that hold conversations, by their shape and their roles."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import Any

import numpy as np

from auditor.core.limits import MAX_FEATURES
from auditor.core.plan import Conversations, TurnKeys
from auditor.core.speakers import A_TURN, CONTENT_KEYS, FIELDS_OF_TURNS, ROLE_KEYS, ROLES, WHOLE_CONVERSATIONS
from auditor.decode.checks.conversations.cells import (
    as_table,
    cells_of,
    has_lists,
    parts_of,
    values_of,
    with_json_parsed,
)
from auditor.readers.records.blocks import Block, Sparse, Table
from auditor.readers.records.columns import arrow_leaf, is_arrow

_FIRST = slice(32)
_KNOWN_ROLES = 0.75  # of the turns. A cast's roles are parts in a film
_OF_JSON = re.compile(r"\s*[\[{]")
_MEDIA = re.compile(r"(image|video|audio)s?(_(path|file)s?)?")
_CHOSEN = re.compile(r"((text|response|answer)_)?chosen(_(text|response|answer|messages))?")
_USUAL_NAME = re.compile(rf"{'|'.join(FIELDS_OF_TURNS)}|image|video|audio", re.I)


def last_part(field: str) -> str:
    return field.rpartition("/")[2].lower()


def rejected_of(chosen: str) -> str:
    return "rejected".join(chosen.rsplit("chosen", 1))


def _outer(name: str) -> str:
    return name.rpartition("/")[0]


def conversations_in(blocks: Sequence[Block]) -> Conversations | None:
    tables = [as_table(each, _FIRST.stop) for each in blocks]
    in_json = tuple(dict.fromkeys(name for table in tables for name in _with_turns_in_json(table)))
    tables = [with_json_parsed(each, in_json, _FIRST) for each in tables]
    names = list(dict.fromkeys(name for table in tables for name in table.columns))[:MAX_FEATURES]
    turns = filter(None, (_keys_of(each, tables) for each in _fields(names)))
    return _extended(Conversations(in_json=in_json), turns, names)


def widened(known: Conversations | None, table: Table) -> Conversations | None:
    """Adds what a block has under the usual names, since the sample may have shown only empty or other records."""
    if not (names := _with_usual_names(tuple(table.columns))):
        return known
    known = known or Conversations()
    new = set(_fields(names)).difference(each.field for each in known.turns)
    turns = (
        _keys_of(each, [table]) or _if_all_empty(each, table) for each in new if last_part(each) in FIELDS_OF_TURNS
    )
    return _extended(known, filter(None, turns), names)


@lru_cache(maxsize=64)
def _with_usual_names(names: tuple[str, ...]) -> list[str]:
    return [each for each in names if _USUAL_NAME.search(each)]


def _if_all_empty(field: str, table: Table) -> TurnKeys | None:
    """The rules take it for conversations only if the split has some."""
    is_empty = last_part(field) in WHOLE_CONVERSATIONS and not any(map(_filled_rows, parts_of(table, field).values()))
    return TurnKeys(field, ROLE_KEYS[0], CONTENT_KEYS[0]) if is_empty else None


def _fields(names: Iterable[str]) -> list[str]:
    return list(filter(None, dict.fromkeys(_outer(name) if last_part(name) in ROLE_KEYS else name for name in names)))


def _extended(known: Conversations, more: Iterable[TurnKeys], names: Sequence[str]) -> Conversations | None:
    turns, fields = sorted((*known.turns, *more), key=_rank), _fields(names)
    chosen = (each for each in fields if _CHOSEN.fullmatch(last_part(each)) and rejected_of(each) in fields)
    media = (each for each in names if turns and _MEDIA.fullmatch(last_part(each)))
    found = Conversations(tuple(turns), _joined(known.media, media), _joined(known.chosen, chosen), known.in_json)
    return found if found.turns or found.chosen else None


def _joined(known: Iterable[str], more: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*known, *more)))


def _rank(keys: TurnKeys) -> int:
    name = last_part(keys.field)
    return FIELDS_OF_TURNS.index(name) if name in FIELDS_OF_TURNS else len(FIELDS_OF_TURNS)


def _with_turns_in_json(table: Table) -> Iterator[str]:
    for name, column in list(table.columns.items())[:MAX_FEATURES]:
        if isinstance(column, Sparse) or (is_arrow(column) and arrow_leaf(column.type) == ("string", [])):
            cells = (each[:2000] for each in cells_of(column, slice(4)) if each and isinstance(each, str | bytes))
            texts = [each.decode(errors="replace") if isinstance(each, bytes) else each for each in cells]
            if 2 * sum(map(_is_json_with_turns, texts)) > len(texts):
                yield name


def _is_json_with_turns(text: str) -> bool:
    return bool(_OF_JSON.match(text) and (A_TURN.search(text) or '"chosen"' in text))


def _filled_rows(column: Any) -> list[int]:
    """The first rows that have a value, which is no empty list."""
    if isinstance(column, Sparse):
        return list(islice((row for row, cell in column.cells.items() if cell not in (None, [])), _FIRST.stop))
    if not is_arrow(column):
        return list(range(min(len(column), 1)))
    is_filled = column.value_lengths().fill_null(0) if has_lists(column) else column.is_valid()
    return list(np.flatnonzero(is_filled.to_numpy(zero_copy_only=False))[: _FIRST.stop].tolist())


def _first_values(table: Table, field: str) -> list[Any]:
    parts = parts_of(table, field)
    if role := next((key for key in ROLE_KEYS if key in parts), None):
        rows = _filled_rows(parts[role])
    elif _may_hold_whole_turns(parts.get("")):
        parts, rows = {"": parts[""]}, _filled_rows(parts[""])
    else:
        return []
    return values_of({key: each for key, each in parts.items() if not _has_bytes(each)}, rows) if rows else []


def _may_hold_whole_turns(column: Any) -> bool:
    return isinstance(column, Sparse) or (is_arrow(column) and "struct" in str(column.type))


def _has_bytes(column: Any) -> bool:
    return is_arrow(column) and "binary" in str(column.type)


def _keys_of(field: str, tables: Sequence[Table]) -> TurnKeys | None:
    values = [each for table in tables for each in _first_values(table, field) if each]
    lists = [each for each in values if isinstance(each, list)]
    if 2 * len(lists) <= len(values):
        return None
    turns = [turn for each in lists for turn in each if isinstance(turn, dict)]
    votes = Counter(
        (role, content)
        for turn, role, content in product(turns, ROLE_KEYS, CONTENT_KEYS)
        if isinstance(turn.get(content), str | list) and isinstance(turn.get(role), str)
    )
    if not votes:
        return None
    (role, content), _ = votes.most_common(1)[0]
    names = [turn[role].lower() for turn in turns if isinstance(turn.get(role), str)]
    are_known = sum(each in ROLES for each in names) >= _KNOWN_ROLES * len(names)
    return TurnKeys(field, role, content) if are_known else None
