"""Small files that stand for huge values are read in bounded steps, or refused. The benchmarks have the memory."""

import bz2
import gzip
import json
import zlib

import crc32c
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from auditor.core.plan import Shard
from auditor.core.read_options import ReadOptions
from auditor.layouts.installed import FORMATS
from auditor.readers.records.blocks import MAX_BLOCK_BYTES
from auditor.readers.tables import arrow_batches
from auditor.storage.locations import tree_at
from tests.readers.specimens import arrow
from tests.support import stores
from tests.support.lab import codes, found, only
from tests.support.writers import tar, write


def one_long_value(rows, length=150_000):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), ["x" * length])


def in_lists(column):
    return pa.ListArray.from_arrays(np.arange(len(column) + 1, dtype=np.int32), column)


@pytest.mark.parametrize("nest", [lambda column: column, in_lists], ids=["flat", "in lists"])
@pytest.mark.parametrize("form", ["parquet", "parquet with Arrow's types", "arrow"])
def test_a_long_value_in_a_dictionary_is_copied_for_a_few_rows_at_a_time(data, monkeypatch, form, nest):
    table, held = pa.table({"text": nest(one_long_value(3000))}), []
    if form == "arrow":
        write(data / "a", arrow(pa.ipc.new_stream, table))
    else:
        pq.write_table(table, data / "a", store_schema=form != "parquet")
    blocks = arrow_batches.Batches.blocks
    monkeypatch.setattr(
        arrow_batches.Batches, "blocks", lambda *given: held.append(given[1].batch.nbytes) or blocks(*given)
    )
    tree = tree_at(str(data))
    reading = FORMATS.reading(tree, Shard((tree.stat("a"),), reader=form.split()[0]), ReadOptions(records=True))
    assert max(len(block) for block in FORMATS.read(reading)) * 150_000 <= MAX_BLOCK_BYTES
    assert max(held) < 300e6
    assert reading.records == 3000
    assert reading.findings() == []


def test_a_table_that_grows_without_measure_is_refused(lab, data):
    pq.write_table(pa.table({"text": one_long_value(1_000_000)}), data / "a.parquet", store_schema=False)
    assert "10000 times" in only(lab.check("scan"), "limit_exceeded").message


@pytest.mark.parametrize("item", ["[],", "0,"])
def test_a_line_of_very_many_values_is_refused_and_the_next_is_read(lab, data, item):
    write(data / "a.jsonl.gz", gzip.compress(f"[{item * 11_000_000}0]\n{{}}\n".encode(), 1))
    run = lab.check("scan")
    assert codes(run) == ["limit_exceeded"]
    assert found(run) == {"train": 1}


def test_so_is_a_json_member_and_a_row_of_very_many_fields(lab, data):
    write(data / "tar/a.tar.gz", gzip.compress(tar([("0.json", json.dumps([0] * 11_000_000).encode())]), 1))
    write(data / "csv/a.csv.gz", gzip.compress(b"a,b\n1,2\n" + b"," * 2_000_000, 1))
    assert [codes(lab.check(path=f"data/{name}")) for name in ("tar", "csv")] == [["limit_exceeded"]] * 2


ZEROS = bytes(20 << 20)  # where 40 bytes are due. A library would take it whole, and HDF5's would let it pass
PACKERS = {
    "zlib": zlib.compress,
    "gzip": lambda data: gzip.compress(b"") + gzip.compress(data),
    "bz2": bz2.compress,
    "zstd": zstandard.compress,
    "zstd without a size": zstandard.ZstdCompressor(write_content_size=False).compress,
}


@pytest.mark.parametrize("codec", [*PACKERS, "blosc", "lz4"])
def test_a_chunk_of_zarr_2_is_not_unpacked_past_its_shape(lab, data, codec):
    import numcodecs

    compressor = numcodecs.get_codec({"id": codec.split()[0]})
    stores.zarr_store(data, {"x": np.arange(20, dtype="f4")}, 2, 10, compressors=compressor)
    assert lab.check("scan").findings == ()
    write(data / "x/1", PACKERS.get(codec, compressor.encode)(ZEROS))
    assert "unpacks to far more" in only(lab.check("scan"), "file_corrupt").message


def test_nor_is_one_of_zarr_3_inside_a_shard(lab, data):
    stores.zarr_store(data, {"x": np.arange(1, 11, dtype="f4")}, rows=10, shards=(10,))
    index = np.array([0, len(packed := zstandard.compress(ZEROS))], "<u8").tobytes()
    write(data / "x/c/0", packed + index + crc32c.crc32c(index).to_bytes(4, "little"))
    assert "unpacks to far more" in only(lab.check(), "file_corrupt").message


def test_nor_is_room_made_for_a_billion_texts(lab, data):
    stores.zarr_store(data, {"x": np.array(["a", "b"], "T")})
    assert lab.check().findings == ()
    write(data / "x/c/0", zstandard.compress((10**9).to_bytes(4, "little")))
    assert "more values than it has room for" in only(lab.check(), "file_corrupt").message


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
@pytest.mark.parametrize(("codec", "number"), [("zlib", "gzip"), ("bz2", 307), ("zstd", 32015)])
def test_nor_is_one_of_hdf5(lab, data, codec, number, depth):
    import h5py
    import hdf5plugin  # noqa: F401

    path = stores.hdf5(data / "a.h5", {"x": np.arange(20, dtype="f4")}, chunks=(10,), compression=number, shuffle=True)
    assert lab.check(depth).findings == ()
    with h5py.File(path, "r+") as file:
        file["x"].id.write_direct_chunk((10,), PACKERS[codec](ZEROS))
    run = lab.check(depth)
    assert ("unpacks to far more" in only(run, "file_corrupt").message, found(run)) == (True, {"train": 10})
