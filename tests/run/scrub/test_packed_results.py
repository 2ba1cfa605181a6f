"""Results that stay packed give what their rows give."""

import json
import random
import zlib
from dataclasses import replace
from types import SimpleNamespace

import pytest

from auditor.core.observation import Observation
from auditor.core.packed import FIELDS, WITH_DIGEST, Digested, Packed, named, unmatched
from auditor.core.snapshot import FileState, Snapshot, SplitSnapshot
from auditor.core.spec import DatasetSpec
from auditor.core.text import now
from auditor.core.vocabulary import Depth, Status
from auditor.history.database import file_buckets
from auditor.history.database.file_buckets import StoredFiles, buckets_of
from auditor.rules.baseline import following, without_rejected
from auditor.rules.changes import changes, combined, fingerprint, silent_changes
from auditor.run.shard_results import packed_observation, unpacked_observation
from tests.run.scrub.test_histories import _history
from tests.support.writers import picture, write


def states(count, folders=3):
    return tuple(sorted(FileState(f"{at % folders}/{at}", at % 5, at, f"d{at}", 1, at % 2) for at in range(count)))


def digested(rows):
    return Digested.of(FileState, [rows])


def edited(rows, rng):
    rows = [each for each in rows if rng.random() > 0.01]
    for field, value in (("size", 7), ("mtime_ns", 1 << 70), ("ctime_ns", 9), ("digest", "e"), ("name", "0/\udcff")):
        at = rng.randrange(len(rows))
        rows[at] = rows[at]._replace(**{field: value}) if rng.random() < 0.4 else rows[at]
    return (*rows, *(FileState(name, 1, 1, name) for name in ("9/new", "1/new") if rng.random() < 0.4))


def snapshot(files, **fields):
    return Snapshot({"train": SplitSnapshot(files, len(files), counts={"scan": len(files)})}, **fields)


@pytest.mark.parametrize("count", [0, 1, 7, 2500])
def test_a_stored_result_comes_back_whole(count):
    seen = Observation(count, files=(*states(count), FileState("\udcff\n", 0, -1 << 70)), read_at=now())
    back = unpacked_observation(packed_observation(seen), seen.read_at)
    assert back == seen
    assert isinstance(back.files, Digested) == (count >= 7)


def test_packed_and_loose_groups_keep_their_order():
    rows = states(2500)
    whole = Digested.of(FileState, [rows[:3], digested(rows[3:2000]), (), iter(rows[2000:])])
    assert tuple(whole) == rows
    assert whole == digested(rows) != digested((*rows[1:], rows[0]))
    assert whole != Packed.of(FileState, [rows])
    assert list(named(whole, {"1/4", "absent"})) == [FileState("1/4", 4, 4, "d4", 1, 0)]
    assert snapshot(whole).named({"1/4"}).keys() == {"1/4"}


def test_the_rows_that_differ_are_found_in_any_page_or_bucket():
    before = states(5000)
    after = tuple(each._replace(digest="e") if at % 1024 in (0, 1023) else each for at, each in enumerate(before))
    stored = StoredFiles([zlib.compress(json.dumps(bucket).encode()) for _, bucket in buckets_of(before[5:])])
    found = unmatched([before[:5], stored], [digested(after[:2000]), after[2000:]], WITH_DIGEST)
    assert found == (sorted(set(before) - set(after)), sorted(set(after) - set(before)))


def test_a_repeated_row_does_not_hide_a_new_one():
    old, new = states(2)
    assert unmatched([(old, old)], [(old, new)], FIELDS) == ([], [new])


@pytest.mark.parametrize("names", [["a", "b"], ["b", "a"], ["e\u0301", "f"]])
def test_a_fingerprint_is_of_composed_names_in_their_order(names):
    rows = [FileState(f"top/{name}", 1, 1, f"d{at}") for at, name in enumerate(names)]
    expected = combined((name.replace("e\u0301", "é"), f"d{at}") for at, name in enumerate(names))
    assert fingerprint(digested(rows)) == fingerprint(rows) == expected
    assert fingerprint(digested([*rows, FileState("top/unread", 1, 1)])) is None


@pytest.mark.parametrize("policy", ["forbid", "append"])
def test_changes_and_the_next_baseline_are_those_of_the_rows(policy):
    rng, spec = random.Random(policy), DatasetSpec("toy", "/toy", changes=policy)
    for _ in range(100):
        before = states(40)
        after = edited(before, rng)
        baseline = snapshot(before, provisional=tuple(each.name for each in rng.sample(before, rng.choice([0, 20]))))
        run = SimpleNamespace(status=Status.PASSED, depth=rng.choice([Depth.SCAN, Depth.PIPELINE]))
        damaged, answers = [each.name for each in rng.sample(after, 2)], []
        for files in (after, digested(after)):
            outcome = SimpleNamespace(run=run, snapshot=snapshot(files), rewritten=(), damaged=damaged)
            moved = (following(baseline, outcome, spec), without_rejected(baseline, outcome))
            splits = [replace(each.splits["train"], files=sorted(each.splits["train"].files)) for each in moved]
            silent = silent_changes(baseline, outcome.snapshot)
            answers.append((changes(before, files), silent, splits, [each.provisional for each in moved]))
        assert answers[0] == answers[1]


@pytest.mark.parametrize("folders", [1, 3, 500])
def test_the_buckets_are_those_of_the_rows(monkeypatch, folders):
    monkeypatch.setattr(file_buckets, "_MOST_ROWS_HELD", 100)
    rows = states(2000, folders)
    shuffled = digested(random.Random(1).sample(rows, len(rows)))
    assert sorted(buckets_of(shuffled)) == sorted(buckets_of(rows))
    assert sum(len(bucket) for _, bucket in buckets_of(shuffled)) == len(rows)


@pytest.mark.parametrize("entry", [{}, {"changes": "append"}], ids=["fixed", "append"])
def test_a_history_of_a_folder_with_full_buckets(lab, data, entry):
    rng = random.Random(str(entry))

    def add(rng):
        folder = rng.choice(["train/cat", "train/dog", "test/cat", "test/dog"])
        write(data / folder / f"{rng.randrange(10**6)}.png", picture(rng=rng))

    for _ in range(60):
        add(rng)
    write(data / "labels.txt", "cat\ndog\n")
    lab.register(**entry)
    _history(lab, rng, 8, add)
