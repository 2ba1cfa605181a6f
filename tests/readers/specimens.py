"""One sound file of every format, with twelve records or, where files are records, one."""

import bz2
import gzip
import io
import json
import lzma
import random
import struct
import tarfile
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import zstandard
from array_record.python.array_record_module import ArrayRecordWriter

from auditor.plugin import Specimen
from tests.support import labelled
from tests.support.media import film, sound, wav
from tests.support.writers import example, framed, picture, tar

RNG = random.Random(4)
PAYLOADS = [example(image=picture(rng=RNG), label=index) for index in range(12)]
TABLE = pa.table({"label": range(12), "text": [RNG.randbytes(20).hex() for _ in range(12)]})
CSV = b"label,text\n" + "".join(f"{row['label']},x{row['text']}\n" for row in TABLE.to_pylist()).encode()
JSONL = "".join(json.dumps(row) + "\n" for row in TABLE.to_pylist()).encode()
LINES = "".join(f"Zeile {row['label']} über {row['text']}\n" for row in TABLE.to_pylist()).encode()
MEMBERS = [
    (f"{key}.{kind}", content)
    for key in range(12)
    for kind, content in (("png", picture(rng=RNG)), ("label", b"%d" % key))
]
TAR = tar(MEMBERS)
ARRAY = np.random.default_rng(4).random((12, 5))


def written(write):
    write(out := io.BytesIO())
    return out.getvalue()


def arrow(opener, table=TABLE, rows=5, **options):
    def write(out):
        with opener(out, table.schema, **options) as writer:
            writer.write_table(table, max_chunksize=rows)

    return written(write)


def array_record(payloads, options="group_size:1"):
    with tempfile.TemporaryDirectory() as folder:
        writer = ArrayRecordWriter(f"{folder}/file", options)
        for payload in payloads:
            writer.write(payload)
        writer.close()
        return Path(folder, "file").read_bytes()


def idx(*shape):
    return struct.pack(f">{1 + len(shape)}I", 0x800 + len(shape), *shape) + RNG.randbytes(int(np.prod(shape)))


def unchecked(container, name, content, records=12, **options):
    return Specimen(container, name, content, records, **options)


def throughout(container, name, content, records=12, **options):
    """For a format whose checksums leave out only some bytes at either end."""
    return Specimen(container, name, content, records, checksummed=range(20, len(content) - 20), **options)


def in_parts(container, name, content, parts, **options):
    """`parts` are the runs of bytes that have a checksum."""
    offsets = [content.index(part) + at for part in parts(content) for at in range(len(part))]
    return Specimen(container, name, content, 12, checksummed=offsets, **options)


def among(container, files, name, records=12, **options):
    """One file of a labelled dataset."""
    beside = {other: content for other, content in files.items() if other != name}
    return Specimen(container, name, files[name], records, beside=beside, **options)


def parquet_pages(content):
    groups = map(pq.read_metadata(io.BytesIO(content)).row_group, range(3))
    ends = (each.column(1).data_page_offset for each in groups)
    return [content[end - 30 : end] for end in ends]  # the end of each dictionary of texts


def tar_headers(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return [content[member.offset : member.offset + 148] for member in archive]


def zip_members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        ends = [each.header_offset for each in archive.infolist()[1:]] + [archive.start_dir]
    return [content[end - 50 : end - 2] for end in ends]


SPECIMENS = {
    each.name: each
    for each in (
        throughout("tfrecord", "a.tfrecord", framed(PAYLOADS)),
        throughout("tfrecord", "a.tfrecord.gz", gzip.compress(framed(PAYLOADS))),
        in_parts("array_record", "a.array_record", array_record(PAYLOADS), lambda content: [content[200:4000]]),
        in_parts(
            "parquet",
            "a.parquet",
            written(lambda out: pq.write_table(TABLE, out, 5, write_page_checksum=True)),
            parquet_pages,
        ),
        unchecked("arrow", "stream.arrow", arrow(pa.ipc.new_stream), padding=8),
        unchecked("arrow", "file.arrow", arrow(pa.ipc.new_file)),
        in_parts("webdataset", "a.tar", TAR, tar_headers, padding=len(TAR) - len(TAR.rstrip(b"\0"))),
        throughout("webdataset", "a.tar.gz", gzip.compress(tar(MEMBERS, tarfile.PAX_FORMAT))),
        # Decoders stop at the end marker, and cameras add trailers.
        throughout("imagefolder", "a.png", picture(size=(40, 40), rng=RNG), records=1, takes_trailer=True),
        unchecked("imagefolder", "a.jpg", picture("JPEG", (40, 40), rng=RNG), records=1, takes_trailer=True),
        unchecked("audiofolder", "a.wav", wav(), records=1, takes_trailer=True),
        throughout("audiofolder", "a.ogg", sound("ogg", seconds=0.1), records=1, takes_trailer=True),
        unchecked("videofolder", "a.mp4", film("mp4", frames=3), records=1, takes_trailer=True),
        unchecked("csv", "a.csv", CSV, framed=False),
        throughout("csv", "a.csv.gz", gzip.compress(CSV)),
        throughout("csv", "a.csv.bz2", bz2.compress(CSV)),
        unchecked("jsonl", "a.jsonl", JSONL, padding=1),
        throughout("jsonl", "a.jsonl.xz", lzma.compress(JSONL)),
        throughout("jsonl", "a.jsonl.zst", zstandard.ZstdCompressor(write_checksum=True).compress(JSONL)),
        unchecked("text", "a.txt", LINES, framed=False),
        throughout("text", "a.txt.gz", gzip.compress(LINES)),
        unchecked("numpy", "a.npy", written(lambda out: np.save(out, ARRAY))),
        in_parts(
            "numpy", "a.npz", written(lambda out: np.savez_compressed(out, x=ARRAY, y=np.arange(12))), zip_members
        ),
        unchecked("idx", "a-images-idx3-ubyte", idx(12, 4, 4)),
        throughout("idx", "a-images-idx3-ubyte.gz", gzip.compress(idx(12, 4, 4))),
        unchecked("files", "a.dat", RNG.randbytes(500), framed=False, records=1, takes_trailer=True),
    )
}
LABELLED = (
    among("coco", labelled.coco({"train": 2}), "annotations/instances_train2017.json", 2),
    among("yolo", labelled.yolo({"train": 2}), "images/train/train_0.jpg", 2, takes_trailer=True),
    among("voc", labelled.voc({"train": 2}), "Annotations/train_0.xml", 2),
    among("segmentation", labelled.segmentation({"train": 2}), "masks/train/scene_t000.png", 2, takes_trailer=True),
    among("lerobot", labelled.lerobot(2), "data/chunk-000/episode_000001.parquet"),
    among("lerobot", labelled.lerobot(3), "data/chunk-000/file-000.parquet"),
)
