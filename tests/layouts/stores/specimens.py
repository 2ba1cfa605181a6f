"""A sound dataset of each store, with twelve records, and the file in it that is to be damaged."""

import json
import re
import tempfile
from functools import partial
from pathlib import Path

from auditor.plugin import Specimen
from tests.support import stores
from tests.support.writers import write


def made(container, fill, ending, **options):
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder))
        files = stores.files_in(Path(folder))
    name = max(each for each in files if each.endswith(ending) and not each.startswith("_"))
    content = files.pop(name)
    if drawn := re.search(r"[0-9a-f-]{30,}", name):  # a test's name must be the same in each process
        same = "0" * len(drawn[0])
        name = name.replace(drawn[0], same)
        files = {other: each.replace(drawn[0].encode(), same.encode()) for other, each in files.items()}
    checked = options.pop("checksummed", lambda size: ())(len(content))
    padding = len(content) - len(content.rstrip(b"\0")) if options.pop("padded", False) else 0
    return Specimen(container, name, content, 12, beside=files, checksummed=checked, padding=padding, **options)


def _binary_cifar(folder):
    write(folder / "data_batch_1.bin", b"".join(b"\1" + stores.noise(3072, seed=at).tobytes() for at in range(12)))


def _sharded(folder):
    stores.zarr_store(folder, {"sharded": stores.noise(12, 16)}, rows=2, shards=(6, 16))


def _inside(size):
    return range(20, size - 20)


ROWS = json.dumps([{"label": at, "text": f"row {at}"} for at in range(12)], indent=1)
STORES = (
    made("delta", lambda folder: stores.delta(folder, range(12)), ".parquet"),
    made("lance", lambda folder: stores.lance_table(folder, range(12), max_rows_per_file=12), ".lance"),
    made("hdf5", lambda folder: stores.hdf5(folder / "plain.h5"), ".h5", takes_trailer=True),
    made("hdf5", lambda folder: stores.hdf5(folder / "gzip.h5", compression="gzip"), ".h5", takes_trailer=True),
    made("zarr", stores.zarr_store, "x/c/1/0"),
    made("zarr", partial(stores.zarr_store, version=2), "x/1.0", takes_trailer=True),
    made("zarr", _sharded, "c/1/0", checksummed=lambda size: range(size - 50, size)),
    made("lmdb", stores.lmdb_store, "data.mdb", takes_trailer=True),
    made("mds", stores.mds, ".mds"),
    *(made("mds", partial(stores.mds, compression=each), each) for each in ("zstd", "br", "snappy")),
    *(made("litdata", partial(stores.litdata, form=each), ".bin") for each in stores.LITDATA_FORMS),
    made("megatron", stores.megatron, ".idx"),
    made("megatron", stores.megatron, ".bin"),
    made("tokens", lambda folder: stores.counted_tokens(folder / "counted.bin"), ".bin"),
    made("tokens", lambda folder: write(folder / "raw.bin", stores.token_ids(12)), ".bin", options={"dtype": "uint16"}),
    made("json", lambda folder: write(folder / "a.json", ROWS), ".json"),
    made("zip", lambda folder: stores.zipped(folder / "a.zip"), ".zip", checksummed=lambda size: range(60, 400)),
    made("tar", lambda folder: stores.tar_of_files(folder / "files.tar"), ".tar", padded=True),
    made("tar", lambda folder: stores.tar_of_files(folder / "files.tar.gz"), ".gz", checksummed=_inside),
    made("cifar", lambda folder: write(folder / "data_batch_1", stores.cifar_batch()), "_1"),
    made("cifar", _binary_cifar, ".bin"),
)
