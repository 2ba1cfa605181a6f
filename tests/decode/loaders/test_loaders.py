"""Factories that return something other than tf.data, run in a team's own interpreter."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import auditor
from tests.support.jobs import job_python, plain_python
from tests.support.lab import codes, found, is_running, only
from tests.support.writers import write

HERE, BAD = Path(__file__).parent, [3, 4, 17, 39]
FEATURES = {"image": {"type": "image", "shape": [32, 40, 3]}, "label": {"type": "int", "max": 3}}


def audited(lab, *splits, python="torch", sizes=(), **entry):
    factory = HERE / ("torch_feeds.py:make" if python == "torch" else "other_feeds.py:make")
    splits = dict.fromkeys(splits, 40) | dict(sizes)
    lab.register(factory=str(factory), python=job_python(python), splits=splits, **entry)
    return lab.audit("pipeline")


def said(run, split):
    return " ".join(f"{each.severity} {each.code}: {each.message}" for each in run.findings if each.split == split)


def bad_records(lab, split, code=0):
    rows = map(json.loads, lab.run("show", "toy", "--records", code=code).stdout.splitlines())
    return [each["record"] for each in rows if each["split"] == split]


def test_the_teams_interpreter_has_torch_for_the_cpu_and_nothing_of_ours():
    script = (
        "import torch, importlib.util as u; print(torch.version.cuda, u.find_spec('auditor'), u.find_spec('numpy'))"
    )
    assert subprocess.check_output([job_python("torch"), "-c", script]).split() == [b"None"] * 3


def test_sound_loaders_pass_whatever_their_batches_look_like(lab):
    kinds = "dataset plain workers spawned unbatched pairs stream listed zipped time_first objects halves packed nested"
    run = audited(lab, *kinds.split())
    assert run.findings == ()
    assert set(found(run).values()) == {40}
    plain, workers = run.splits[1:3]
    assert (plain.batches, plain.pipeline["last_batch"]) == (3, {"0": [8, 3, 32, 40], "1": [8]})
    assert plain.element_spec["0"] == {"dtype": "float32", "shape": [None, 3, 32, 40]}
    assert plain.profile["0"] == {"count": 40 * 3 * 32 * 40, "min": 0, "max": pytest.approx(39 / 40), "mean": None}
    assert workers.profile["label"]["classes"] == dict.fromkeys("0123", 10)
    assert workers.pipeline["first_batch"]["tokens"] == [3, 3]


def test_a_wrong_count_is_explained(lab):
    run = audited(lab, "dropped", "undivided", "swallowed", "boastful", "too_long")
    assert {each.status for each in run.splits} == {"failed"}
    assert "8 short: the size of a dropped last batch" in said(run, "dropped")
    assert "each of the loader's 2 workers yields everything" in said(run, "undivided")
    assert "Expected 40, found 36 (4 short)" in said(run, "swallowed")
    assert "a `__len__` of 48, but yielded 40" in said(run, "boastful")
    assert "Record 41 raised IndexError" in said(run, "too_long")


def test_ranks(lab):
    faulty = ("train_padded", "train_trimmed", "train_whole", "train_uneven", "val_uneven")
    run = audited(lab, *faulty, sizes={"train_shared": 42, "train_overlapping": 42}, input_pipelines=3)
    assert [each.name for each in run.splits if each.status == "passed"] == ["val_uneven", "train_shared"]
    assert said(run, "train_shared") == ""
    assert "2 too many: a sampler pads the 3 ranks" in said(run, "train_padded")
    assert "a sampler drops what does not divide" in said(run, "train_trimmed")
    assert "each input pipeline reads everything" in said(run, "train_whole")
    assert "error shard_size_mismatch: The ranks get unequal numbers of batches: 2, 1, 1" in said(run, "train_uneven")
    assert said(run, "val_uneven").startswith("warning")
    assert "shares overlap" in said(run, "train_overlapping")


def test_every_record_that_raises_is_named(lab):
    run = audited(lab, "raising", "raising_dataset", "grey")
    assert [bad_records(lab, each.name) for each in run.splits] == [BAD] * 3
    assert found(run) == {"raising": 36, "raising_dataset": 36, "grey": 40}
    for split in ("raising", "raising_dataset"):
        assert "Record 17 raised OSError: 'image 17 is cut' (torch_feeds.py:" in said(run, split)
    assert "Record 17 has an unusual shape" in said(run, "grey")
    assert only(audited(lab, "raising_stream"), "record_undecodable").record == 3
    assert bad_records(lab, "raising_stream", code=3) == [3]


def test_the_right_record_is_blamed_whatever_the_collate_function_does(lab):
    kinds = ("sorted", "sorted_time_first", "joined", "doubled", "pairs_raising")
    run = audited(lab, *kinds, features={"ids": {"type": "int", "shape": [None], "max": 9}})
    assert [bad_records(lab, each) for each in kinds] == [BAD] * len(kinds)
    assert found(run) == dict.fromkeys(kinds, 40) | {"pairs_raising": 36}
    run = audited(lab, "swallowed_time_first", "misspelt")
    assert "found 39" in said(run, "swallowed_time_first")
    assert codes(run, "blocked") == ["reader_failed"]
    assert run.bad_records == 0


def test_ranks_with_datasets_of_their_own(lab):
    run = audited(lab, sizes={"train_seeded_apart": 42, "train_subsets": 38}, input_pipelines=3)
    assert "came to more than one rank" in said(run, "train_seeded_apart")
    rows = map(json.loads, lab.run("show", "toy", "--records").stdout.splitlines())
    assert sorted(3 * each["record"] + int(each["key"].removeprefix("rank ")) for each in rows) == BAD
    assert run.bad_records == len(BAD)


def test_code_that_cannot_run_twice_gets_a_process_for_each_rank(lab):
    write(lab.folder / "feed.py", f"import multiprocessing\nmultiprocessing.set_start_method('spawn'){GENERATOR}")
    assert lab.check(factory="feed.py:make", input_pipelines=2, splits={"train": 40}).findings == ()


def test_features_nan_and_repeatability(lab):
    run = audited(lab, "named", "nan", "augmented", features=FEATURES, repeatable=True)
    assert said(run, "named") == ""
    assert sorted(each.record for each in run.findings if each.code == "value_unusual") == BAD
    assert only(run, "not_repeatable").split == "augmented"
    strict = {"image": {"type": "float", "shape": [3, None, 40], "max": 0.9}, "tokens": {"type": "int", "shape": [3]}}
    run = audited(lab, "named", "nan", "listed", features=strict)
    assert codes(run) == ["value_out_of_range"]
    assert [bad_records(lab, each.name) for each in run.splits] == [[37, 38, 39], [3, 4, 17, 37, 38, 39], [37, 38, 39]]


def test_crashes_and_hangs_are_findings_and_leave_no_process(lab):
    run = audited(lab, "worker_crash", "own_crash", "hang", "plain", timeout="6s")
    assert [each.status for each in run.splits] == ["inconclusive"] * 3 + ["passed"]
    assert "reader_failed: A worker of the loader crashed" in said(run, "worker_crash")
    assert "signal 11" in said(run, "own_crash")
    assert "timeout: The pipeline did not finish" in said(run, "hang")
    pids = list(map(int, (lab.folder / "pids").read_text().split()))
    assert len(pids) == 6
    assert [pid for pid in pids if psutil.pid_exists(pid) and is_running(psutil.Process(pid))] == []


def test_hugging_face_and_grain(lab):
    sound, faulty = ("hub", "hub_stream", "hub_loader", "grain", "grain_filtered"), ("hub_cut", "grain_raising")
    run = audited(lab, *sound, *faulty, "grain_endless", python="loaders", features=FEATURES, repeatable=True)
    assert [said(run, each) for each in sound] == [""] * len(sound)
    assert [bad_records(lab, each, code=3) for each in faulty] == [[3, 17]] * 2
    assert only(run, "unbounded").split == "grain_endless"
    run = audited(
        lab, "hub_batches", "grain_batches", "grain_dropped", python="loaders", features=FEATURES, batched=True
    )
    assert found(run) == {"hub_batches": 40, "grain_batches": 40, "grain_dropped": 32}
    assert "a dropped last batch" in only(run, "size_mismatch").message


GENERATOR = """
def make(split, rank, world_size):
    record = {"label": 0, "x": [0.5, 1.5], "text": "a"}
    for at in range(rank, 40, world_size):
        record.update(label=None if at == 7 else at, x=[0.5] * (2 + (at == 9)))
        yield record
"""


def test_a_generator_needs_no_interpreter_of_its_own(lab):
    write(lab.folder / "feed.py", GENERATOR)
    assert lab.check(factory="feed.py:make", input_pipelines=2, splits={"train": 40}).findings == ()
    features = {"label": {"type": "int", "max": 38}, "x": {"type": "float", "shape": [2]}, "text": "string"}
    run = lab.check(factory="feed.py:make", features=features, python=plain_python())
    assert sorted((each.record, each.feature) for each in run.findings) == [(7, "label"), (9, "x"), (39, "label")]
    with pytest.raises(ValueError, match=r"not a tf\.data\.Dataset"):
        auditor.open_split("toy", "train", registry=lab.registry)


def test_a_record_may_hold_a_list_of_large_arrays(lab):
    write(lab.folder / "feed.py", "import numpy\ndef make():\n    return [{'frames': [numpy.ones((80, 80))] * 3}]\n")
    for frames, expected in ((3, []), (4, ["schema_mismatch"])):
        features = {"frames": {"type": "float", "shape": [frames, 80, 80]}}
        assert codes(lab.check(factory="feed.py:make", features=features)) == expected


BATCHES = """
import numpy
def make(side, lacking):
    for at in range(20):
        batch = {"images": [numpy.full((3, side, side), at / 19)] * 5, "id": numpy.arange(2), "label": numpy.arange(2)}
        yield {name: part for name, part in batch.items() if (name, at) != (lacking, 7)}
"""


@pytest.mark.parametrize("side", [4, 80])
def test_a_batch_may_list_more_arrays_than_it_has_records(lab, side):
    write(lab.folder / "feed.py", BATCHES)
    entry = {"factory": "feed.py:make", "batched": True, "args": {"side": side, "lacking": ""}, "splits": {"train": 40}}
    for change, expected in (({}, []), ({"max": 0.9}, ["value_out_of_range"]), ({"shape": [9]}, ["schema_mismatch"])):
        features = {"images": {"type": "float", "shape": [3, side, side], "max": 1} | change}
        assert codes(lab.check(**entry, features=features)) == expected


def test_a_part_that_one_batch_lacks(lab):
    write(lab.folder / "feed.py", BATCHES)
    entry = {"factory": "feed.py:make", "batched": True, "args": {"side": 4, "lacking": "images"}}
    warning = only(lab.check(**entry), "schema_mismatch")
    assert (warning.severity, warning.count) == ("warning", 2)
    assert "2 of 40 records came without `images`, the first at place 14 of the pass" in warning.message
    declared = {"type": "float", "shape": [3, 4, 4]}
    assert codes(lab.check(**entry, features={"images": declared})) == ["schema_mismatch"]
    assert lab.check(**entry, features={"images": declared | {"optional": True}}).findings == ()


@pytest.mark.parametrize(
    ("python", "words"), [("absent/python", "cannot be started"), ("data/", "cannot be started"), ("false", "code 1")]
)
def test_what_is_no_interpreter(lab, python, words):
    write(lab.folder / "feed.py", GENERATOR)
    assert words in only(lab.check(factory="feed.py:make", python=python), "reader_failed").message


def test_evaluate_size_takes_any_iterable_and_imports_no_tensorflow():
    script = "import auditor, sys; print(auditor.evaluate_size(x for x in 'abc'), 'tensorflow' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"3", b"False"]
    assert auditor.evaluate_size([{"a": [1, 2], "b": ["x", "y"]}, {"a": [3], "b": ["z"]}], batched=True) == 3
    with_boxes = [
        {"image": np.ones([size, 2]), "boxes": np.ones(count), "of": np.ones(count)}
        for size, count in ((8, 3), (8, 9), (5, 4))
    ]
    assert auditor.evaluate_size(with_boxes, batched=True) == 21
    with pytest.raises(ValueError, match="limit"):
        auditor.evaluate_size(iter(int, 1), limit=9)
    with pytest.raises(ZeroDivisionError):
        auditor.evaluate_size(1 / each for each in (1, 0))
    with pytest.raises(TypeError, match="not dict"):
        auditor.evaluate_size({"train": [1]})
