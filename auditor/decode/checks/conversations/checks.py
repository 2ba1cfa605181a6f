"""Marks what a trainer would reject or mislearn in a block's conversations, and profiles them."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.core.marks import Mark
from auditor.core.observation import Summary
from auditor.core.plan import Conversations, TurnKeys
from auditor.core.speakers import (
    ASSISTANT,
    CALL,
    FIELDS_OF_TURNS,
    OTHER,
    ROLES,
    SYSTEM,
    TOOL,
    USER,
    WHOLE_CONVERSATIONS,
)
from auditor.core.text import brief
from auditor.decode.checks.conversations import preferences
from auditor.decode.checks.conversations.cells import as_table, cells_of, has_lists, with_json_parsed
from auditor.decode.checks.conversations.forms import last_part
from auditor.decode.checks.conversations.turns import ABSENT, Turns, turns_of
from auditor.decode.checks.marking import Marker
from auditor.decode.checks.unusual import are_blank
from auditor.readers.arrays.summaries import summary_of_numbers
from auditor.readers.records.arrow_columns import is_valid
from auditor.readers.records.blocks import Table
from auditor.readers.records.columns import Values, is_arrow, sums_of

_USUAL_ROLES = {"role": ("user", "assistant"), "from": ("human", "gpt")}
_NEVER_EMPTY = (*FIELDS_OF_TURNS, "value")  # a history may be. The last is of records that are lists
_MOST_ROLES = 20
_NONE = -1  # the role before a conversation's first turn


def check(marker: Marker, found: Conversations) -> Iterator[tuple[str, Summary]]:
    """Yields the parts of the profile."""
    table = with_json_parsed(as_table(marker.block), found.in_json)
    fields = [_Field(marker, keys, turns_of(table, keys)) for keys in found.turns]
    for field in fields:
        field.check()
        yield from field.profile()
    if found.media:
        tags = "|".join(sorted({"image", *map(_medium, found.media)}))  # a <video> without listed videos may be HTML
        fields[0].check_tags(f"<({tags})>", _media_counts(table, found.media))
    for chosen in found.chosen:
        marker.mark(Mark.NO_PREFERENCE, chosen, preferences.equal_rows(table, chosen))


def _medium(field: str) -> str:
    """Such as `image` for `image_paths`. The three media have names of one length."""
    return last_part(field)[: len("image")]


def _media_counts(table: Table, names: Sequence[str]) -> Values:
    """`image` and `image_path` mean the same images."""
    by_medium = dict[str, Values]()
    for name in (each for each in names if each in table.columns):
        counts, medium = _items(table.columns[name]), _medium(name)
        counts = counts.clip(max=1) if last_part(name) == "video" else counts  # a list there has its frames
        by_medium[medium] = np.maximum(by_medium.get(medium, 0), counts)
    return sum(by_medium.values(), np.zeros(len(table), np.int64))


def _items(column: Any) -> Values:
    if not is_arrow(column):
        return np.array([len(each) if isinstance(each, list) else int(bool(each)) for each in cells_of(column)])
    if has_lists(column):
        return np.asarray(pc.list_value_length(column).fill_null(0).to_numpy())
    is_text = column.type in (pa.string(), pa.large_string())
    return (is_valid(column) & ~are_blank(column) if is_text else is_valid(column)).astype(np.int64)


class _Field:
    """The conversations in one field. Its arrays have a value for each turn."""

    def __init__(self, marker: Marker, keys: TurnKeys, turns: Turns) -> None:
        self._marker, self._keys, self.turns = marker, keys, turns
        self._counts = np.maximum(turns.counts, 0)
        self._ends = np.cumsum(self._counts)
        coded = (
            turns.roles.fill_null("").dictionary_encode() if turns.roles.null_count else turns.roles.dictionary_encode()
        )
        self._names: list[str] = coded.dictionary.to_pylist()
        self._name_of = coded.indices.to_numpy()
        self._roles = np.array([ROLES.get(each.lower(), OTHER) for each in self._names], np.int8)[self._name_of]
        self._roles[turns.calls] = CALL

    @cached_property
    def _rows(self) -> Values:
        return np.repeat(np.arange(len(self._counts)), self._counts)

    def _mark(self, mark: Mark, is_marked: Values, value: str = "") -> None:
        if is_marked.any():
            self._marker.mark(mark, self._keys.field, self._rows[is_marked], value=value)

    def check(self) -> None:
        if last_part(self._keys.field) in _NEVER_EMPTY:
            self._marker.mark(Mark.NO_TURNS, self._keys.field, np.flatnonzero(self.turns.counts == 0))
            self._marker.mark(Mark.NO_CONVERSATION, self._keys.field, np.flatnonzero(self.turns.counts == ABSENT))
        if len(self._roles):
            has_role = self._check_names()
            self._check_contents(has_role)
            self._check_order()

    def _check_names(self) -> Values:
        """Returns whether each turn has a role."""
        has_role = np.ones(len(self._roles), bool)
        for at, name in enumerate(self._names):
            if not name:
                has_role = self._name_of != at
                self._mark(Mark.NO_ROLE, ~has_role)
            elif at < _MOST_ROLES and name not in _USUAL_ROLES[self._keys.role] and ROLES.get(name, OTHER) <= ASSISTANT:
                self._mark(Mark.OTHER_ROLE, self._name_of == at, brief(name, 40))
        return has_role

    def _check_contents(self, has_role: Values) -> None:
        texts, roles = self.turns.texts, self._roles
        if texts.null_count:
            self._mark(Mark.NO_CONTENT, ~is_valid(texts) & ~self.turns.calls & has_role)
        if (is_blank := are_blank(texts)).any():
            self._mark(Mark.BLANK_ANSWER, is_blank & (roles == ASSISTANT))
            self._mark(Mark.BLANK_QUESTION, is_blank & (roles == USER))

    def _check_order(self) -> None:
        roles, filled = self._roles, self._counts > 0
        firsts, lasts = (self._ends - self._counts)[filled], self._ends[filled] - 1
        before = np.concatenate([roles[-1:], roles[:-1]])
        before[firsts] = _NONE
        if (repeats := roles == before).any():
            self._mark(Mark.ASKS_TWICE, repeats & (roles == USER))
            self._mark(Mark.ANSWERS_TWICE, repeats & (roles == ASSISTANT))
        opening = np.minimum(firsts + (roles[firsts] == SYSTEM), lasts)
        rows, field = np.flatnonzero(filled), self._keys.field
        self._marker.mark(Mark.STARTS_WITH_AN_ANSWER, field, rows[roles[opening] == ASSISTANT])
        if last_part(field) != "prompt":
            self._marker.mark(Mark.NO_ANSWER, field, rows[(roles[lasts] == USER) | (roles[lasts] == SYSTEM)])
        if roles.max() >= TOOL:
            self._check_tools(before)

    def _check_tools(self, before: Values) -> None:
        turns, is_result = self.turns, self._roles == TOOL
        self._mark(Mark.CALLS_A_TOOL, self._roles == CALL)
        self._mark(Mark.TOOL_AFTER_TEXT, is_result & (before == ASSISTANT))
        is_first = (before == _NONE) & (last_part(self._keys.field) in WHOLE_CONVERSATIONS)  # or else a prompt may call
        is_uncalled = is_result & ((before == USER) | (before == SYSTEM) | is_first)
        self._mark(Mark.UNCALLED_TOOL, is_uncalled | (is_result & self._answers_no_call()))
        if turns.arguments is not None:
            are_bad = np.array([not _is_json(each) for each in turns.arguments.flatten().to_pylist()], bool)
            owners = pc.list_parent_indices(turns.arguments).to_numpy()[are_bad]
            self._marker.mark(Mark.BAD_ARGUMENTS, self._keys.field, self._rows[owners])

    def _answers_no_call(self) -> Values:
        """Whether a turn names a call that its conversation lacks, although that has calls with ids."""
        calls, answered = self.turns.call_ids, self.turns.answered
        if calls is None or answered is None:
            return np.zeros(len(self._roles), bool)
        ids = calls.flatten()
        rows, known = self._rows[pc.list_parent_indices(calls).to_numpy()][is_valid(ids)], ids.drop_null()
        called, named = (pc.index_in(each, known).fill_null(len(known)).to_numpy() for each in (known, answered))
        is_called = np.isin(self._rows * (len(known) + 1) + named, rows * (len(known) + 1) + called)
        return np.asarray(is_valid(answered) & ~is_called & np.isin(self._rows, rows))

    def check_tags(self, tag: str, listed: Values) -> None:
        tags = sums_of(pc.count_substring_regex(self.turns.texts, tag).fill_null(0).to_numpy(), self._ends)
        for mark, is_marked in (
            (Mark.HAS_MEDIA, (listed > 0) | (tags > 0)),
            (Mark.NO_TAGS, (listed > 0) & (tags == 0)),
            (Mark.WRONG_TAGS, (tags > 0) & (tags != listed)),
        ):
            self._marker.mark(mark, self._keys.field, np.flatnonzero(is_marked & (self._counts > 0)))

    def profile(self) -> Iterator[tuple[str, Summary]]:
        field, filled = self._keys.field, self._counts > 0
        lengths = pc.binary_length(self.turns.texts)
        sizes = sums_of((lengths.fill_null(0) if lengths.null_count else lengths).to_numpy(), self._ends)
        counts = zip(self._names, np.bincount(self._name_of).tolist(), strict=True)
        roles = {brief(name, 40): count for name, count in counts if name}
        yield f"{field} turns", summary_of_numbers(self._counts[filled])
        yield f"{field} roles", Summary(sum(roles.values()), classes=roles)
        yield f"{field} bytes", summary_of_numbers(sizes[filled])


def _is_json(text: str | None) -> bool:
    try:
        json.loads("{}" if text is None else text)
    except (ValueError, RecursionError):
        return False
    return True
