import random
from collections import Counter

import numpy as np
import pytest

from auditor.core.plan import Entry, Shard, Spill
from auditor.core.read_options import Hashing
from auditor.decode.checks import duplicates
from auditor.decode.checks.spills import spilled
from auditor.readers.records.blocks import Payloads
from tests.readers.specimens import SPECIMENS
from tests.support.lab import codes, only, warnings
from tests.support.writers import example, framed, picture, write


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
def test_whole_records_are_equal_whatever_the_order_of_their_features(lab, data, depth):
    write(data / "train-0", framed(example(a=n, b=0) for n in range(9)))
    write(data / "train-1", framed([example(b=0, a=4)]))
    fault = only(lab.check(depth, duplicates={}), "duplicate_records")
    assert fault.severity == "warning"
    assert fault.count == 1
    assert "1 of 10 records (10%)" in fault.message
    assert "train-1 record 0 equals train-0 record 4" in fault.message


def test_overlap_on_chosen_features_is_a_share_of_the_smaller_split(lab, data):
    images = [picture() for _ in range(55)]
    write(data / "train-0", framed(example(id=n, image=images[n]) for n in range(40)))
    write(data / "test-0", framed(example(id=100 + n, image=images[n]) for n in range(35, 55)))
    assert lab.check("scan", duplicates={}).findings == ()
    at_limit = lab.check("scan", duplicates={"by": "image", "max_overlap": "25%"})
    assert at_limit.status == "passed"
    assert only(at_limit, "split_overlap").count == 5
    assert codes(lab.check("scan", duplicates={"by": ["image"], "max_overlap": 0.2})) == ["split_overlap"]


def test_a_misspelt_feature_does_not_pass_for_no_duplicates(lab, data):
    write(data / "train-0", framed([example(a=1)] * 2))
    assert "`duplicates.by`" in only(lab.check("scan", duplicates={"by": "b"}), "schema_mismatch").message


@pytest.mark.parametrize("name", SPECIMENS)
def test_every_format(lab, data, name):
    specimen = SPECIMENS[name]
    for split in ("train", "test"):
        write(data / split / name, specimen.content)
    run = lab.check("scan", format=specimen.format, duplicates={})
    assert only(run, "split_overlap").count == specimen.records
    assert "duplicate_records" not in warnings(run)


def test_json_keys_in_any_order_and_rows_of_arrays(lab, data):
    write(data / "a/train.jsonl", '{"a": 1, "b": [{"x": 1, "y": 2}]}\n{"b": [{"y": 2, "x": 1}], "a": 1}\n{"a": "1"}\n')
    (data / "b").mkdir()
    np.savez(data / "b/train.npz", x=np.array([[1, 2], [1, 2], [2, 1]]), y=np.arange(3))
    assert only(lab.check("scan", path="data/a", duplicates={}), "duplicate_records").count == 1
    assert only(lab.check("scan", path="data/b", duplicates={"by": "x"}), "duplicate_records").count == 1


@pytest.mark.parametrize("most_pairs", [50, 10_000])
def test_sorting_in_parts_agrees_with_counting_in_memory(tmp_path, monkeypatch, most_pairs):
    monkeypatch.setattr(duplicates, "MAX_PAIRS", most_pairs)
    monkeypatch.setattr(duplicates, "_ROWS_AT_ONCE", 64)
    rng, spills = random.Random(6), []
    splits = {
        name: [b"%d" % int(rng.paretovariate(0.3)) for _ in range(size)] for name, size in (("a", 3000), ("b", 700))
    }
    for name, payloads in splits.items():
        blocks = iter([Payloads.of(name, 0, payloads)])
        list(spilled(blocks, Shard((Entry(name),)), str(tmp_path / name), Hashing((), (), True)))
        spills.append(Spill(str(tmp_path / name), name, (name,)))
    result = duplicates.find_repeats(spills, str(tmp_path), lambda _: None)
    within = {(name, name): len(each) - len(set(each)) for name, each in splits.items()}
    assert result.counts == Counter(within | {("a", "b"): sum(each in set(splits["a"]) for each in splits["b"])})
    for key, pairs in result.pairs.items():
        assert (len(set(pairs)) == result.counts[key]) == (not pairs.incomplete) == (most_pairs > 50)
        for each in pairs:
            assert (each.file, each.record) != (each.other_file, each.other_record)
            assert splits[each.other_file].index(splits[each.file][each.record]) == each.other_record
