"""What someone would run in our place, on all cores: `python baselines.py KIND FOLDER [WORKLOAD]`."""

import hashlib
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

CORES = len(os.sched_getaffinity(0))


def read(path, consume=len):
    buffer = memoryview(bytearray(1 << 20))
    with open(path, "rb", buffering=0) as file:
        while count := file.readinto(buffer):
            consume(buffer[:count])


def sha256(path):
    read(path, hashlib.sha256().update)


def parquet(path):
    import pyarrow.parquet as pq

    for _ in pq.ParquetFile(path, page_checksum_verification=True).iter_batches(use_threads=False):
        pass


def tar(path):
    import tarfile

    with tarfile.open(path, "r|") as archive:
        for member in archive:
            archive.extractfile(member).read()


def hdf5(path):
    import h5py

    with h5py.File(path) as file:
        for array in file.values():
            for start in range(0, len(array), 64):
                array[start : start + 64]


def zarr(folder):
    """The library has threads of its own."""
    import zarr

    array = zarr.open_array(folder, mode="r")
    for start in range(0, array.shape[0], 2048):
        array[start : start + 2048]


def delta(folder):
    from deltalake import DeltaTable

    for _ in DeltaTable(folder).to_pyarrow_dataset().to_batches():
        pass


def delta_engine(folder):
    """Its own query engine, which is written in Rust."""
    from deltalake import DeltaTable

    for _ in DeltaTable(folder).scan():
        pass


def _tool(*command):
    return lambda paths: subprocess.run([*command, *paths], stdout=subprocess.DEVNULL, check=True)


def ffmpeg(paths):
    inputs = [each for path in paths for each in ("-i", path)]
    outputs = [each for index in range(len(paths)) for each in ("-map", str(index), "-f", "null", "-")]
    subprocess.run(["ffmpeg", "-nostdin", "-loglevel", "error", *inputs, *outputs], check=True)


TOOLS = {  # with the number of files for each start
    "b3sum": (_tool("b3sum", "--num-threads", "1"), 500),
    "jpeginfo": (_tool("jpeginfo", "-c"), 500),
    "ffmpeg": (ffmpeg, 8),
}


def photos(paths):
    import tensorflow as tf

    def size_of(path):
        return tf.shape(tf.io.decode_image(tf.io.read_file(path), 3, expand_animations=False))

    sizes = tf.data.Dataset.from_tensor_slices(paths).map(size_of, CORES, deterministic=False).batch(32)
    assert sizes.prefetch(tf.data.AUTOTUNE).reduce(0, lambda count, batch: count + tf.shape(batch)[0]) == len(paths)


def tensorflow(kind, paths, workload):
    """A tuned pipeline that checks nothing: `count`, `gzip` (count) or `decode`."""
    import tensorflow as tf

    scalar = tf.io.FixedLenFeature
    wanted = {"label": scalar([], tf.int64)} | (
        {"x": scalar([8], tf.float32)} if workload == "tiny" else {"image": scalar([], tf.string)}
    )
    batch_size = {"tiny": 4096, "png": 256, "jpeg": 32}[workload]

    def size_of(image):
        return tf.shape(tf.io.decode_image(image, 3, expand_animations=False))

    def decoded(records):
        parsed = tf.io.parse_example(records, wanted)
        return (
            parsed["label"] if workload == "tiny" else tf.map_fn(size_of, parsed["image"], fn_output_signature=tf.int32)
        )

    def batches(path):
        records = tf.data.TFRecordDataset(path, "GZIP" if kind == "gzip" else "", buffer_size=1 << 20)
        if kind == "decode" and workload == "jpeg":  # large images go faster one by one
            return records.map(lambda each: size_of(tf.io.parse_single_example(each, wanted)["image"])).batch(
                batch_size
            )
        return records.batch(batch_size).map(decoded) if kind == "decode" else records.batch(batch_size)

    counts = tf.data.Dataset.from_tensor_slices(paths).interleave(
        lambda path: batches(path).map(lambda batch: tf.shape(batch)[0]),
        CORES,
        num_parallel_calls=CORES,
        deterministic=False,
    )
    assert counts.prefetch(tf.data.AUTOTUNE).reduce(0, tf.add) > 0


def _kind_of(files):
    return next(kind for kind in ("parquet", "csv", "json") if f".{kind}" in os.path.basename(files[0]))


def duckdb(files):
    """It hashes every value, as Polars does below, so that no statistics can answer."""
    import duckdb

    duckdb.sql("set autoinstall_known_extensions = false")
    duckdb.execute(f"select count(*), max(hash(columns(*))) from read_{_kind_of(files)}(?)", [files]).fetchall()


def polars(files):
    import polars as pl

    def hashes(column, kind):
        if isinstance(kind, pl.List):
            return hashes(column.explode(), kind.inner)
        if isinstance(kind, pl.Struct):
            return [each for field in kind.fields for each in hashes(column.struct.field(field.name), field.dtype)]
        return [column.hash().max()]

    scan = {"parquet": pl.scan_parquet, "csv": pl.scan_csv, "json": pl.scan_ndjson}[_kind_of(files)]
    table = pl.read_json(files[0]).lazy() if files[0].endswith(".json") else scan(files)
    every = (each for name, kind in table.collect_schema().items() for each in hashes(pl.col(name), kind))
    table.select(pl.len(), *(each.alias(str(at)) for at, each in enumerate(every))).collect(engine="streaming")


def load_dataset(files):
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(CORES) as pool:
        os.environ.update(HF_HOME=cache, HF_HUB_OFFLINE="1")
        import datasets

        datasets.load_dataset(_kind_of(files), data_files=files)
        list(pool.map(sha256, files))


if __name__ == "__main__":
    kind, folder, *workload = sys.argv[1:]
    files = sorted(os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    if kind in ("photos", "duckdb", "polars", "load_dataset"):
        globals()[kind](files)
    elif kind in ("zarr", "delta", "delta_engine"):
        globals()[kind](folder)
        os._exit(0)  # deltalake's threads sometimes abort an orderly exit
    elif kind in TOOLS:
        tool, most = TOOLS[kind]
        step = min(most, -(-len(files) // CORES))
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(tool, (files[start : start + step] for start in range(0, len(files), step))))
    elif kind in ("count", "gzip", "decode"):
        tensorflow(kind, files, *workload)
    else:
        with (ProcessPoolExecutor if kind in ("tar", "hdf5") else ThreadPoolExecutor)(CORES) as pool:
            list(pool.map(globals()[kind], files))
