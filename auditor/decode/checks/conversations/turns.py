"""The turns of a block's conversations, as flat columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.core.plan import TurnKeys
from auditor.core.speakers import CALL, ROLES, TOOL
from auditor.decode.checks.conversations.cells import has_lists, parts_of, values_of
from auditor.readers.records.blocks import Table
from auditor.readers.records.columns import Values, is_arrow
from auditor.readers.tables.arrow_batches import flattened

ABSENT = -1
_MEDIA = ("image", "video", "audio")
_PAYLOADS = (*_MEDIA, "image_url", "video_url", "audio_url", "url", "path", "base64", "source")
_NO_TEXT = "..."  # stands for content that is there, and is no text
_CALLS = ("tool_calls", "function_call")
_NO_CALLS = ("", "[]", "{}", "null")  # where they are JSON in a text
_IDS, _ARGUMENTS, _ANSWERED = "tool_calls/id", "tool_calls/function/arguments", "tool_call_id"
_TEXT_TYPES = (pa.string(), pa.large_string())
_TEXTS = pa.list_(pa.string())


@dataclass(frozen=True)
class Turns:
    """`counts` has a number for each record, and each of the others a value for each turn, which may be null."""

    counts: Values  # 0 where the field is no list
    roles: Any
    texts: Any  # a part that stands for listed media reads as its tag
    calls: Values  # whether it calls a tool
    call_ids: Any = None
    arguments: Any = None  # of its calls, where they are JSON in a text
    answered: Any = None  # the id of the call that it answers


def turns_of(table: Table, keys: TurnKeys) -> Turns:
    parts = parts_of(table, keys.field)
    if not parts:
        return _of_values([None] * len(table), keys)
    whole: Any = parts.get("")
    if is_arrow(whole) and pa.types.is_list(whole.type):
        columns = {name[1:]: each for name, each in flattened("", whole.flatten())}
        return _of_arrow(_lengths(whole), columns, keys) or _of_values(whole.to_pylist(), keys)
    if keys.role in parts and all(is_arrow(each) and has_lists(each) for each in parts.values()):
        counts, columns = _lengths(parts[keys.role]), {name: each.flatten() for name, each in parts.items()}
        if {len(each) for each in columns.values()} == {len(columns[keys.role])}:
            return _of_arrow(counts, columns, keys) or _of_values(values_of(parts), keys)
    return _of_values(values_of(parts), keys)


def _lengths(lists: Any) -> Values:
    lengths = lists.value_lengths()
    return np.asarray((lengths.fill_null(ABSENT) if lengths.null_count else lengths).to_numpy())


def _is_text(column: Any) -> bool:
    return column is not None and column.type in _TEXT_TYPES


def _is_listed_text(column: Any) -> bool:
    return column is not None and has_lists(column) and column.type.value_type in _TEXT_TYPES


def _of_arrow(counts: Values, columns: Mapping[str, Any], keys: TurnKeys) -> Turns | None:
    """`columns` have a value for each turn. None unless roles are texts, and contents are texts or plain parts."""
    if not _is_text(roles := columns.get(keys.role)) or ("type" in columns and columns[keys.role].null_count):
        return None
    if not _is_text(texts := columns.get(keys.content)) and (texts := _joined_parts(columns, keys)) is None:
        return None
    calls = np.zeros(len(columns[keys.role]), bool)
    for column in (each for name, each in columns.items() if name.partition("/")[0] in _CALLS):
        if column.null_count < len(column):
            calls |= _are_calls(column).fill_null(False).to_numpy(zero_copy_only=False)
    ids, arguments = (each if _is_listed_text(each := columns.get(name)) else None for name in (_IDS, _ARGUMENTS))
    answered = columns.get(_ANSWERED)
    return Turns(counts, roles, texts, calls, ids, arguments, answered if _is_text(answered) else None)


def _joined_parts(columns: Mapping[str, Any], keys: TurnKeys) -> Any:
    """What `_text_of` gives, where each part has a `type`, and any text is under `text`."""
    start = f"{keys.content}/"
    parts = {name[len(start) :]: each for name, each in columns.items() if name.startswith(start)}
    if not (_is_listed_text(parts.get("type")) and _is_listed_text(parts.get("text"))):
        return None
    kinds, texts = (parts[each].flatten().cast(pa.string()) for each in ("type", "text"))
    if kinds.null_count or "content" in parts or "value" in parts:
        return None
    is_tag = pc.is_in(kinds, pa.array(_MEDIA))
    for payloads in (each.flatten() for name, each in parts.items() if name.partition("/")[0] in _PAYLOADS):
        is_filled = pc.not_equal(payloads, "").fill_null(False) if _is_text(payloads) else payloads.is_valid()
        is_tag = pc.and_not(is_tag, is_filled)
    others = pc.if_else(is_tag, pc.binary_join_element_wise("<", kinds, ">", ""), _NO_TEXT)
    texts = pc.if_else(pc.equal(kinds, "text"), texts.fill_null(""), others)
    starts = pa.array(np.append(0, np.cumsum(_lengths(parts["type"]).clip(0))), pa.int32())
    return pc.binary_join(pa.ListArray.from_arrays(starts, texts, mask=parts["type"].is_null()), "")


def _are_calls(column: Any) -> Any:
    if has_lists(column):
        return pc.greater(column.value_lengths(), 0)
    if _is_text(column):
        return pc.and_not(column.is_valid(), pc.is_in(column, pa.array(_NO_CALLS)))
    return column.is_valid()


def _as_turns(items: list[Any], keys: TurnKeys) -> list[Mapping[str, Any]]:
    """OpenAI's Responses have items with a type in place of a role."""
    turns: list[Mapping[str, Any]] = []
    for turn in (each if isinstance(each, dict) else {} for each in items):
        kind = str(turn.get("type")) if turn.get(keys.role) is None else ""
        if kind.endswith(("_call", "_call_output")):
            turns.append({keys.role: "tool_call" if kind.endswith("_call") else "tool", keys.content: _NO_TEXT})
        elif kind != "reasoning":
            turns.append(turn)
    return turns


def _of_values(values: Sequence[Any], keys: TurnKeys) -> Turns:
    lists = [_as_turns(each, keys) if isinstance(each, list) else [] for each in values]
    counts = [ABSENT if value is None else len(own) for value, own in zip(values, lists, strict=True)]
    turns = [each for own in lists for each in own]
    plain = Turns(
        np.array(counts, np.int64),
        pa.array([_encoded(each.get(keys.role)) for each in turns], pa.string()),
        pa.array([_encoded(_text_of(each, keys)) for each in turns], pa.large_string()),
        np.zeros(len(turns), bool),
    )
    if set().union(*turns).isdisjoint(_CALLS):
        return plain
    calls = [listed if isinstance(listed := each.get("tool_calls"), list) else [] for each in turns]
    arguments = ([_at(_at(call, "function"), "arguments") for call in each] for each in calls)
    return replace(
        plain,
        calls=np.array([any(call and call not in _NO_CALLS for call in map(each.get, _CALLS)) for each in turns], bool),
        call_ids=pa.array([[_encoded(_at(call, "id")) for call in each] for each in calls], _TEXTS),
        arguments=pa.array([list(map(_encoded, each)) for each in arguments], _TEXTS),
        answered=pa.array([_encoded(each.get(_ANSWERED)) for each in turns], pa.string()),
    )


def _at(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _encoded(value: Any) -> bytes | None:
    """JSON may hold half of a surrogate pair, which Arrow refuses."""
    return value.encode(errors="replace") if isinstance(value, str) else None


def _text_of(turn: Mapping[str, Any], keys: TurnKeys) -> str | None:
    content = turn.get(keys.content)
    if content is None or isinstance(content, str):
        return content
    if isinstance(content, list) and all(isinstance(each, dict | str) for each in content):
        return "".join(map(_text_of_part, content))
    is_of_a_tool = ROLES.get(str(turn.get(keys.role)).lower()) in (TOOL, CALL)  # templates take any value of those
    return _NO_TEXT if is_of_a_tool else None


def _text_of_part(part: Mapping[str, Any] | str) -> str:
    if isinstance(part, str):
        return part
    if part.get("type") in _MEDIA and not any(map(part.get, _PAYLOADS)):
        return f"<{part['type']}>"
    if part.get("type") in ("text", None):
        return next((text for text in map(part.get, ("text", "content", "value")) if isinstance(text, str)), "")
    return _NO_TEXT
