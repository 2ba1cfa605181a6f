"""Parquet, Arrow and ArrayRecord."""

import base64
import datetime
import decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow.parquet import encryption

from auditor.core.plan import Shard
from auditor.core.read_options import ReadOptions
from auditor.layouts.installed import FORMATS
from auditor.storage.local import LocalFile
from auditor.storage.locations import tree_at
from tests.readers.specimens import PAYLOADS, TABLE, array_record, arrow
from tests.support.damage import cut, flip
from tests.support.lab import codes, files, found, only, warnings
from tests.support.writers import picture, write


def parquet_shards(data, **options):
    paths = [data / f"train-{index:05d}-of-00003.parquet" for index in range(3)]
    for index, path in enumerate(paths):
        pq.write_table(
            pa.table({"id": range(index * 1000, index * 1000 + 1000)}), path, 250, compression="none", **options
        )
    return paths


def test_parquet_without_its_footer(lab, data):
    cut((paths := parquet_shards(data))[1], 3000)
    run = lab.check("scan")
    assert files(run, "file_truncated") == [paths[1].name]
    assert found(run) == {"train": 2000}
    assert run.splits[0].complete is False


def test_a_broken_page_checksum_costs_one_row_group(lab, data):
    flip((paths := parquet_shards(data, write_page_checksum=True))[2], 1000)
    run = lab.check()
    assert only(run, "file_corrupt").file == paths[2].name
    assert found(run) == {"train": 2750}


def _written(name, table, **options):
    out = pa.BufferOutputStream()
    if name.endswith(".parquet"):
        pq.write_table(table, out, compression="none", **options)
        return out.getvalue().to_pybytes()
    return arrow(pa.ipc.new_file, table)


@pytest.mark.parametrize("name", ["train.parquet", "train.arrow"])
@pytest.mark.parametrize("ids", [[range(100)] * 3, [range(100), range(100, 200)], [range(300_000), range(0)]])
def test_files_that_were_joined_fail_although_the_last_footer_fits_the_first(lab, data, name, ids):
    parts = [_written(name, pa.table({"id": pa.array(each, pa.int64())})) for each in ids]
    write(data / name, b"".join(parts))
    assert len(parts[0]) in [each.offset for each in lab.check("scan").findings if each.code == "file_corrupt"]


def test_values_in_a_footer_are_not_taken_for_a_joint(lab, data):
    write(data / "train.parquet", _written("train.parquet", pa.table({"text": ["PAR1PAR1"]}), write_page_index=True))
    assert lab.check("scan").status == "passed"


def test_a_page_header_that_loses_rows_silently(lab, data):
    path = data / "train.parquet"
    pq.write_table(pa.table({"id": range(1000)}), path, use_dictionary=False, compression="none")
    flip(path, 5, 0x02)  # the data page becomes an index page, which readers skip
    assert codes(lab.check("scan")) == ["shard_size_mismatch"]


def test_the_odd_schema_out_is_named_and_between_splits_it_only_warns(lab, data):
    paths = parquet_shards(data)
    pq.write_table(pa.table({"id": [1.5]}), data / "test.parquet")
    between = lab.check("scan")
    assert between.status == "passed"
    assert warnings(between) == ["schema_mismatch"]
    pq.write_table(pa.table({"id": [1], "extra": [2]}), paths[0])
    fault = next(each for each in lab.check("scan").findings if each.severity == "error")
    assert fault.code == "schema_mismatch"
    assert fault.file == paths[0].name
    assert "extra" in fault.message


def test_a_partitions_folder_is_a_column(lab, data):
    for year in (2020, 2021):
        (data / f"year={year}").mkdir()
        pq.write_table(TABLE, data / f"year={year}/part.parquet")
    run = lab.check(features={"year": {"type": "int", "max": 2021}})
    assert run.findings == ()
    assert run.splits[0].profile["year"]["mean"] == 2020.5


def test_columns_that_tensorflow_cannot_hold(lab, data):
    columns = {
        "far": pa.array([1 << 60, None], pa.timestamp("ms")),
        "money": [decimal.Decimal("1.5"), None],
        "day": [datetime.date(2020, 1, 1)] * 2,
        "map": pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())),
        "nested": [[{"a": [1, None]}], None],
        "huge": pa.array([(1 << 64) - 1, 0], pa.uint64()),
        "kind": pa.array(["a", "b"]).dictionary_encode(),
        "nothing": [None, None],
    }
    pq.write_table(pa.table(columns), data / "train.parquet")
    run = lab.check(duplicates={})
    assert run.findings == ()
    assert found(run) == {"train": 2}


@pytest.mark.parametrize(
    ("column", "declared", "code", "record"),
    [
        ([1, 2, 30], {"type": "int", "max": 9}, "value_out_of_range", 2),
        ([1, None, 3], {"type": "int"}, "schema_mismatch", 1),
        ([[1.0, 2.0], [3.0], [4.0, 5.0]], {"type": "float", "shape": [2]}, "schema_mismatch", 1),
        (
            [[[1], [2, 3]], None, [[4, 99]]],
            {"type": "int", "shape": [None, None], "max": 9, "optional": True},
            "value_out_of_range",
            2,
        ),
        (["a"], {"type": "int"}, "schema_mismatch", 0),
        (
            [{"bytes": picture(), "path": None}, {"bytes": picture()[:99], "path": "b"}],
            {"type": "image"},
            "record_undecodable",
            1,
        ),
    ],
)
def test_declared_features_are_checked_in_columns(lab, data, column, declared, code, record):
    pq.write_table(pa.table({"v": column}), data / "train.parquet")
    assert [(each.code, each.record) for each in lab.check(features={"v": declared}).findings] == [(code, record)]


def test_an_arrow_stream_without_its_end_marker_is_cut_unless_the_count_is_confirmed(lab, data):
    write(data / "train.arrow", arrow(pa.ipc.new_stream)[:-8])
    assert codes(lab.check("scan")) == ["file_truncated"]
    confirmed = lab.check("scan", splits={"train": 12})
    assert confirmed.status == "passed"
    assert warnings(confirmed) == ["oddity"]


@pytest.mark.parametrize("options", [{"use_legacy_format": True}, {"compression": "zstd"}])
def test_old_and_compressed_arrow_streams(lab, data, options):
    write(data / "train.arrow", arrow(pa.ipc.new_stream, TABLE, options=pa.ipc.IpcWriteOptions(**options)))
    run = lab.check()
    assert run.findings == ()
    assert found(run) == {"train": 12}


def test_an_array_record_file_cut_at_a_block_does_not_count_as_empty(lab, data):
    write(data / "train.array_record", array_record(PAYLOADS)[:65536])
    assert set(codes(lab.check("scan"))) & {"file_truncated", "file_corrupt"}


def test_a_flipped_bit_in_an_array_record_file_costs_one_record(lab, data):
    flip(write(data / "train.array_record", array_record(PAYLOADS, "group_size:1,uncompressed")), 2000)
    run = lab.check()
    assert codes(run) == ["file_corrupt"]
    assert found(run) == {"train": 11}


@pytest.mark.parametrize(
    ("columns", "odd"),
    [
        ([pa.array(["a"]), pa.array(["b"], pa.large_string()), pa.array([None])], []),
        ([pa.array(["a"], pa.dictionary(width, pa.string())) for width in (pa.int8(), pa.int32())], []),
        ([pa.array([None]), pa.array([None] * 2), pa.array([[]]), pa.array([[{"x": 1}]])], []),
        ([pa.array([{"x": None, "y": 1}]), pa.array([{"y": None, "x": "a"}])], []),
        ([pa.array([[1]]), pa.array([[2]], pa.large_list(pa.int64()))], []),
        ([pa.array([None]), pa.array([None] * 2), pa.array([1]), pa.array(["a"])], ["3.parquet"]),
        ([pa.array([[1]]), pa.array([[2]]), pa.array([3])], ["2.parquet"]),
    ],
)
def test_schemas_differ_only_where_loaders_cannot_join_them(lab, data, columns, odd):
    for index, column in enumerate(columns):
        pq.write_table(pa.table({"v": column}), data / f"{index}.parquet")
    assert files(lab.check("scan"), "schema_mismatch") == odd


def test_partition_values_take_the_declared_type(lab, data):
    for folder in ("n=-1/code=01/w=0.5", "n=07/code=a%2Fb/w=2", "n=__HIVE_DEFAULT_PARTITION__/code=7/w=1e1"):
        (data / folder).mkdir(parents=True)
        pq.write_table(TABLE, data / folder / "part.parquet")
    code = {"type": "string", "values": ["01", "a/b", "7"]}
    run = lab.check(features={"n": {"type": "int", "optional": True}, "code": code, "w": "float"})
    assert run.findings == ()
    assert [run.splits[0].profile[name]["max"] for name in ("n", "w")] == [7, 10]


def test_the_index_that_pandas_writes_into_filtered_shards_is_no_column(lab, data):
    pq.write_table(pa.table({"id": range(40)}), data / "train-0.parquet")
    pq.write_table(pa.table({"id": [40, 41], "__index_level_0__": [7, 9]}), data / "train-1.parquet")
    assert lab.check().findings == ()
    pq.write_table(pa.table({"id": [40], "__index_level_0__": [0]}), data / "test.parquet")
    assert codes(lab.check("scan", duplicates={"max_overlap": 0})) == ["split_overlap"]


@pytest.mark.parametrize("entry", [{}, {"duplicates": {}}, {"duplicates": {"near": True}}], ids=str)
def test_categories_as_polars_writes_them(lab, data, entry):
    kinds = pa.DictionaryArray.from_arrays(pa.array([0, 1, None], pa.uint32()), pa.array(["a", "b"], pa.string_view()))
    columns = {
        "label": kinds,
        "tags": pa.LargeListArray.from_arrays([0, 1, 2, 2], kinds),
        "text": pa.array(["longer than a view holds", None, "b"], pa.string_view()),
        "meta": pa.StructArray.from_arrays([kinds], ["kind"]),
    }
    write(data / "train.arrow", arrow(pa.ipc.new_file, pa.table(columns)))
    run = lab.check(**entry)
    assert (run.findings, found(run)) == ((), {"train": 3})
    assert run.splits[0].profile["label"]["classes"] == {"a": 1, "b": 1}


def test_encrypted_columns_under_a_plain_footer_are_named(lab, data):
    class Keys(encryption.KmsClient):
        def wrap_key(self, key, name):
            return base64.b64encode(key)

    wanted = encryption.EncryptionConfiguration("footer", column_keys={"key": ["secret"]}, plaintext_footer=True)
    factory = encryption.CryptoFactory(lambda _: Keys())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), wanted)
    pq.write_table(pa.table({"id": [1], "secret": ["x"]}), data / "train.parquet", encryption_properties=properties)
    for depth in ("scan", "pipeline"):
        (fault,) = lab.check(depth).findings
        assert (fault.code, "has encrypted columns" in fault.message) == ("unreadable", True)


def test_a_column_of_empty_lists_fits_any_list(lab, data):
    pq.write_table(pa.table({"ids": [[], []]}), data / "train.parquet")
    assert lab.check(features={"ids": {"type": "int", "shape": [None]}}).findings == ()


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("rows", [50, 100_000])
def test_row_groups_are_read_once_and_a_damaged_one_costs_no_other(data, monkeypatch, threads, rows):
    table = pa.table({"x": np.arange(6 * rows), "word": [f"w{at % 9}" for at in range(6 * rows)]})
    pq.write_table(table, data / "a", row_group_size=rows, write_page_checksum=True, compression="none")
    read_at, sizes, tree = LocalFile.read_at, [], tree_at(str(data))
    monkeypatch.setattr(LocalFile, "read_at", lambda *given: sizes.append(read_at(*given)) or sizes[-1])

    def read():
        shard, options = Shard((tree.stat("a"),), reader="parquet"), ReadOptions(records=True, threads=threads)
        reading = FORMATS.reading(tree, shard, options)
        firsts = [(block.first, block.columns["x"][0].as_py()) for block in FORMATS.read(reading)]
        return firsts, [each.record for each in reading.findings()]

    assert read() == ([(at * rows, at * rows) for at in range(6)], [])
    assert sum(sizes) < max(1.1 * (data / "a").stat().st_size, 50_000)
    flip(data / "a", pq.read_metadata(data / "a").row_group(2).column(0).dictionary_page_offset + 99)
    assert read() == ([(at * rows, at * rows) for at in (0, 1, 3, 4, 5)], [2 * rows])


def test_a_bad_value_in_one_of_many_small_row_groups_has_its_own_record(lab, data):
    pq.write_table(pa.table({"x": [9 if at == 777 else 1 for at in range(1000)]}), data / "train.parquet", 10)
    run = lab.check(features={"x": {"type": "int", "max": 5}})
    assert (only(run, "value_out_of_range").record, found(run)) == (777, {"train": 1000})
