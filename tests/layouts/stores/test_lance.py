import shutil
from datetime import timedelta

import lance
import pyarrow as pa
import pytest

from tests.support.damage import cut, overwrite
from tests.support.lab import codes, files, found, levels, only
from tests.support.stores import lance_table
from tests.support.writers import picture


def test_live_rows_are_counted_and_older_files_are_ignored(lab, data):
    lance_table(data, range(99))
    table = lance_table(data, mode="overwrite")
    table.delete("id % 10 = 0")
    table.add_columns({"twice": "id * 2"})
    run = lab.check(features={"twice": {"type": "int", "min": 2}})
    assert (run.findings, found(run)) == ((), {"train": 27})
    assert (levels(run)["decoded"], levels(run)["digested"]) == (9, 1)


@pytest.mark.parametrize("pattern", ["data/*", "_deletions/*"])
def test_a_lost_file_is_named_even_by_stat(lab, data, pattern):
    lance_table(data).delete("id = 3")
    (path := min(data.glob(pattern))).unlink()
    for depth in ("stat", "pipeline"):
        assert files(lab.check(depth), "file_missing") == [str(path.relative_to(data))]


def test_a_damaged_list_of_deleted_rows_is_named(lab, data):
    lance_table(data).delete("id = 3")
    cut(path := next(data.glob("_deletions/*")), 100)
    assert files(lab.check("scan"), "file_corrupt") == [str(path.relative_to(data))]


def test_pages_are_decoded_afresh_by_each_scan(lab, data):
    lance_table(data, range(3000), columns={"text": [f"row {at}" for at in range(3000)]}, max_rows_per_file=3000)
    assert lab.check("scan").findings == ()
    overwrite(path := next(data.glob("data/*")), 0, b"\xff" * (path.stat().st_size // 2))
    assert files(lab.check("scan"), "file_corrupt") == [f"data/{path.name}"]


def test_a_damaged_or_lost_manifest_does_not_fall_back_on_an_older_one(lab, data):
    lance_table(data)
    lance_table(data, mode="append")
    cut(newest := min(data.glob("_versions/*.manifest")), -9)
    assert files(lab.check("stat"), "metadata_invalid") == [f"_versions/{newest.name}"]
    newest.unlink()
    assert codes(lab.check("stat")) == ["file_missing"]
    shutil.rmtree(data / "_versions")
    assert codes(lab.check("stat")) == ["file_missing"]


def test_embedded_images_are_decoded(lab, data):
    lance_table(data, range(4), columns={"image": [picture(), picture(), picture()[:-40], picture()]})
    assert only(lab.check(), "record_undecodable").record == 2


def test_under_append_upkeep_is_no_loss_and_a_deletion_is(lab, data):
    lance_table(data)
    lab.register(changes="append")
    lab.audit()
    for upkeep in (
        lambda table: table.create_scalar_index("id", "BTREE"),
        lambda table: table.optimize.compact_files(),
        lambda table: table.cleanup_old_versions(timedelta(0), delete_unverified=True),
    ):
        upkeep(lance_table(data, mode="append"))
        assert [lab.audit(depth).findings for depth in ("stat", "scan")] == [()] * 2
    lance.dataset(data).delete("id = 1")
    lance_table(data, mode="append")
    assert "(Delete)" in only(lab.audit(), "file_changed").message


def test_each_table_is_a_split(lab, data):
    lance_table(data / "data/train.lance")
    lance_table(data / "data/test.lance", range(4))
    assert found(lab.check("scan")) == {"train": 30, "test": 4}


def test_an_index_may_be_neither_lost_nor_cut(lab, data):
    lance_table(data).create_scalar_index("id", "BTREE")
    assert lab.check("scan").findings == ()
    cut(min(data.glob("_indices/*/*")), 50)
    assert codes(lab.check("stat")) == ["file_truncated"]
    shutil.rmtree(data / "_indices")
    assert codes(lab.check("stat")) == ["file_missing"]


def test_a_shallow_clone_is_not_called_damaged(lab, data):
    lance_table(lab.folder / "source").shallow_clone(str(data / "clone"), 1)
    assert codes(lab.check("stat")) == ["ambiguous"]


def test_under_append_a_merge_may_insert_but_a_table_may_not_be_made_anew(lab, data):
    table = lance_table(data)
    lab.register(changes="append")
    lab.audit()
    table.merge_insert("id").when_not_matched_insert_all().execute(pa.table({"id": [5, 99]}))
    assert lab.audit().findings == ()
    shutil.rmtree(data)
    for mode in ("create", "append", "append"):
        lance_table(data, range(100, 130), mode)
    assert "another history" in only(lab.audit(), "file_changed").message


def test_a_run_of_one_split_leaves_the_other_table_alone(lab, data):
    lance_table(data / "train.lance")
    table = lance_table(data / "val.lance", range(50, 55))
    lab.register()
    lab.audit()
    table.delete("id = 50")
    assert lab.json("audit", "toy", "--split", "train", "--depth", "scan")["status"] == "passed"
