"""The formats that have no benchmark of their own, against b3sum, which only hashes."""

import random
import struct
import zipfile
from itertools import islice

import lmdb
import numpy as np
import pyarrow as pa

from tests.benchmarks import workloads
from tests.benchmarks.measure import MB, Figure, audit, best
from tests.benchmarks.speed import baseline
from tests.readers.specimens import array_record
from tests.support import stores
from tests.support.writers import tar, write

FILES = 8
RECORD_BYTES = 3072
RECORDS, FEW = 160_000, 16
RANDOM = np.random.default_rng(0)


def _bytes(count):
    return RANDOM.integers(0, 256, (count, RECORD_BYTES), np.uint8)


def _texts(count):
    return [each.tobytes() for each in _bytes(count) % 26 + ord("a")]


def _table(count):
    return pa.table({"label": np.arange(count) % 10, "text": pa.array(_texts(count), pa.string())})


def _samples(count, fixed=(0,)):
    return [stores.sized(struct.pack("<q", at % 10), text, fixed=fixed) for at, text in enumerate(_texts(count))]


def _arrow(data, count):
    for at in range(FILES):
        with pa.ipc.new_stream(str(data / f"train-{at}.arrow"), _table(1).schema) as out:
            out.write_table(_table(count), 1000)


def _numpy(data, count):
    for at in range(FILES):
        np.save(data / f"train-{at}.npy", _bytes(count))


def _npz(data, count):
    for at in range(FILES):
        np.savez(data / f"train-{at}.npz", x=_bytes(count), y=np.arange(count) % 10)


def _idx(data, count):
    count *= FILES
    write(data / "train-images-idx3-ubyte", struct.pack(">4I", 0x803, count, 48, 64) + _bytes(count).tobytes())
    write(data / "train-labels-idx1-ubyte", struct.pack(">2I", 0x801, count) + bytes(count))


def _array_record(data, count):
    for at in range(FILES):
        payloads = islice(workloads.payloads("png", random.Random(at)), count)
        write(data / f"train-{at}.array_record", array_record(list(payloads)))


def _lance(data, count):
    table = _table(FILES * count)
    stores.lance_table(data, table["label"], columns={"text": table["text"]}, max_rows_per_file=count)


def _lmdb(data, count):
    with lmdb.open(str(data), map_size=1 << 32) as store, store.begin(write=True) as change:
        for at, text in enumerate(_texts(FILES * count)):
            change.put(b"%08d" % at, text)


def _mds(data, count):
    stores.mds(data, [_samples(count) for _ in range(FILES)])


def _litdata(data, count):
    stores.litdata(data, [_samples(count, fixed=()) for _ in range(FILES)])


def _megatron(data, count):
    stores.megatron(data, lengths=[RECORD_BYTES // 2] * (FILES * count))


def _members(count):
    return [(f"part_{at}", each.tobytes()) for at, each in enumerate(_bytes(count))]


def _zip(data, count):
    for at in range(FILES):
        stores.zipped(data / f"train-{at}.zip", _members(count), zipfile.ZIP_STORED)


def _tar(data, count):
    for at in range(FILES):
        write(data / f"train-{at}.tar", tar(_members(count)))


def _cifar(data, count):
    stores.cifar(data, FILES * count // 6)


def _files(data, count):
    for at in range(FILES):
        write(data / f"part-{at}.dat", _bytes(count).tobytes())


WRITERS = {
    "arrow": _arrow,
    "numpy": _numpy,
    "npz": _npz,
    "idx": _idx,
    "array_record": _array_record,
    "lance": _lance,
    "lmdb": _lmdb,
    "mds": _mds,
    "litdata": _litdata,
    "megatron": _megatron,
    "zip": _zip,
    "tar": _tar,
    "cifar": _cifar,
    "files": _files,
}


def _built(root, name, records):
    entry = {"format": "numpy" if name == "npz" else name}
    return workloads.once(root / f"{name}-{records}", entry, lambda data, _: WRITERS[name](data, records // FILES))


def speed(root):
    for name in WRITERS:
        both = [_built(root, name, records) for records in (RECORDS, FEW)]
        size = sum(each.stat().st_size for each in (both[0] / "data").rglob("*") if each.is_file())
        scan, start, digest, their_start = best(
            3, *(audit(each, "scan") for each in both), *(baseline("b3sum", each) for each in both)
        )
        yield Figure(f"{name}: marginal scan, megabytes a second", size / MB / (scan - start), "")
        yield Figure(f"{name}: marginal scan against b3sum", (digest - their_start) / (scan - start), "x")
        yield Figure(f"{name}: whole pipeline", best(1, audit(both[0], "pipeline"))[0], "s")
