"""`auditor overlap`, on real files."""

import csv
import gzip
import io
import json

import pytest

from auditor.core import holdout as values
from auditor.rules import holdouts
from tests.rules.test_leaks import HOLDERS, lines, parquet, saved, scene
from tests.support.damage import cut
from tests.support.prose import sentences
from tests.support.writers import example, framed, tar, write

QUESTIONS, OTHERS = sentences(1, 40), sentences(2, 30)


def table(texts):
    out = io.StringIO()
    csv.writer(out).writerows([("id", "body"), *enumerate(texts)])
    return out.getvalue()


def turns(text):
    return [{"role": "user", "content": text}, {"role": "assistant", "content": "Yes."}]


FORMS = {
    "a.jsonl": lambda texts: lines({"messages": turns(each)} for each in texts),
    "a.jsonl.gz": lambda texts: gzip.compress(lines({"a": {"b": [each, 1]}} for each in texts).encode()),
    "a.json": lambda texts: json.dumps([{"q": each} for each in texts]),
    "a.csv": table,
    "a.txt": lambda texts: "".join(f"{each}\n" for each in texts),
    "a.parquet": lambda texts: parquet([{"n": 1, "turns": turns(each), "tags": None} for each in texts]),
    "a.tfrecord": lambda texts: framed(example(label=1, body=each.encode()) for each in texts),
    "a.tar": lambda texts: tar((f"{at}.json", json.dumps({"q": each}).encode()) for at, each in enumerate(texts)),
}


def places(answer):
    return [(each["holdout_record"], each["record"]) for each in answer["pairs"]]


@pytest.fixture
def questions(data):
    return write(data / "bench/test.jsonl", lines({"question": each, "answer": "4"} for each in QUESTIONS))


@pytest.mark.parametrize("name", FORMS)
def test_any_format_on_either_side(lab, data, questions, name):
    mixed = write(data / "mix" / name, FORMS[name]([*OTHERS, *(f"Say: {each} Thanks." for each in QUESTIONS[:10])]))
    answer = lab.json("overlap", questions, mixed.parent, code=1)
    assert [answer[key] for key in ("holdout_records", "found", "share", "unjudged")] == [40, 10, 0.25, 0]
    assert places(answer) == [(at, 30 + at) for at in range(10)]
    first = {key: answer["pairs"][0][key] for key in ("holdout_file", "dataset", "file", "score")}
    assert first == {"holdout_file": "test.jsonl", "dataset": str(mixed.parent), "file": name, "score": 1}
    assert places(lab.json("overlap", mixed, questions, code=1)) == [(30 + at, at) for at in range(10)]


@pytest.mark.parametrize("holder", HOLDERS)
def test_images_are_found_resized_and_recompressed(lab, data, holder):
    for name, content in HOLDERS[holder]("test", [saved(scene(seed), "JPEG") for seed in (0, 1, 1, 2)]).items():
        write(data / "held" / name, content)
    images = [saved(scene(7)), saved(scene(1).resize((160, 120)), quality=40)]
    write(data / "mix/train.parquet", parquet([{"pictures": [{"bytes": each}], "text": "a b"} for each in images]))
    answer = lab.json("overlap", data / "held", data / "mix", code=1)
    assert (answer["holdout_records"], answer["found"], [each["record"] for each in answer["pairs"]]) == (4, 2, [1, 1])
    assert lab.json("overlap", data / "mix", data / "held", code=1)["found"] == 1


def test_names_several_targets_and_the_limit(lab, data, questions):
    for name, texts in (("one", QUESTIONS[:3]), ("two", QUESTIONS[2:4]), ("clean", OTHERS)):
        write(data / name / "train.txt", FORMS["a.txt"](texts))
    lab.register_all({name: {"path": f"data/{name}"} for name in ("bench", "one", "two", "clean")})
    answer = lab.json("overlap", "bench", "one", "two", "clean", "--max-overlap", "10%")
    assert (answer["found"], [each["dataset"] for each in answer["pairs"]]) == (4, ["one"] * 3 + ["two"] * 2)
    told = lab.run("overlap", "bench", "one", "two", "--max-overlap", "0.09", code=1).stdout
    assert "4 of 40 records found (10%)" in told
    assert "test.jsonl record 3  question  two      train.txt record 1  1.00" in told
    assert "none of 40 records found" in lab.run("overlap", "bench", "clean").stdout
    assert lab.json("overlap", "bench", "clean")["pairs"] == []


def test_a_datasets_own_test_split_is_no_leak(lab, data, questions):
    write(data / "bench/train.jsonl", lines({"question": each, "answer": "4"} for each in [*OTHERS, QUESTIONS[5]]))
    for held in ([questions], [questions.parent, "--split", "test"]):
        assert places(lab.json("overlap", *held, questions.parent, code=1)) == [(5, 30)]


def test_what_could_not_be_looked_at_is_never_called_clean(lab, data, questions):
    def unknown(*arguments):
        return lab.run("overlap", *arguments, code=3).stdout

    clean = write(data / "clean.jsonl", FORMS["a.jsonl"](OTHERS))
    cut(broken := write(data / "cut.tfrecord", FORMS["a.tfrecord"](OTHERS)), 900)
    tokens = write(data / "tokens.parquet", parquet([{"id": "a1", "input_ids": [1, 2, 3]}]))
    short = write(data / "short.jsonl", lines([{"q": "What is 2 + 2?"}]))
    assert "cut.tfrecord cannot be read whole" in unknown(questions, broken)
    assert "cannot be read whole" in unknown(broken, questions)
    assert "cannot be read whole" in unknown(questions, data / "absent")
    assert "cannot be read whole" in unknown(data / "absent", clean)
    assert "There is no text in" in unknown(questions, tokens)
    assert "no record that can be judged" in unknown(short, clean)
    assert "no record that can be judged" in unknown(tokens, clean)
    assert "`qeustion`" in unknown(questions, clean, "--by", "question", "--by", "qeustion")
    assert "no split `dev`" in unknown(questions, clean, "--split", "dev")
    write(short, short.read_text() + lines([{"q": QUESTIONS[0]}]))
    assert "none of 1 record found. 1 other could not be judged" in lab.run("overlap", short, clean).stdout


def test_a_holdout_past_the_limit_is_refused(lab, data, questions, monkeypatch):
    monkeypatch.setattr(values, "MAX_HELD_LETTERS", 1000)
    (refusal,) = lab.json("overlap", questions, questions, code=3)["findings"]
    assert (refusal["code"], "at most 1,000 letters" in refusal["message"]) == ("limit_exceeded", True)


def test_past_the_limit_on_pairs_the_count_stays_right(lab, data, questions, monkeypatch):
    monkeypatch.setattr(holdouts, "MAX_PAIRS", 7)
    answer = lab.json("overlap", questions, write(data / "a.txt", FORMS["a.txt"](QUESTIONS * 2)), code=1)
    assert (answer["found"], len(answer["pairs"])) == (40, 7)
    assert "pairs that can be listed" in answer["findings"][0]["message"]
