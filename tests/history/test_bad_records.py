"""Every bad record is kept, and counted once."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from auditor.core import places
from auditor.core.summary import headline
from auditor.history import bad_records
from auditor.run import jobs
from tests.support.client import auditor_gate
from tests.support.damage import cut, flip
from tests.support.writers import example, framed, picture, shards, tar, write

BAD = sorted(random.Random(0).sample(range(3000), 100))
LABELS = [9 if number in BAD else number % 3 for number in range(3000)]
DECLARED = {"label": {"type": "int", "max": 2}}


def listed(lab, code=0, which="toy"):
    return [json.loads(line) for line in lab.run("show", which, "--records", code=code).stdout.splitlines()]


def numbers(lab, **options):
    return [each["record"] for each in listed(lab, **options)]


def lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def broken_lines(data):
    write(data / "train.jsonl", "".join('{"label": \n' if each > 2 else f'{{"label": {each}}}\n' for each in LABELS))


def short_rows(data):
    write(data / "train.csv", "n,label\n" + "".join("1\n" if each > 2 else f"1,{each}\n" for each in LABELS))


def examples(data):
    write(data / "train.tfrecord", framed([example(label=each) for each in LABELS]))


def parquet(data):
    pq.write_table(pa.table({"label": LABELS}), data / "train.parquet", row_group_size=700)


def conversations(data):
    turns = [{"role": "user", "content": "Well?"}, {"role": "assistant", "content": "Yes."}]
    write(data / "train.jsonl", lines({"label": 0, "messages": turns * (each < 3)} for each in LABELS))


@pytest.mark.parametrize("make", [broken_lines, short_rows, examples, parquet, conversations])
def test_all_are_listed_and_counted(lab, data, make):
    make(data)
    lab.register(features=DECLARED)
    run = lab.audit("pipeline")
    assert run.bad_records == lab.json("show", "toy")["bad_records"] == 100
    assert headline(run, run.status).endswith("; 100 bad records in all")
    assert "places" not in json.dumps(lab.json("show", "toy"))
    assert numbers(lab) == numbers(lab, which=run.id) == BAD
    assert {(each["split"], each["file"], each["key"]) for each in listed(lab)} == {
        ("train", next(data.iterdir()).name, None)
    }


def test_a_record_with_two_faults_is_one(lab, data):
    write(data / "train.jsonl", lines({"label": each, "other": each} for each in LABELS))
    lab.register(features=DECLARED | {"other": DECLARED["label"]})
    assert lab.audit("pipeline").bad_records == 100
    assert numbers(lab) == BAD


def test_waived_ones_outlast_a_scan_and_a_cached_run_but_not_a_rewrite(any_lab):
    lab = any_lab
    parquet(lab.data)
    lab.register(features=DECLARED, changes="allow", waive={"code": "value_out_of_range", "reason": "known"})
    for depth in ("pipeline", "pipeline", "scan", "stat"):
        assert (lab.audit(depth, changed=True).status, numbers(lab)) == ("passed", BAD)
    url = lab.serve("--no-audits").url
    assert auditor_gate.bad_records("toy", server=url) == listed(lab)
    pq.write_table(pa.table({"label": LABELS[1:]}), lab.data / "train.parquet")
    for depth in ("stat", "scan"):
        lab.audit(depth)
        assert listed(lab, code=3) == []
    with pytest.raises(RuntimeError, match="has changed since"):
        auditor_gate.bad_records("toy", server=url)
    lab.audit("pipeline")
    assert numbers(lab) == [each - 1 for each in BAD]


def test_warnings_count_once_they_fail(lab, data):
    values = [float("nan") if each > 2 else number / 7 for number, each in enumerate(LABELS)]
    pq.write_table(pa.table({"x": values}), data / "train.parquet")
    for fail_on, expected in (([], []), (["value_unusual"], BAD)):
        lab.register(fail_on=fail_on)
        lab.audit("pipeline", changed=True)
        assert numbers(lab) == expected


def test_files_and_samples_go_by_their_names(lab, data):
    image = picture("JPEG")
    contents = {f"{number:03d}": image[: -50 if number % 2 else None] for number in range(600)}
    bad = list(contents)[1::2]
    for name, content in contents.items():
        write(data / f"loose/train/cat/{name}.jpg", content)
    members = [pair for name, each in contents.items() for pair in ((f"{name}.jpg", each), (f"{name}.cls", b"1"))]
    write(data / "packed/train-0.tar", tar(members))
    lab.register_all({"loose": "data/loose", "packed": "data/packed"})
    assert [lab.audit("pipeline", name).bad_records for name in ("loose", "packed")] == [300, 300]
    assert [each["file"] for each in listed(lab, which="loose")] == [f"train/cat/{name}.jpg" for name in bad]
    assert [(each["record"], each["key"]) for each in listed(lab, which="packed")] == [
        (int(each), each) for each in bad
    ]


def test_labels_name_their_images(lab, data):
    images = [{"id": at, "file_name": f"{at}.jpg", "width": 12, "height": 12} for at in range(60)]
    boxes = [{"id": at + 1, "image_id": at, "category_id": 1 + at % 2, "bbox": [1, 1, 5, 5]} for at in range(60)]
    images[0]["width"] = 13
    for each in images:
        write(data / "train" / each["file_name"], picture("JPEG", (12, 12)))
    labels = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "cat"}]}
    write(data / "annotations/instances_train.json", json.dumps(labels))
    lab.register()
    assert lab.audit().bad_records == 31
    assert {each["key"].rpartition("/")[2] for each in listed(lab)} == {f"{at}.jpg" for at in (0, *range(1, 60, 2))}


def test_a_file_that_cannot_be_read_to_its_end_is_listed_whole(lab, data):
    paths = shards(data)
    lab.register()
    lab.audit()
    assert listed(lab) == []
    flip(paths[0], 2)
    cut(paths[1], -5)
    lab.audit()
    assert [each["file"] for each in listed(lab) if each["record"] is None] == [paths[0].name, paths[1].name]
    assert {each["file"] for each in listed(lab)} == {paths[0].name, paths[1].name}


def test_a_list_that_may_lack_records_says_so(lab, data, monkeypatch):
    broken_lines(data)
    lab.register()
    lab.audit("stat")
    assert "No run has read all" in lab.run("show", "toy", "--records", code=3).stderr
    lab.audit()
    monkeypatch.setattr(bad_records, "MAX_BAD_RECORDS", 99)
    assert numbers(lab, code=3) == BAD[:99]
    data.rename(lab.folder / "gone")
    monkeypatch.undo()
    lab.audit()
    assert numbers(lab, code=3) == BAD


def test_shards_past_the_limit_keep_their_counts_but_not_their_places(lab, data, monkeypatch):
    for number in range(3):
        write(data / f"train-{number}.jsonl", lines({"label": each, "shard": number} for each in LABELS))
    lab.register(features=DECLARED)
    monkeypatch.setattr(jobs, "MAX_BAD_RECORDS", 10)
    assert lab.audit("pipeline").bad_records == 300
    assert 100 <= len(listed(lab, code=3)) < 200


def test_places_past_the_limit_are_not_kept(monkeypatch):
    monkeypatch.setattr(places, "MAX_BAD_RECORDS", 2)
    log = places.PlaceLog()
    log.add(places.Places.of("a", number) for number in (1, 3, 5, 7))
    assert log.places() == (places.Places("a", "1,3"), places.ELSEWHERE)
