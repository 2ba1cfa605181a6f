import base64
import json
import random
import struct
import uuid
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, QueryBuilder
from pyroaring import BitMap64

import auditor
from tests.support.damage import cut, flip
from tests.support.lab import codes, files, found, levels, only
from tests.support.needs import without_privileges
from tests.support.stores import delta, live_files, parquet
from tests.support.writers import write

TO_Z85 = str.maketrans(
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~",
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#",
)
VECTORS = {"delta.enableDeletionVectors": "true"}


def commit(folder, version):
    return folder / f"_delta_log/{version:020d}.json"


def own_ids(folder):
    batches = QueryBuilder().register("t", DeltaTable(str(folder))).execute("select id from t").read_all()
    return sorted(pa.table(batches)["id"].to_pylist())


def our_ids(folder):
    return sorted(each for batch in auditor.open_split(folder, "train").pipeline for each in batch["id"].numpy())


def vacuum(table):
    table.vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False)


def delete_by_vector(folder, rows, *, inline=False):
    """As Spark does, from a table of one commit and one file. The library reads vectors, but writes none."""
    (added,) = (each["add"] for each in map(json.loads, commit(folder, 0).read_text().splitlines()) if "add" in each)
    data, name = struct.pack("<I", 1681511377) + BitMap64(rows).serialize(), uuid.UUID(int=7)
    text = base64.b85encode(data if inline else name.bytes, pad=True).decode().translate(TO_Z85)
    vector = {"storageType": "i" if inline else "u", "pathOrInlineDv": text, "sizeInBytes": len(data)}
    vector |= {"cardinality": len(rows)} | ({} if inline else {"offset": 1})
    removed = {"path": added["path"], "dataChange": True, "deletionTimestamp": 1}
    write(
        commit(folder, 1),
        f"{json.dumps({'remove': removed})}\n{json.dumps({'add': added | {'deletionVector': vector}})}\n",
    )
    framed = struct.pack(">BI", 1, len(data)) + data + struct.pack(">I", zlib.crc32(data))
    return None if inline else write(folder / f"deletion_vector_{name}.bin", framed)


@pytest.mark.parametrize("seed", range(3))
def test_after_any_history_the_count_is_the_librarys(lab, data, seed):
    rng = random.Random(seed)
    for step in range(12):
        ids, parts = range(step * 10, step * 10 + 6), {"part": [rng.choice(["a b/c%", "x", None]) for _ in range(6)]}
        table = delta(data, ids, rng.choice(["append"] * 4 + ["overwrite"]), parts, partition_by=["part"])
        change = rng.choice(
            [table.create_checkpoint, table.optimize.compact, lambda: DeltaTable(str(data)).delete("id % 3 = 0")]
        )
        change()
        if rng.random() < 0.3:
            vacuum(DeltaTable(str(data)))
        run = lab.check("scan")
        assert (run.findings, found(run)) == ((), {"train": len(own_ids(data))}), step


@pytest.mark.parametrize("inline", [False, True])
def test_rows_that_a_vector_hides_are_neither_counted_nor_checked(lab, data, inline):
    delta(data, range(40_000), configuration=VECTORS)
    delete_by_vector(data, [0, 5, 39_999], inline=inline)
    run = lab.check(features={"id": {"type": "int", "min": 1, "max": 39_998}})
    assert (run.findings, found(run)) == ((), {"train": 39_997})
    assert our_ids(data) == own_ids(data)


@pytest.mark.parametrize(
    ("harm", "code"),
    [
        (lambda path: flip(path, 30), "file_corrupt"),
        (lambda path: cut(path, 20), "file_truncated"),
        (lambda path: path.unlink(), "file_missing"),
    ],
)
def test_a_damaged_vector_is_named(lab, data, harm, code):
    delta(data, configuration=VECTORS)
    harm(path := delete_by_vector(data, [1]))
    assert files(lab.check("scan"), code) == [path.name]


def test_a_vector_alone_is_a_change_to_the_baseline_and_the_gate(lab, data):
    delta(data, configuration=VECTORS)
    lab.register()
    lab.audit()
    delete_by_vector(data, [1], inline=True)
    assert not lab.gate(depth="scan").go
    assert "lost or changed rows in version 1" in only(lab.audit(), "file_changed").message


def test_a_live_file_that_is_lost_or_cut_fails_even_stat_and_an_old_one_does_not(lab, data):
    (old,) = live_files(delta(data))
    (live,) = live_files(delta(data, range(7), "overwrite"))
    cut(old, 10)
    assert levels(lab.check()) == {"decoded": 1, "parsed": 2, "ignored": 1}
    cut(live, -1)
    assert files(lab.check("stat"), "file_truncated") == [live.name]
    live.unlink()
    assert files(lab.check("stat"), "file_missing") == [live.name]


@pytest.mark.parametrize(
    ("harm", "code"),
    [
        (lambda path: path.unlink(), "file_missing"),
        (lambda path: cut(path, 0), "metadata_invalid"),
        (lambda path: cut(path, -30), "metadata_invalid"),
        (lambda path: cut(path, path.read_bytes().index(b"\n") + 1), "metadata_invalid"),
    ],
)
def test_a_damaged_commit_is_named(lab, data, harm, code):
    for _ in range(3):
        delta(data)
    harm(commit(data, 1))
    run = lab.check("stat")
    assert (run.status, files(run, code)) == ("failed", [f"_delta_log/{1:020d}.json"])


def test_commits_before_a_checkpoint_may_go_but_the_checkpoint_may_not(lab, data):
    delta(data)
    delta(data).create_checkpoint()
    delta(data)
    commit(data, 0).unlink()
    assert found(lab.check("scan")) == {"train": 15}
    cut(checkpoint := next(data.glob("_delta_log/*.checkpoint.parquet")), 500)
    assert codes(lab.check("stat")) == ["metadata_invalid"]
    checkpoint.unlink()
    assert codes(lab.check("stat")) == ["file_missing"]


def test_the_log_decides_the_schema_and_gives_the_partitions(lab, data):
    delta(data, columns={"year": [2025] * 5}, partition_by=["year"])
    delta(data, columns={"year": [2026] * 5, "score": [0.5] * 5}, schema_mode="merge")
    declared = {"year": {"type": "int", "min": 2025}, "score": {"type": "float", "optional": True}}
    assert lab.check(features=declared).findings == ()
    assert codes(lab.check(features={"year": {"type": "int", "max": 2025}})) == ["value_out_of_range"]


def test_columns_have_the_names_that_the_log_maps_them_to(lab, data):
    (path,) = live_files(delta(data))
    text = (
        commit(data, 0).read_text().replace('"configuration":{}', '"configuration":{"delta.columnMapping.mode":"name"}')
    )
    mapped = r"\"metadata\":{\"delta.columnMapping.physicalName\":\"id\"}"
    write(commit(data, 0), text.replace(r"\"name\":\"id\"", r"\"name\":\"key\"").replace(r"\"metadata\":{}", mapped))
    assert list(lab.check().splits[0].element_spec) == ["key"]
    write(commit(data, 0), text.replace(r"\"long\"", r"\"string\"").replace(r"\"metadata\":{}", mapped))
    assert files(lab.check("scan"), "schema_mismatch") == [path.name]


def test_under_id_mapping_a_file_may_call_its_columns_anything(lab, data):
    def stored(name, kind, number):
        return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})

    def logged(name, kind, number):
        mapping = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": f"col-{number}"}
        return {"name": name, "type": kind, "nullable": False, "metadata": mapping}

    schema = pa.schema([stored("col-2", pa.int64(), 1), stored("b", pa.struct([stored("c", pa.string(), 3)]), 2)])
    pq.write_table(pa.table([[7, 8], [{"c": "x"}, {"c": "y"}]], schema=schema), path := data / "part.parquet")
    fields = [logged("key", "long", 1), logged("meta", {"type": "struct", "fields": [logged("label", "string", 3)]}, 2)]
    described = json.dumps({"type": "struct", "fields": fields})
    actions = [
        {"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}},
        {"metaData": {"id": "a", "schemaString": described, "configuration": {"delta.columnMapping.mode": "id"}}},
        {"add": {"path": path.name, "size": path.stat().st_size}},
    ]
    write(commit(data, 0), "\n".join(map(json.dumps, actions)))
    run = lab.check(features={"key": {"type": "int", "min": 7}, "meta/label": {"type": "string", "values": ["x", "y"]}})
    assert (run.findings, found(run)) == ((), {"train": 2})


def test_under_append_upkeep_is_no_loss_at_any_depth(lab, data):
    delta(data)
    lab.register(changes="append")
    lab.audit()
    for upkeep in (lambda table: table.optimize.compact(), vacuum, lambda table: table.create_checkpoint()):
        upkeep(delta(data))
        assert [lab.audit(depth).findings for depth in ("stat", "scan", "stat")] == [()] * 3
    for version in range(DeltaTable(str(data)).version()):
        commit(data, version).unlink()
    run = lab.audit()
    assert (run.findings, found(run)) == ((), {"train": 20})
    assert lab.gate(depth="scan").go


@pytest.mark.parametrize("hidden", [False, True])
def test_under_append_an_overwrite_with_more_rows_is_a_loss_until_it_is_accepted(lab, data, hidden):
    delta(data)
    lab.register(changes="append")
    lab.audit()
    delta(data, range(100, 120), "overwrite")
    if hidden:
        delta(data).create_checkpoint()
    for depth in ("stat", "scan"):
        assert "version 1 (WRITE)" in only(lab.audit(depth), "file_changed").message
    lab.run("accept", "toy", "--reason", "rebuilt")
    assert lab.audit().findings == ()


def test_rows_that_went_where_the_log_no_longer_reaches_are_missed(lab, data):
    table = delta(data)
    lab.register(changes="append")
    lab.audit()
    table.delete("id = 1")
    DeltaTable(str(data)).create_checkpoint()
    commit(data, 1).unlink()
    assert "has 4 rows in version 1, and had 5" in only(lab.audit(), "file_changed").message


def test_a_lost_last_commit_shows_against_the_baseline(lab, data):
    delta(data, range(20))
    delta(data, mode="overwrite")
    lab.register(changes="append")
    lab.audit()
    commit(data, 1).unlink()
    assert f"_delta_log/{1:020d}.json" in files(lab.audit(), "file_missing")


def test_without_append_a_new_file_is_a_change_and_a_vacuum_is_none(lab, data):
    delta(data)
    table = delta(data, mode="overwrite")
    lab.register()
    lab.audit()
    vacuum(table)
    assert lab.audit().findings == ()
    delta(data)
    assert "file_unexpected" in codes(lab.audit())


def test_tables_are_splits_by_their_names_and_otherwise_ambiguous(lab, data):
    delta(data / "train")
    delta(data / "test", range(3))
    assert found(lab.check("scan")) == {"train": 5, "test": 3}
    (data / "train").rename(data / "users")
    (data / "test").rename(data / "orders")
    assert "orders, users" in only(lab.check("scan"), "ambiguous").message
    assert found(lab.check("scan", splits={"train": {"files": "users"}})) == {"train": 5}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"minReaderVersion":1', '"minReaderVersion":3,"readerFeatures":["timeMachine"]'),
        ('"path":"', '"path":"s3://other/'),
    ],
)
def test_a_table_that_cannot_be_read_here_is_not_called_damaged(lab, data, old, new):
    delta(data)
    write(commit(data, 0), commit(data, 0).read_text().replace(old, new))
    run = lab.check()
    assert (run.status, codes(run)) == ("inconclusive", ["ambiguous"])


@pytest.mark.parametrize(
    ("mark", "kind"), [("metadata/00001-a.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")]
)
def test_other_tables_with_a_log_are_not_miscounted(lab, data, mark, kind):
    write(data / "events/data/a.parquet", parquet(range(5)))
    write(data / "events" / mark, "{}")
    for path in ("data", "data/events"):
        assert kind in only(lab.check("scan", path=path), "ambiguous").message
    run = lab.check("scan", format="parquet")
    assert (run.status, found(run)) == ("passed", {"train": 5})
    assert "The log was not asked" in only(run, "oddity").message


def test_a_table_that_passed_as_parquet_is_counted_by_its_log(lab, data):
    delta(data)
    delta(data, range(7), "overwrite")
    (data / "_delta_log").rename(lab.folder / "log")
    lab.register()
    lab.audit()
    (lab.folder / "log").rename(data / "_delta_log")
    run = lab.audit()
    assert (codes(run), run.format, found(run)) == ([], "delta", {"train": 7})


@pytest.mark.parametrize("keeps_first_commit", [False, True])
def test_under_append_a_history_that_was_written_anew_is_a_loss(lab, data, keeps_first_commit):
    delta(data)
    delta(data)
    lab.register(changes="append")
    lab.audit()
    for version in range(keeps_first_commit, 2):
        commit(data, version).unlink()
    for _ in range(3):
        delta(data, range(100, 110))
    assert "another history" in lab.audit().findings[0].message


def test_a_checkpoint_that_is_named_may_not_be_gone(lab, data):
    delta(data).create_checkpoint()
    (path := next(data.glob("_delta_log/*.parquet"))).unlink()
    assert files(lab.check("stat"), "file_missing") == [f"_delta_log/{path.name}"]


def test_each_value_of_a_split_partition_is_a_split(lab, data):
    delta(data, columns={"split": ["train", "train", "test", "holdout", "holdout"]}, partition_by=["split"])
    assert found(lab.check("scan")) == {"train": 2, "test": 1, "holdout": 2}


def test_a_log_that_cannot_be_listed_is_not_called_lost(lab, data):
    delta(data)
    (data / "_delta_log").chmod(0)
    (found,) = lab.json("audit", str(data), "--depth", "scan", code=3, prefix=without_privileges())["runs"][0][
        "findings"
    ]
    (data / "_delta_log").chmod(0o755)
    assert (found["code"], found["file"].partition("/")[0]) == ("unreadable", "_delta_log")
