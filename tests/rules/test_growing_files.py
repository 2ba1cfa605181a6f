"""Files that grow, and whether a failure is people's work or damage."""

import gzip
import os
import random

import pytest
from blake3 import blake3

import auditor
from auditor.core.plan import Entry
from auditor.storage.locations import tree_at
from auditor.storage.stream import Stream
from tests.support.calendar import calendar_of
from tests.support.damage import cut, edit, flip
from tests.support.growing import KINDS, Csv, Gzip, JsonLines
from tests.support.lab import codes, found, only, warnings
from tests.support.stores import delta
from tests.support.writers import framed, picture, records, shards, write


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def test_the_old_bytes_are_digested_however_the_file_is_read(tmp_path):
    rng = random.Random(0)
    content = write(tmp_path / "a", bytes(rng.choices(b"ab \n", k=3 << 20))).read_bytes()
    for size in (0, 1, (1 << 20) - 1, 1 << 20, len(content) - 1, *rng.sample(range(len(content)), 20)):
        stream = Stream(tree_at(str(tmp_path)), Entry("a", len(content)), old_size=size, whole=True)
        for _ in range(rng.randrange(5)):
            stream.seek(rng.choice((0, size, rng.randrange(len(content)))))
            stream.read(rng.choice((1, size, 70_000)))
        assert stream.finish()[0] == blake3(content).hexdigest()
        stream.release()
        is_cut = bool(size) and not set(content[size - 1 : size + 1]) & set(b" \n")
        assert stream.start[:3] == (size, blake3(content[:size]).hexdigest(), is_cut)


@pytest.mark.parametrize("kind", [JsonLines, Gzip, Csv])
def test_what_was_appended_joins_the_baseline_and_is_guarded(lab, data, kind):
    dataset = kind(data / "set")
    lab.register(path="data/set", changes="append")
    lab.audit()
    before = (path := dataset.record_files()[0]).read_bytes()
    dataset.grow()
    for depth in ("stat", "scan", "pipeline"):
        run = lab.audit(depth, changed=True)
        assert (run.status, run.cause, run.findings) == ("passed", None, ())
    assert found(run) == {"train": 80}
    assert lab.gate().go
    path.write_bytes(before)
    assert (codes(run := lab.audit()), run.cause) == (["file_changed", "size_mismatch"], "changed")


def test_an_append_costs_one_read(lab, data):
    path = write(data / "train.tfrecord", framed(records()))
    lab.register(changes="append", settle=0, schedule={"scan": "0 2 * * *"})
    lab.audit()
    append(path, framed(records(3)))
    with calendar_of(lab) as calendar:
        calendar.start_a_daemon()
        calendar.turn_to(2)
        assert calendar.start_a_daemon() == [path.name]
    assert lab.status() == "passed"


def test_a_longer_file_with_other_old_bytes_has_changed(lab, data):
    dataset = JsonLines(data / "set")
    lab.register(path="data/set", changes="append")
    lab.audit()
    dataset.grow()
    dataset.put(0)
    assert (codes(run := lab.audit()), run.cause) == (["file_changed"], "changed")


def test_a_line_that_was_carried_on_gets_a_warning(lab, data):
    path = write(data / "train.txt", b"one line\nanother")
    lab.register(changes="append")
    lab.audit()
    append(path, b"a third\n")
    assert (codes(run := lab.audit()), warnings(run)) == ([], ["oddity"])


@pytest.mark.parametrize("changes", ["append", "forbid"])
@pytest.mark.parametrize(
    ("name", "old", "added", "rest"),
    [
        ("train.csv", b"id,score\n1,0.25\n2,0.75\n", b"3,0.8", b"75\n"),
        ("train.tsv", b"id\tlabel\r\n1\tcat\r\n2\tdog\r\n", b"3\t", b"cat\r\n"),
        ("train.csv", "id,score\n1,0.25\n".encode("utf-16"), "2,0.8".encode("utf-16-le"), "75\n".encode("utf-16-le")),
        ("train.txt", b"one line\nanother line\n", b"a thi", b"rd\n"),
        ("weights.csv", b"id,weight\n1,0.25\n2,0.75\n", b"3,1", b"2\n"),
    ],
)
def test_an_append_that_stops_inside_a_line_is_damage(lab, data, changes, name, old, added, rest):
    path = write(data / name, old)
    if name == "weights.csv":
        shards(data)
    lab.register(changes=changes)
    lab.audit()
    append(path, added)
    assert [(only(run := lab.audit(), "file_truncated").file, run.cause) for _ in range(2)] == [(name, "damaged")] * 2
    append(path, rest)
    assert lab.audit().cause == (None if changes == "append" else "changed")


@pytest.mark.parametrize(
    ("name", "old", "added"),
    [("train.csv", b"id,score\n1,0.25\n2,0.75", b"\n3,0.8"), ("train.jsonl", b'{"a": 1}\n', b'{"a": 2}')],
)
def test_an_append_needs_no_line_break_where_that_shows_nothing(lab, data, name, old, added):
    path = write(data / name, old)
    lab.register(changes="append")
    lab.audit()
    append(path, added)
    assert lab.audit().findings == ()


def test_advice_spares_what_was_added(lab, data):
    path = write(data / "train.jsonl.gz", gzip.compress(b'{"a": 1}\n'))
    lab.register()
    lab.audit()
    size = path.stat().st_size
    append(path, gzip.compress(b'{"a": 2}\n'))
    assert "its old ones are intact. To let files grow" in only(lab.audit(), "file_changed").message
    append(path, gzip.compress(b'{"a": 3}\n')[:-9])
    run = lab.audit()
    assert f"Its first {size} bytes are as in the baseline" in run.findings[0].message
    assert "estore" not in " ".join(each.message for each in run.findings)


@pytest.mark.parametrize("kind", KINDS)
def test_one_accept_settles_growth_since_discover(lab, data, kind):
    dataset = kind(data / "toy")
    lab.registry.write_text(lab.run("discover", data / "toy", REGISTRY="").stdout)
    assert lab.audit().status == "passed"
    dataset.grow()
    run = lab.audit()
    assert run.cause == "changed"
    assert not [each for each in run.findings if "Remove" in each.message or "Restore" in each.message]
    lab.run("accept", "toy", "--reason", "more")
    assert lab.gate().go


@pytest.mark.parametrize(
    ("change", "entry", "cause"),
    [
        (edit, {}, "changed"),
        (os.remove, {}, "changed"),
        (os.remove, {"splits": {"train": {"min_size": 40}}}, "damaged"),
        (lambda path: cut(path, 700), {}, "damaged"),
        (lambda path: flip(path, 99), {"format": "files", "opaque": "*"}, "damaged"),
    ],
)
def test_a_failure_has_only_changed_if_accept_settles_it(lab, data, change, entry, cause):
    paths = [write(data / f"train-{name}.tfrecord", framed(records(10))) for name in "0123"]
    lab.register(**entry)
    assert lab.audit().cause is None
    change(paths[0])
    assert lab.audit().cause == cause
    assert lab.json("show", "toy")["cause"] == lab.json("status")["datasets"][0]["cause"] == cause
    assert lab.sql("SELECT status, cause FROM dataset_status") == [("failed", cause)]
    assert f"{cause} (failed)" in lab.run("status").stdout
    lab.run("accept", "toy", "--reason", "meant", code=int(cause == "damaged"))


def test_damage_comes_before_changes(lab, data):
    first, second = shards(data / "a"), shards(data / "b")
    lab.register_all({"a": "data/a", "b": "data/b"})
    lab.run("audit", "--all", "--depth", "scan")
    edit(first[0])
    write(data / "b/train-extra", framed(records(30)))
    cut(second[3], 700)
    lab.run("audit", "--all", "--depth", "scan", code=1)
    assert [(each["dataset"], each["cause"]) for each in lab.json("status")["datasets"]] == [
        ("b", "damaged"),
        ("a", "changed"),
    ]
    assert lab.json("show", "b")["findings"][0]["code"] == "file_truncated"


def test_an_audit_says_if_a_damaged_file_was_just_written(data):
    cut(path := shards(data)[0], 700)
    assert "written moments ago" in only(auditor.audit(data, depth="scan"), "file_truncated").message
    os.utime(path, (1e9, 1e9))
    assert "written moments ago" not in only(auditor.audit(data, depth="scan"), "file_truncated").message


@pytest.mark.parametrize(
    "write_again", [lambda path: append(path, b'{"a": 2}\n'), lambda path: os.utime(path, (1e9, 1e9))]
)
def test_silent_corruption_stays_damage_after_a_later_write(lab, data, write_again):
    path = write(data / "train.jsonl", b'{"a": 11}\n')
    lab.register(changes="append")
    lab.audit()
    flip(path, 6, 2)
    assert lab.audit().cause == "damaged"
    write_again(path)
    assert [lab.audit().cause for _ in range(2)] == ["damaged"] * 2
    assert lab.json("status")["datasets"][0]["splits"][0]["status"] == "failed"
    assert "--include" in lab.run("accept", "toy", "--reason", "more", code=1).stderr
    path.write_bytes(path.read_bytes().replace(b"31", b"11"))
    assert lab.audit().status == "passed"


def test_compaction_does_not_launder_silent_corruption(lab, data):
    from deltalake import WriterProperties

    plain = {"writer_properties": WriterProperties(compression="UNCOMPRESSED")}
    delta(data, range(3), columns={"word": ["aaaa", "middle", "zzzz"]}, **plain)
    lab.register(changes="append")
    lab.audit()
    (path,) = data.glob("*.parquet")
    flip(path, path.read_bytes().index(b"middle"), 1)
    assert lab.audit().cause == "damaged"
    delta(data, range(3, 4), columns={"word": ["more"]}).optimize.compact()
    assert [lab.audit().cause for _ in range(2)] == ["damaged"] * 2
    lab.run("accept", "toy", "--reason", "corrected in a later version", "--include", path.name)
    assert lab.audit().status == "passed"


def test_much_that_is_added_in_another_encoding_does_not_join(lab, data):
    path = write(data / "train.csv", ("n,word\n" + "1,café\n" * 50).encode())
    lab.register(changes="append")
    lab.audit()
    append(path, "2,café crème\n".encode("cp1252") * 100)
    assert "was utf-8 at the baseline" in only(lab.audit(), "file_changed").message


def test_zeros_may_end_a_gzip_but_not_lie_between_its_members(lab, data):
    path = write(data / "train.jsonl.gz", gzip.compress(b'{"a": 1}\n') + bytes(4096))
    assert lab.check("scan").status == "passed"
    append(path, gzip.compress(b'{"a": 2}\n'))
    assert "4096 zeros" in only(lab.check("scan"), "file_corrupt").message


def test_labels_are_guarded_although_their_name_is_that_of_statistics(lab, data):
    for number in range(6):
        write(data / f"images/{number}.jpg", picture("JPEG"))
    rows = "file,team\n" + "".join(f"images/{number}.jpg,red\n" for number in range(6))
    write(data / "player_stats.csv", rows)
    lab.register(changes="append")
    lab.audit()
    write(data / "player_stats.csv", rows.replace("red", "blue", 1))
    assert only(lab.audit(), "file_changed").file == "player_stats.csv"
