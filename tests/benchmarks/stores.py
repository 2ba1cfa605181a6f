"""Stores against their own libraries, and a worker's memory on one large file. Above 1, we are faster."""

import json
import shutil

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import zarr
from deltalake import convert_to_deltalake

from tests.benchmarks import workloads
from tests.benchmarks.measure import Figure, audit, best, peak_memory
from tests.benchmarks.speed import RECORDS, marginal
from tests.support import stores
from tests.support.writers import write

SIDE = 128  # of an image, which so has 49 kB
LARGE = 5_000_000_000


def _images(count, seed=0):
    """Of few values, so that they pack to about half."""
    return np.random.default_rng(seed).integers(0, 16, (count, SIDE, SIDE, 3), np.uint8)


def _fill(array, seed=0):
    images = _images(min(256, array.shape[0]), seed)
    for start in range(0, array.shape[0], len(images)):
        array[start : start + len(images)] = images[: array.shape[0] - start]


def _hdf5(root, rows, files, compression=None):
    def fill(data, _):
        for at in range(files):
            with h5py.File(data / f"train-{at}.h5", "w") as file:
                shape = (rows // files, SIDE, SIDE, 3)
                chunks = (min(16, shape[0]), *shape[1:]) if compression else None
                _fill(file.create_dataset("images", shape, "u1", chunks=chunks, compression=compression), at)
                file["labels"] = np.arange(shape[0])

    return workloads.once(root / f"hdf5-{rows}-{files}-{compression}", {"splits": {"train": rows}}, fill)


def _zarr(root, rows, shard_rows=None):
    def fill(data, _):
        shape = (rows, SIDE, SIDE, 3)
        shards = shard_rows and (shard_rows, *shape[1:])
        array = zarr.create_array(str(data), shape=shape, dtype="u1", chunks=(16, *shape[1:]), shards=shards)
        if shard_rows:
            for start in range(0, rows, shard_rows):
                array[start : start + shard_rows] = np.resize(_images(256), (min(shard_rows, rows - start), *shape[1:]))
        else:
            _fill(array)

    return workloads.once(root / f"zarr-{rows}-{shard_rows}", {"splits": {"train": rows}}, fill)


def _delta(root, rows):
    def fill(data, _):
        rng, each = np.random.default_rng(0), rows // 16
        for at in range(16):
            columns = {
                "x": rng.random(each),
                "label": rng.integers(0, 10, each),
                "text": rng.integers(0, 1 << 40, each).astype(str),
            }
            stores.delta(data, np.arange(at * each, (at + 1) * each), columns=columns)

    return workloads.once(root / f"delta-{rows}", {"splits": {"train": rows}}, fill)


def _delta_of_sentences(root, rows):
    """The files of the Parquet benchmark."""

    def fill(data, _):
        shutil.copytree(workloads.parquet(root, rows) / "data", data, dirs_exist_ok=True)
        convert_to_deltalake(str(data))

    return workloads.once(root / f"delta-sentences-{rows}", {"splits": {"train": rows}}, fill)


def _tokens(root, count, files):
    """With a vocabulary, so that a scan looks at every id."""

    def fill(data, _):
        write(data / "tokenizer.json", json.dumps({"model": {"vocab": {"last": 50256}}}))
        for at in range(files):
            run = stores.token_ids(min(count // files, 1_000_000), at)
            with (data / f"train-{at}.bin").open("wb") as file:
                file.writelines([run] * (2 * count // files // len(run)))

    return workloads.once(root / f"tokens-{count}-{files}", {"dtype": "uint16", "splits": {"train": count}}, fill)


def _bytes_in(folder):
    return sum(each.stat().st_size for each in (folder / "data").iterdir())


def speed(root):
    for name, make, size, theirs in (
        ("HDF5 with gzip against h5py", lambda rows: _hdf5(root, rows, 16, "gzip"), 16_384, "hdf5"),
        ("plain HDF5 against h5py", lambda rows: _hdf5(root, rows, 16), 49_152, "hdf5"),
        ("Zarr against zarr", lambda rows: _zarr(root, rows), 49_152, "zarr"),
        ("sharded Zarr against zarr", lambda rows: _zarr(root, rows, 2048), 49_152, "zarr"),
    ):
        floor = 0.15 if name.startswith("plain") else 0.8  # h5py only copies those bytes, as a plain read does
        yield Figure(f"marginal scan: {name}", marginal(5, make(size), make(16), (theirs,))[0], "x", floor)
    for name, make, rows in (("sentences", _delta_of_sentences, 16_000_000), ("numbers", _delta, 32_000_000)):
        ratios = marginal(5, make(root, rows), make(root, 16), ("delta",), ("delta_engine",))
        yield Figure(f"marginal scan: Delta of {name} against deltalake's batches", ratios[0], "x", 0.8)
        yield Figure(f"marginal scan: Delta of {name} against deltalake's engine", ratios[1], "x")
    folders = (_tokens(root, 800_000_000, 16), _tokens(root, 16, 1))
    folders += tuple(workloads.tfrecord(root, "jpeg", count) for count in (RECORDS["jpeg"], 16))
    ours, our_start, theirs, their_start = best(7, *(audit(each, "scan") for each in folders))
    ratio = _bytes_in(folders[0]) / (ours - our_start) / (_bytes_in(folders[2]) / (theirs - their_start))
    yield Figure("marginal scan: bytes of tokens against TFRecord", ratio, "x", 0.8)


def memory(root):
    rows = LARGE // (SIDE * SIDE * 3)
    for name, make in (
        ("plain HDF5", lambda: _hdf5(root, rows, 1)),
        ("HDF5 with LZF", lambda: _hdf5(root, rows, 1, "lzf")),
        ("tokens", lambda: _tokens(root, LARGE // 2, 1)),
        ("Zarr in one shard", lambda: _one_zarr_shard(root, rows)),
        ("Delta in one file", lambda: _one_delta_file(root, rows)),
    ):
        folder = make()
        size = max(each.stat().st_size for each in (folder / "data").rglob("*"))
        yield Figure(
            f"a scan worker on {size / 1e9:.1f} GB of {name}", peak_memory(audit(folder, "scan"))[1], "MB", most=300
        )


def _one_zarr_shard(root, rows):
    rows -= rows % 16

    def fill(data, _):
        shape = (rows, SIDE, SIDE, 3)
        options = {"chunks": (16, *shape[1:]), "shards": shape, "compressors": None}
        zarr.create_array(str(data), shape=shape, dtype="u1", **options)[:] = np.resize(_images(256), shape)

    return workloads.once(root / "zarr-one-shard", {"splits": {"train": rows}}, fill)


def _one_delta_file(root, rows):
    def fill(data, _):
        table = pa.table({"pixels": [each.tobytes() for each in _images(1024)]})
        with pq.ParquetWriter(data / "all.parquet", table.schema, compression="none", use_dictionary=False) as out:
            for _ in range(rows // 1024):
                out.write_table(table)
        convert_to_deltalake(str(data))

    return workloads.once(root / "delta-one-file", {"splits": {"train": rows - rows % 1024}}, fill)
