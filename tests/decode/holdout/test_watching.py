"""The key `holdout`, and the lists of pairs that runs keep."""

import json

import pytest

from auditor.app.config.registry import RegistryError, load
from tests.rules.test_leaks import lines
from tests.support.lab import codes, files_read, only, warnings
from tests.support.prose import sentences
from tests.support.servers import body
from tests.support.timelines import TEAM, incidents, mail_number
from tests.support.writers import example, framed, write

QUESTIONS, OTHERS = sentences(1, 40), sentences(2, 30)


def texts(path, listed):
    return write(path, lines({"text": each} for each in listed))


def register(lab, **entry):
    texts(lab.data / "bench/test.jsonl", QUESTIONS)
    for at in range(3):
        texts(lab.data / f"mix/train-{at}.jsonl", OTHERS[at::3])
    toy = {"path": "data/mix", "changes": "append", "holdout": ["bench"]} | entry
    lab.register_all({"toy": toy, "bench": {"path": "data/bench"}})


def listed(lab, flag, code=0):
    return list(map(json.loads, lab.run("show", "toy", flag, code=code).stdout.splitlines()))


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
def test_old_shards_are_read_again_only_when_the_holdout_has_changed(any_lab, depth):
    register(lab := any_lab)
    assert lab.audit(depth).status == "passed"
    assert "Holdout bench: none of 40 records found." in lab.gate(depth=depth).reason
    leaky = texts(lab.data / "mix/train-3.jsonl", [OTHERS[0], QUESTIONS[7].upper()])
    run = lab.audit(depth, changed=True)
    assert (files_read(run), only(run, "holdout_overlap").file, run.bad_records) == (1, leaky.name, 1)
    assert files_read(run := lab.audit(depth, changed=True)) == 0
    assert lab.json("show", "toy")["holdouts"] == [
        {"dataset": "bench", "split": None, "records": 40, "found": 1, "unjudged": 0}
    ]
    assert [(each["file"], each["record"]) for each in listed(lab, "--records")] == [(leaky.name, 1)]
    assert [(each["holdout"], each["other_record"]) for each in listed(lab, "--pairs")] == [("bench", 7)]
    assert lab.run("show", "toy", "--files").stdout == ""
    assert lab.audit("stat").status == "passed"
    assert lab.gate().answer == "no-go"

    leaky.unlink()
    texts(lab.data / "bench/test.jsonl", QUESTIONS)  # written again, with the same text
    assert (files_read(run := lab.audit(depth, changed=True)), run.status) == (0, "passed")
    texts(lab.data / "bench/test.jsonl", [*QUESTIONS, OTHERS[4]])
    run = lab.audit(depth, changed=True)
    assert (files_read(run), only(run, "holdout_overlap").file) == (3, "train-1.jsonl")


@pytest.mark.slow
def test_the_daemon_tells_of_a_leak_that_arrives_and_quotes_none_of_it(lab, mailbox):
    register(lab, settle=0, schedule={"stat": "every 1s", "scan": "0 0 1 1 *"}, notify=TEAM)
    lab.audit()
    lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1s")
    texts(lab.folder / "new", QUESTIONS[:2]).rename(lab.data / "mix/train-3.jsonl")
    told = body(mail_number(mailbox, 1))
    assert "2 of its 40 records were found" in " ".join(told.split())
    assert QUESTIONS[0][:20] not in told
    assert incidents(lab) == [("toy", "open")]


def test_a_limit_a_split_and_fields_in_records_that_tensorflow_parses(lab, data):
    for split, listed_texts in (("train", [*OTHERS, QUESTIONS[0]]), ("test", QUESTIONS)):
        write(data / f"{split}.tfrecord", framed(example(q=each.encode(), a=b"x") for each in listed_texts))
    held = {"dataset": "toy", "split": "test", "by": "q"}
    assert only(lab.check(holdout=held), "holdout_overlap").record == 30
    run = lab.check(holdout=held | {"max_overlap": "2.5%"})
    assert (run.status, warnings(run)) == ("passed", ["holdout_overlap"])


def test_a_holdout_that_is_gone_leaves_the_run_inconclusive_and_a_leak_open(lab):
    register(lab)
    texts(lab.data / "mix/train-3.jsonl", QUESTIONS[:1])
    lab.audit()
    (lab.data / "bench").rename(lab.data / "gone")
    assert codes(lab.audit()) == ["unreadable"]
    assert lab.gate().answer == "no-go"
    assert listed(lab, "--pairs", code=3) == []


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"holdout": "bensch"}, "is not in the registry. Did you mean `bench`?"),
        ({"holdout": "toy"}, "Name its `split` too"),
        ({"holdout": "loader"}, "is a factory"),
        ({"holdout": [{"dataset": "bench", "max_overlaps": 0}]}, "Did you mean `max_overlap`?"),
        ({"holdout": "bench", "factory": "a.py:b"}, "a factory cannot have it"),
    ],
)
def test_wrong_entries_are_named(lab, entry, said):
    lab.register_all({"toy": entry, "bench": {}, "loader": {"factory": "a.py:b"}})
    with pytest.raises(RegistryError) as error:
        load(lab.registry)
    assert said in str(error.value)


def test_a_default_passes_over_the_holdouts_themselves_and_factories(lab):
    lab.register_all(
        {"a": {}, "b": {}, "mix": {}, "c": {"factory": "a.py:b"}, "d": {"holdout": []}}, holdout=["a", "b"]
    )
    assert [name for name, each in load(lab.registry).items() if each.holdouts] == ["mix"]


def test_duplicates_lists_every_pair(any_lab):
    lab = any_lab
    texts(lab.data / "train.jsonl", OTHERS + OTHERS[:20])
    texts(lab.data / "test.jsonl", OTHERS[5:15])
    lab.register(duplicates={"max_overlap": 0})
    for _ in range(2):  # the second run has them from the cache
        assert "--pairs" in lab.run("audit", "toy", "--depth", "scan", "--changed", code=1).stdout
        pairs = [(each["file"], each["record"], each["other_record"]) for each in listed(lab, "--pairs")]
        within, between = (
            [("train.jsonl", 30 + at, at) for at in range(20)],
            [("test.jsonl", at, 5 + at) for at in range(10)],
        )
        assert sorted(pairs) == between + within
    assert [each["record"] for each in listed(lab, "--records")] == list(range(10))
