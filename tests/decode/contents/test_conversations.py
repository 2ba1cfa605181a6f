"""Conversations, in each form and container."""

import json
import random

import pyarrow as pa
import pytest

from auditor.core.plan import TurnKeys
from auditor.decode.checks.conversations.turns import turns_of
from auditor.readers.records.blocks import Table
from auditor.readers.tables.arrow_batches import flattened
from tests.decode.contents.containers import CONTAINERS, lines, sharded
from tests.support.lab import codes, found, only
from tests.support.labelled import images, put
from tests.support.writers import example, framed, write


def turn(role, content="words", **more):
    return {"role": role, "content": content, **more}


def call(known_as="c1", arguments="{}"):
    return turn("assistant", None, tool_calls=[{"id": known_as, "function": {"name": "look", "arguments": arguments}}])


def result(known_as="c1"):
    return turn("tool", "12 degrees", tool_call_id=known_as)


ASKS, ANSWERS = turn("user"), turn("assistant")


def chats(count):
    def middle(at):
        return [call(), result(), result()] if at % 10 == 5 else [ANSWERS, ASKS] if at % 3 else []

    system = [turn("system", "")]
    return [
        {"id": at, "messages": [*system[: at % 2], turn("user", f"question {at} " * 9), *middle(at), ANSWERS]}
        for at in range(count)
    ]


FAULTS = {
    "is no list of turns, or an empty one": ("error", []),
    "has a turn without the usual key for its role": ("error", [{"content": "words"}, ANSWERS]),
    "has a turn with neither text nor a tool call": ("error", [ASKS, turn("assistant", None)]),
    "has the user's role twice running": ("warning", [ASKS, ASKS, ANSWERS]),
    "has an empty answer": ("warning", [ASKS, turn("assistant", " ")]),
    "has an empty question": ("warning", [turn("user", ""), ANSWERS]),
    "ends without an answer": ("warning", [ASKS, ANSWERS, ASKS]),
    "starts with an answer": ("warning", [turn("system"), ANSWERS, ASKS, ANSWERS]),
    "has the rare role 'assistent'": ("warning", [ASKS, turn("assistent")]),
    "has a tool's result without its call": ("warning", [ASKS, call(), result("c2"), ANSWERS]),
    "has a tool's result after an answer that calls none": ("warning", [ASKS, ANSWERS, result(), ANSWERS]),
    "has a tool call whose arguments are not JSON": ("warning", [ASKS, call(arguments="{'a': 1}"), result(), ANSWERS]),
}


@pytest.mark.parametrize("count", [60, 1500])
@pytest.mark.parametrize("container", CONTAINERS)
def test_each_fault_is_named_in_each_container(lab, container, count):
    rows = chats(count)
    put(lab.data, sharded(rows, container))
    assert lab.check().findings == ()
    for at, (_, turns) in enumerate(FAULTS.values(), count // 2):
        rows[at]["messages"] = turns
    if container == "tfrecord":  # an empty list is no text of JSON there
        rows[count // 2]["messages"] = "[]"
    put(lab.data, sharded(rows, container))
    told = {each.record: each for each in lab.check().findings if each.code == "conversation_invalid"}
    for at, (what, (severity, _)) in enumerate(FAULTS.items(), count // 2):
        assert (what in told[at].message, told[at].severity, told.pop(at).count) == (True, severity, 1)
    assert not told


@pytest.mark.parametrize("turns", [[ASKS, None], [ASKS, turn("assistant", 42)], [ASKS, "words"], "words", None])
def test_values_of_another_type_fail(lab, turns):
    rows = chats(1500)
    rows[700]["messages"] = turns
    put(lab.data, sharded(rows, "jsonl"))
    assert only(lab.check(), "conversation_invalid").record == 700
    assert codes(lab.check()) == ["conversation_invalid"]


def _shared(*roles):
    return [{"from": role, "value": "words"} for role in roles]


SOUND = {
    "prompts alone": {"prompt": [ASKS], "answer": "7"},
    "questions alone": {"messages": [ASKS]},
    "prompt and completion": {"prompt": [ASKS], "completion": [ANSWERS], "label": True},
    "ShareGPT with tools": {"conversations": _shared("human", "function_call", "observation", "gpt")},
    "calls as text": {"conversations": _shared("system", "human", "gpt", "tool", "gpt")},
    "LLaMA-Factory's pairs": {
        "conversations": _shared("human"),
        "chosen": _shared("gpt")[0],
        "rejected": {"from": "gpt", "value": "no"},
    },
    "parts": {
        "messages": [
            turn("user", [{"type": "image_url", "image_url": {"url": "a"}}]),
            turn("assistant", [{"type": "text", "text": "a"}]),
        ]
    },
    "no tags": {"messages": [ASKS, ANSWERS], "images": ["http://example.org/a.jpg"]},
    "channels": {"messages": [ASKS, turn("assistant", channel="analysis"), turn("assistant", channel="final")]},
    "a result in the completion": {"prompt": [ASKS, call()], "completion": [result(), ANSWERS]},
    "Responses": {
        "input": [ASKS, {"type": "reasoning"}, {"type": "function_call"}, {"type": "function_call_output"}, ANSWERS]
    },
    "HTML": {
        "messages": [turn("user", "<image>"), turn("assistant", "Use <video>.")],
        "image": "http://example.org/a.jpg",
    },
    "frames": {"messages": [turn("user", "<video>"), ANSWERS], "video": ["http://example.org/a.jpg"] * 8},
    "a cast": {"credits": [turn("director", ""), turn("director", None)]},
    "equal ratings": {"chosen": "yes", "rejected": "no", "chosen_rating": "4", "rejected_rating": "4"},
}


@pytest.mark.parametrize("container", ["jsonl", "parquet"])
@pytest.mark.parametrize("form", SOUND)
def test_the_forms_that_trainers_take_are_quiet(lab, form, container):
    put(lab.data, sharded([SOUND[form]] * 30, container))
    assert lab.check().findings == ()


def test_only_a_split_for_testing_may_withhold_its_answers(lab):
    put(lab.data, {"test.jsonl": (text := lines([{"messages": [ASKS, turn("assistant", None)]}] * 20))})
    assert lab.check().findings == ()
    put(lab.data, {"train.jsonl": text})
    assert only(lab.check(), "conversation_invalid").split == "train"


@pytest.mark.parametrize("container", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize(
    "form", [str, lambda text: [ASKS, turn("assistant", text)], lambda text: turn("assistant", text)]
)
def test_chosen_equals_rejected(lab, container, form):
    rows = [
        {"chosen": form(f"good {at}"), "rejected": form(f"{'good' if at == 900 else 'poor'} {at}")}
        for at in range(1500)
    ]
    put(lab.data, sharded(rows, container))
    assert [(each.record, each.count) for each in lab.check().findings] == [(900, 1)]


@pytest.mark.parametrize("container", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    "tagged",
    [
        lambda tags: "<image>" * tags + "what?",
        lambda tags: [{"type": "image"}] * tags + [{"type": "text", "text": "?"}],
    ],
)
def test_tags_must_be_as_many_as_the_media(lab, container, tagged):
    def row(tags, listed):
        content = tagged(tags)
        answer = ANSWERS if isinstance(content, str) else turn("assistant", [{"type": "text", "text": "a cat"}])
        return {"messages": [turn("user", content), answer], "images": ["http://example.org/a.jpg"] * listed}

    put(lab.data, sharded([*(row(at % 3, at % 3) for at in range(30)), row(2, 1), row(0, 1)], container))
    assert sorted((each.record, each.severity) for each in lab.check().findings) == [(30, "error"), (31, "error")]
    put(lab.data, sharded([row(1, 8)] * 30, container))
    assert [each.severity for each in lab.check().findings] == ["warning"]


def test_examples_hold_a_list_for_each_key(lab):
    roles = [[b"user", b"user" if at == 7 else b"assistant"] for at in range(20)]
    write(
        lab.data / "train.tfrecord",
        framed(example(**{"messages/role": each, "messages/content": [b"a", b"b"]}) for each in roles),
    )
    assert {each.record for each in lab.check().findings} == {7}


def test_the_profile_has_turns_roles_and_lengths(lab):
    put(lab.data, sharded([{"messages": [ASKS, ANSWERS] * count} for count in (1, 2, 3)], "jsonl", [1]))
    profile = lab.check().splits[0].profile
    assert profile["messages turns"] == {"count": 3, "min": 2, "max": 6, "mean": 4}
    assert (profile["messages roles"]["classes"], profile["messages bytes"]["max"]) == ({"assistant": 6, "user": 6}, 30)


@pytest.mark.parametrize("container", ["json", "parquet"])
def test_beside_media_they_are_the_records_and_promise_their_files(lab, container):
    rows = [{"messages": [turn("user", "<image>"), ANSWERS], "image": f"{at % 10}.jpg"} for at in range(30)]
    put(lab.data, sharded(rows, container) | images(*(f"images/{at}.jpg" for at in range(12))))
    lab.register()
    assert (found(run := lab.audit("pipeline")), run.findings) == ({"train": 30}, ())
    assert lab.audit("pipeline", changed=True).findings == ()
    (lab.data / "images/3.jpg").unlink()
    assert only(lab.check(), "file_missing").file == "images/3.jpg"


def test_llama_factory_is_told_other_roles(lab):
    def check(**tags):
        info = {"chat": {"file_name": "chat.json", "formatting": "sharegpt", "tags": tags}}
        put(
            lab.data,
            {"dataset_info.json": json.dumps(info), "chat.json": json.dumps([{"messages": [ASKS, ANSWERS]}] * 3)},
        )
        return [each.code for each in lab.check().findings]

    assert (check(role_tag="role", user_tag="user"), check(), check(role_tag="role")) == (
        [],
        *[["metadata_invalid"]] * 2,
    )


@pytest.mark.parametrize("container", ["jsonl", "parquet"])
@pytest.mark.parametrize("start", [[], None])
def test_a_bad_start_hides_nothing(lab, container, start):
    rows = chats(4000)
    for each in rows[:700]:
        each["messages"] = start
    rows[3000]["messages"] = [ASKS, turn("assistant", None)]
    put(lab.data, sharded(rows, container))
    assert sorted((each.severity, each.count) for each in lab.check().findings) == [("error", 1), ("error", 700)]


def test_media_that_come_late_are_held_to_their_tags(lab):
    pictured = [
        {"messages": [turn("user", "<image>" * (1 + (at == 5))), ANSWERS], "image": "http://example.org/a.jpg"}
        for at in range(900)
    ]
    put(lab.data, sharded([*chats(3000), *pictured], "jsonl"))
    assert only(lab.check(), "conversation_invalid").record == 3005


def test_calls_in_a_text_excuse_only_if_there_are_some(lab):
    rows = [{"messages": [ASKS, turn("assistant", None if at == 3 else "a", tool_calls="[]")]} for at in range(9)]
    for container in ("jsonl", "parquet"):
        put(lab.data / container, sharded(rows, container))
        assert only(lab.check(path=f"data/{container}"), "conversation_invalid").record == 3


def test_conversations_whose_images_are_all_gone_warn(lab):
    put(
        lab.data,
        sharded(
            [{"messages": [turn("user", "<image>"), ANSWERS], "image": f"coco/{at}.jpg"} for at in range(9)], "json"
        ),
    )
    assert [(each.code, each.severity) for each in lab.check().findings] == [("file_missing", "warning")]


@pytest.mark.parametrize("seed", range(5))
def test_parts_in_arrow_read_as_those_in_python(seed):
    rng, keys = random.Random(seed), TurnKeys("messages", "role", "content")
    kinds = [
        *({"type": "text", "text": text} for text in ("words", " ", "", None, "an <image>")),
        *({"type": "image", "image": image} for image in (None, "", "a.png")),
        {"type": "video"},
        {"type": "image_url", "image_url": {"url": "a.png"}},
        {"type": "audio", "source": {"data": "AAAA"}},
    ]

    def content():
        return None if rng.random() < 0.1 else rng.choices(kinds, k=rng.randrange(4))

    rows = [[turn(rng.choice(["user", "tool"]), content()) for _ in range(rng.randrange(4))] for _ in range(200)]
    stored = pa.array(rows)[7:]
    expected = turns_of(Table("a", 0, len(stored), {"messages": rows[7:]}), keys)
    for columns in ({"messages": stored}, dict(flattened("messages", stored))):
        quick = turns_of(Table("a", 0, len(stored), columns), keys)
        assert quick.texts.type != expected.texts.type, "both came the slow way"
        assert quick.texts.to_pylist() == expected.texts.to_pylist()


_WORDS, _TURN = pa.list_(pa.string()), pa.struct({"role": pa.string(), "content": pa.string()})
ODD_COLUMNS = {
    "a map of structs": (pa.map_(pa.string(), pa.struct({"h": _WORDS})), [("a", {"h": ["b"]})]),
    "a map of texts": (pa.map_(pa.string(), pa.string()), [("role", "user")]),
    "a list of maps": (pa.list_(pa.map_(pa.string(), pa.string())), [[("role", "user"), ("content", "a")]]),
    "two turns exactly": (pa.list_(_TURN, 2), [ASKS, ANSWERS]),
    "a large list": (pa.large_list(_TURN), [ASKS, ANSWERS]),
    "a view": (pa.list_view(_TURN), [ASKS, ANSWERS]),
    "lists of lists": (pa.list_(pa.list_(_TURN)), [[ASKS, ANSWERS]]),
    "a struct of lists": (pa.struct({"role": _WORDS, "content": _WORDS}), {"role": ["user"], "content": ["a"]}),
    "roles as numbers": (pa.list_(pa.struct({"role": pa.int8(), "content": _WORDS})), [{"role": 1, "content": ["a"]}]),
    "a time": (pa.timestamp("ns"), 1),
    "a decimal": (pa.decimal128(4, 1), 1),
    "a category": (pa.dictionary(pa.int8(), pa.string()), "a"),
    "nothing": (pa.null(), None),
}


@pytest.mark.parametrize("kind", ODD_COLUMNS)
def test_no_type_of_column_stops_the_checks(lab, kind):
    names = ("messages", "chosen", "rejected", "images", "prompt", "other")
    column = pa.array([ODD_COLUMNS[kind][1]] * 20, ODD_COLUMNS[kind][0])
    in_turns = {name: column.take([0] * 40) for name in (*names, "tool_calls", "tool_call_id")}
    turns = pa.table({"role": ["user", "assistant"] * 20, "content": ["a"] * 40} | in_turns).to_struct_array().chunk(0)
    table = pa.table({"conversation": pa.ListArray.from_arrays(range(0, 41, 2), turns)} | dict.fromkeys(names, column))
    with pa.ipc.new_file(lab.data / "train.arrow", table.schema) as file:
        file.write_table(table)
    assert (found(run := lab.check()), run.status) == ({"train": 20}, "passed"), run.findings
