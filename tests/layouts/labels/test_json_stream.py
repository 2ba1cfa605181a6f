"""The streaming parser against Python's own."""

import json
import random

import pytest

from auditor.core.damage import Damage
from auditor.readers.compression import Content
from auditor.readers.text import json_stream
from auditor.storage.locations import tree_at
from auditor.storage.stream import Stream
from auditor.storage.tree import unwatched
from tests.support.writers import write

SCALARS = [0, -1.5e300, 2**70, 0.1, True, None, float("inf"), "", "é😀", '{"id": 1}, {"id"', "}\\", "\ud800"]


def value(rng, depth=0):
    kind = rng.randrange(3) if depth < 3 else 0
    if kind == 0:
        return rng.choice(SCALARS)
    if kind == 1:
        return [value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return {key: value(rng, depth + 1) for key in ("id", "a", "}")[: rng.randrange(4)]}


def streamed(folder, text):
    write(folder / "a.json", text)
    tree = tree_at(str(folder))
    stream = Stream(tree, tree.stat("a.json"), unwatched)
    try:
        document = json_stream.JsonStream(Content(stream, None))
        keys = document.keys()
        whole = {key: list(document.items()) if document.upcoming() == "[" else document.value() for key in keys}
        document.check_end()
    except Damage:
        return None
    finally:
        stream.release()
    return whole


def loaded(text):
    try:
        return json.loads(text)
    except ValueError:
        return None


@pytest.mark.parametrize("step", [7, 64, 1 << 16])
def test_it_accepts_and_gives_what_json_loads_does(data, monkeypatch, step):
    monkeypatch.setattr(json_stream, "_STEP", step)
    rng, refused = random.Random(step), 0
    for _ in range(300):
        rows = [{"id": at, "more": value(rng)} if rng.random() < 0.9 else value(rng) for at in range(rng.randrange(20))]
        text = json.dumps({"info": value(rng), "rows": rows}, indent=rng.choice([None, 1]))
        at = rng.randrange(1, len(text))
        for each in (text, text[:at], text[:at] + rng.choice(['"', ",", "}", "]", "0", " ", ""]) + text[at + 1 :]):
            assert repr(streamed(data, each)) == repr(loaded(each)), each
            refused += loaded(each) is None
    assert 300 < refused < 600
