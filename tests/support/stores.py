"""Stores, written by their own libraries. Those whose library needs torch are written as its source has it."""

import bz2
import gzip
import hashlib
import json
import pickle
import struct
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
import zstandard

from tests.support.writers import picture, tar, write


def noise(*shape, seed=0, dtype="u1"):
    return np.random.default_rng(seed).integers(1, 250, shape).astype(dtype)


def files_in(folder):
    return {str(each.relative_to(folder)): each.read_bytes() for each in sorted(folder.rglob("*")) if each.is_file()}


def delta(folder, ids=range(5), mode="append", columns=None, **options):
    from deltalake import DeltaTable, write_deltalake

    write_deltalake(str(folder), pa.table({"id": ids, **(columns or {})}), mode=mode, **options)
    return DeltaTable(str(folder))


def live_files(table):
    return sorted(map(Path, table.file_uris()))


def lance_table(folder, ids=range(30), mode="create", columns=None, **options):
    import lance

    table = pa.table({"id": ids, **(columns or {})})
    return lance.write_dataset(table, str(folder), mode=mode, **{"max_rows_per_file": 10} | options)


def hdf5(path, arrays=None, seed=0, **options):
    import h5py

    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        for name, values in (arrays or {"images": noise(12, 8, 8, seed=seed), "labels": np.arange(12) % 3}).items():
            file.create_dataset(name, data=values, **options if np.ndim(values) else {})
    return path


def zarr_store(folder, arrays=None, version=3, rows=4, **options):
    import zarr

    with warnings.catch_warnings(action="ignore"):
        group = zarr.open_group(str(folder), mode="w", zarr_format=version)
        for name, values in (arrays or {"x": noise(12, 16), "y": np.arange(1, 13)}).items():
            shape = {"shape": values.shape, "dtype": values.dtype, "chunks": (rows, *values.shape[1:])[: values.ndim]}
            group.create_array(name, **shape | options)[...] = values
    return group


def lmdb_store(folder, entries=None, **options):
    import lmdb

    (folder if options.get("subdir", True) else folder.parent).mkdir(parents=True, exist_ok=True)
    entries = entries or {b"%08d" % at: picture(size=(40, 40)) for at in range(12)}
    with lmdb.open(str(folder), map_size=1 << 26, **options) as store, store.begin(write=True) as change:
        for key, value in entries.items():
            change.put(key, value)
    return folder / "data.mdb"


def sized(*fields, fixed=()):
    """A sample of MDS or LitData. `fixed` has the numbers of the fields whose size it leaves out."""
    sizes = [len(each) for at, each in enumerate(fields) if at not in fixed]
    return struct.pack(f"<{len(sizes)}I", *sizes) + b"".join(fields)


def offset_table(samples, between=b""):
    offsets = np.cumsum([8 + 4 * len(samples) + len(between), *map(len, samples)]).astype("<u4")
    return struct.pack("<I", len(samples)) + offsets.tobytes() + between + b"".join(samples)


PACKERS = {
    "zstd": zstandard.compress,
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "br": lambda data: pa.compress(data, "brotli", asbytes=True),
    "snappy": lambda data: pa.compress(data, "snappy", asbytes=True),
}


def _described(name, data, hashes):
    sums = {each: (getattr(xxhash, each, None) or getattr(hashlib, each))(data).hexdigest() for each in hashes}
    return {"basename": name, "bytes": len(data), "hashes": sums}


def mds(folder, shards=None, columns=None, compression=None, hashes=(), first=0):
    """`columns` has each one's encoding and size. Returns the last shard's file."""
    columns = columns or {"label": ("int", 8), "text": ("str", None)}
    numbers = (range(first, first + 6), range(first + 6, first + 12))
    usual = [[sized(struct.pack("<q", at), b"text %d" % at, fixed=[0]) for at in each] for each in numbers]
    encodings, sizes = zip(*columns.values(), strict=True)
    config = {"column_encodings": encodings, "column_names": list(columns), "column_sizes": sizes}
    config |= {"compression": compression, "format": "mds", "hashes": hashes, "size_limit": 1 << 26, "version": 2}
    listed = []
    for at, samples in enumerate(shards or usual):
        name, data = f"shard.{at:05d}.mds", offset_table(samples, json.dumps(config).encode())
        listed.append(config | {"raw_data": _described(name, data, hashes), "samples": len(samples), "zip_data": None})
        if codec := compression and compression.partition(":")[0]:
            name, data = f"{name}.{codec}", PACKERS[codec](data)
            listed[-1]["zip_data"] = _described(name, data, hashes)
        last = write(folder / name, data)
    write(folder / "index.json", json.dumps({"shards": listed, "version": 2}))
    return last


def _in_frames(samples, in_each=4):
    runs = [b"".join(samples[at : at + in_each]) for at in range(0, len(samples), in_each)]
    packed = list(map(zstandard.compress, runs))
    head = struct.pack("<8sHHIII", b"LDFZ01", 1, 0, len(samples), in_each, len(runs))
    head += np.cumsum([0, *map(len, samples)]).astype("<u4").tobytes()
    starts = np.cumsum([len(head) + 24 * len(runs), *map(len, packed)]).tolist()
    for at, run in enumerate(runs):
        held = min(in_each, len(samples) - at * in_each)
        head += struct.pack("<IIQII", at * in_each, held, starts[at], len(packed[at]), len(run))
    return head + b"".join(packed)


def _as_table(samples):
    table = pa.table({"text": [each[16:].decode() for each in samples]})
    with pa.ipc.new_file(sink := pa.BufferOutputStream(), table.schema) as out:
        out.write_table(table)
    data = sink.getvalue().to_pybytes()
    return offset_table([b""] * len(samples)) + data + struct.pack("<I", len(data)) + b"LDARW01\0"


LITDATA_FORMS = {
    None: offset_table,
    "chunk": lambda samples: zstandard.compress(offset_table(samples)),
    "sample": lambda samples: offset_table(list(map(zstandard.compress, samples))),
    "batch": _in_frames,
    "arrow": _as_table,
}


def litdata(folder, chunks=None, fields=None, form=None, dim=None, **config):
    """Returns the last chunk's file."""
    fields = fields or {"label": "int", "text": "str"}
    usual = [[sized(struct.pack("<q", at), b"text %d" % at) for at in each] for each in (range(6), range(6, 12))]
    listed = []
    for at, samples in enumerate(chunks or usual):
        name, data = f"chunk-0-{at}{'.zstd' * (form == 'chunk')}.bin", LITDATA_FORMS[form](samples)
        size = len(offset_table(samples) if form == "chunk" else data)
        listed.append({"chunk_bytes": size, "chunk_size": len(samples), "dim": dim, "filename": name})
        last = write(folder / name, data)
    leaves = [{"type": None, "context": None, "children_spec": []}] * len(fields)
    tree = {"type": "builtins.dict", "context": json.dumps(list(fields)), "children_spec": leaves}
    own = {"data_format": list(fields.values()), "data_spec": json.dumps([1, tree]), "compression_level": form}
    write(folder / "index.json", json.dumps({"chunks": listed, "config": own | config}))
    return last


def token_ids(count, seed=0, dtype="<u2"):
    return np.random.default_rng(seed).integers(0, 50257, count).astype(dtype).tobytes()


def counted_tokens(path, count=12, seed=0):
    return write(path, struct.pack("<3i", 20240520, 1, count).ljust(1024, b"\0") + token_ids(count, seed))


def megatron(folder, stem="corpus_text_document", lengths=range(5, 17), seed=0, **replaced):
    """Returns the .idx and the .bin."""
    lengths = np.array(lengths)
    parts = {
        "lengths": lengths,
        "pointers": 2 * (np.cumsum(lengths) - lengths),
        "documents": np.arange(len(lengths) + 1),
    }
    parts |= replaced
    head = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 8, len(lengths), len(parts["documents"]))
    arrays = (
        np.array(each).astype(kind).tobytes() for each, kind in zip(parts.values(), ("<i4", "<i8", "<i8"), strict=True)
    )
    return write(folder / f"{stem}.idx", head + b"".join(arrays)), write(
        folder / f"{stem}.bin", token_ids(lengths.sum(), seed)
    )


def pictures(count=12):
    return [(f"{('cat', 'dog')[at % 2]}/{at}.png", picture()) for at in range(count)]


def zipped(path, members=None, method=zipfile.ZIP_DEFLATED):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in pictures() if members is None else members:
            archive.writestr(name, content)
    return path


def tar_of_files(path):
    members = [(f"set/batch_{at}", noise(300, seed=at).tobytes()) for at in range(10)]
    content = tar([*members, ("set/readme.html", b"<html>"), ("set/cover.png", picture())])
    return write(path, gzip.compress(content) if path.suffix == ".gz" else content)


def cifar_batch(rows=12, seed=0, protocol=3, **replaced):
    batch = {"data": noise(rows, 3072, seed=seed), "labels": [at % 10 for at in range(rows)]} | replaced
    return pickle.dumps({key.encode(): value for key, value in batch.items()}, protocol)


def cifar(folder, rows=2):
    for seed, name in enumerate((*(f"data_batch_{at}" for at in range(1, 6)), "test_batch")):
        write(folder / name, cifar_batch(rows, seed))
    write(folder / "batches.meta", pickle.dumps({b"label_names": [b"class %d" % at for at in range(10)]}, 3))
    return folder


def parquet(ids):
    pq.write_table(pa.table({"id": ids}), sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


def git_hash(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def snapshot(folder, files, revision="a" * 40):
    """As the hub cache keeps one. Returns each file's blob."""
    blobs = {}
    for name, content in files.items():
        blobs[name] = (
            folder / "blobs" / (git_hash(content) if name.endswith(".md") else hashlib.sha256(content).hexdigest())
        )
        write(blobs[name], content)
        (link := folder / "snapshots" / revision / name).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to("../" * (2 + name.count("/")) + f"blobs/{blobs[name].name}")
    write(folder / "refs/main", revision)
    return blobs


def downloaded(folder, files):
    for name, content in files.items():
        written = write(folder / name, content).stat().st_mtime
        record = f"{'a' * 40}\n{hashlib.sha256(content).hexdigest()}\n{written}\n"
        write(folder / f".cache/huggingface/download/{name}.metadata", record)


def build(folder, splits, place="default/0.0.0/" + "e" * 40):
    """As the datasets cache keeps one. `splits` has the rows of each one's files."""
    described = {}
    for split, lengths in splits.items():
        described[split] = {
            "name": split,
            "num_examples": sum(lengths),
            "shard_lengths": lengths[:] if lengths[1:] else None,
        }
        for at, rows in enumerate(lengths):
            table = pa.table({"id": range(at * 100, at * 100 + rows)})
            name = f"my-notes-{split}{f'-{at:05d}-of-{len(lengths):05d}' * bool(lengths[1:])}.arrow"
            with pa.ipc.new_stream(str(write(folder / place / name, b"")), table.schema) as out:
                out.write_table(table)
    info = {"builder_name": "parquet", "dataset_name": "my-notes", "splits": described}
    write(folder / place / "dataset_info.json", json.dumps(info))
    write(folder / f"{place}_builder.lock", b"")
    return folder / place


def img2dataset(folder, shards=2):
    for shard in range(shards):
        keys = [f"{shard:05d}{at:04d}" for at in range(6)]
        write(
            folder / f"{shard:05d}.tar",
            tar(each for key in keys for each in ((f"{key}.png", picture()), (f"{key}.txt", b"a"))),
        )
        write(folder / f"{shard:05d}.parquet", parquet(range(8)))
        write(folder / f"{shard:05d}_stats.json", json.dumps({"count": 8, "successes": 6}))


def _hub_cache(folder):
    snapshot(folder, {"data/train-00000-of-00001.parquet": parquet(range(3))})
    snapshot(folder, {"data/train-00000-of-00001.parquet": parquet(range(12)), "README.md": b"Notes"}, "b" * 40)


def _cifar_with_its_download(folder):
    for at in range(1, 4):
        write(folder / f"cifar-10-batches-py/data_batch_{at}", cifar_batch(4, at))
    tar_of_files(folder / "cifar-10-python.tar.gz")


EVERY_KIND = {  # its format, and how twelve records of it are written to a folder
    "delta": ("delta", lambda folder: [delta(folder, range(99)), delta(folder, range(12), "overwrite")]),
    "lance": ("lance", lambda folder: lance_table(folder, range(15)).delete("id % 5 = 0")),
    "hub_cache": ("parquet", _hub_cache),
    "download": ("parquet", lambda folder: downloaded(folder, {"data/train.parquet": parquet(range(12))})),
    "datasets_cache": ("arrow", lambda folder: build(folder, {"train": [5, 7]})),
    "img2dataset": ("webdataset", img2dataset),
    "hdf5": ("hdf5", lambda folder: hdf5(folder / "a.h5", compression="gzip")),
    "zarr_2": ("zarr", lambda folder: zarr_store(folder / "a.zarr", version=2)),
    "zarr_3": ("zarr", zarr_store),
    "lmdb": ("lmdb", lmdb_store),
    "mds": ("mds", lambda folder: mds(folder, compression="zstd", hashes=["xxh64"])),
    "litdata": ("litdata", litdata),
    "megatron": ("megatron", megatron),
    "tokens": ("tokens", lambda folder: counted_tokens(folder / "a.bin")),
    "json": ("json", lambda folder: write(folder / "a.json", json.dumps([{"n": at} for at in range(12)]))),
    "zip": ("zip", lambda folder: zipped(folder / "a.zip")),
    "tar": ("tar", lambda folder: tar_of_files(folder / "a.tar.gz")),
    "cifar": ("cifar", _cifar_with_its_download),
}
