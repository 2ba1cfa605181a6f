"""The share of random faults that a first audit finds, with no baseline, no manifest and no declared size."""

import gzip
import json
import pickle
import random
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors.numpy
import yaml
from pydicom.uid import JPEGBaseline8Bit

from auditor.core.spec import DatasetSpec
from auditor.core.vocabulary import Depth
from auditor.run.audit import Audit
from auditor.run.engine.pool import Pool
from tests.benchmarks.measure import Figure
from tests.readers.codecs import faults
from tests.readers.specimens import array_record, arrow, idx, written
from tests.support import scans, sensors, tensors
from tests.support.media import SOUND_TYPES, VIDEO_TYPES, film, photo, saved, scene, sound
from tests.support.writers import example, framed, tar, write

TRIALS = 200
FAULTS = {"flips": faults.flipped, "cuts": faults.cut, "holes": faults.holed}
PHOTO = (500, 375)


def _media():
    picture = scene(0, PHOTO)
    yield "imagefolder", "baseline.jpg", photo(0, PHOTO)
    yield "imagefolder", "progressive.jpg", photo(0, PHOTO, progressive=True)
    for name, kind in (("a.png", "PNG"), ("a.webp", "WebP"), ("a.gif", "GIF"), ("plain.tif", "TIFF")):
        yield "imagefolder", name, saved(picture, kind)
    yield "imagefolder", "deflate.tif", saved(picture, "TIFF", compression="tiff_adobe_deflate")
    for each in SOUND_TYPES:
        yield "audiofolder", f"a.{each}", sound(each, seconds=10)
    for each in VIDEO_TYPES:
        yield "videofolder", f"a.{each}", film(each, frames=30, size=(160, 120))


def _records():
    rng = random.Random(0)
    rows = [{"label": at % 10, "score": rng.random(), "text": f"x{rng.randbytes(20).hex()}"} for at in range(1000)]
    table, payloads = pa.Table.from_pylist(rows), [example(**row | {"text": row["text"].encode()}) for row in rows]
    csv = "label,score,text\n" + "".join(",".join(map(str, row.values())) + "\n" for row in rows)
    array = np.random.default_rng(0).random((1000, 8))
    members = (((f"{at}.jpg", photo(at)), (f"{at}.cls", b"3")) for at in range(8))
    yield "tfrecord", "a.tfrecord", framed(payloads)
    yield "array_record", "a.array_record", array_record(payloads, "group_size:100")
    yield "parquet", "plain.parquet", written(lambda out: pq.write_table(table, out))
    yield "parquet", "checksums.parquet", written(lambda out: pq.write_table(table, out, write_page_checksum=True))
    yield "arrow", "a.arrow", arrow(pa.ipc.new_stream, table, rows=250)
    yield "webdataset", "jpegs.tar", tar(member for pair in members for member in pair)
    yield "csv", "a.csv", csv.encode()
    yield "csv", "a.csv.gz", gzip.compress(csv.encode())
    yield "jsonl", "a.jsonl", "".join(json.dumps(row) + "\n" for row in rows).encode()
    yield "numpy", "a.npy", written(lambda out: np.save(out, array))
    yield "numpy", "a.npz", written(lambda out: np.savez(out, x=array))
    yield "idx", "a-idx3-ubyte", idx(100, 28, 28)


def _types():
    rng = np.random.default_rng(0)
    latents, rows = (
        {"x": rng.random(20_000, np.float32)},
        [{"id": at, "text": rng.bytes(20).hex()} for at in range(1000)],
    )
    volume = scans.voxels((32, 32, 32))
    yield "text", "a.txt", "".join(f"Zeile {row['id']} über {row['text']}\n" for row in rows).encode()
    yield "text", "a.conll", "".join(f"Ada NNP B-PER\n{row['text']} NN O\n\n" for row in rows).encode()
    header = "@relation r\n@attribute id numeric\n@attribute text string\n@attribute class {a}\n@data\n"
    yield "text", "a.arff", (header + "".join(f"{row['id']},{row['text']},a\n" for row in rows)).encode()
    yield "json", "object.json", json.dumps({"version": 1, "data": rows}).encode()
    for name, content in {
        "a.xml": ("<rows>" + "".join(f"<row>{row['text']}</row>\n" for row in rows) + "</rows>").encode(),
        "a.yaml": yaml.dump(rows).encode(),
        "a.safetensors": safetensors.numpy.save(latents),
        "a.pt": tensors.torch_zip(latents),
        "legacy.pt": tensors.torch_legacy(latents),
        "a.pkl": pickle.dumps(rows),
        "a.nii": scans.nifti(volume),
        "a.nii.gz": scans.packed(volume),
        "a.dcm": scans.dicom(side=256),
        "jpeg.dcm": scans.dicom(syntax=JPEGBaseline8Bit, side=768),
        "a.ply": sensors.ply(5000),
        "text.ply": sensors.ply(1000, text=True),
        "a.pcd": sensors.pcd(5000),
        "a.pcd.bin": sensors.points(4000, 5).tobytes(),
        "a.mcap": sensors.mcap(100, 1000, chunk_size=20_000),
    }.items():
        yield "files", name, content


def _documents():
    rows = [{"id": at, "text": f"Zeile über {random.Random(at).randbytes(20).hex()}"} for at in range(1000)]
    yield "text", "documents/a.txt", "".join(f"{row['text']}\n" for row in rows).encode()
    yield "json", "objects/a.json", json.dumps({str(row["id"]): row["text"] for row in rows}).encode()


def _passes(pool, kind, path, content):
    write(path, content)
    options = (("record", "file"),) if path.parent.name != "faults" else ()
    spec = DatasetSpec("toy", str(path), format=kind, options=options)
    return Audit(spec, Depth.PIPELINE, pool).run().run.status == "passed"


def shares(root):
    with closing(Pool()) as pool:
        for kind, name, content in (*_media(), *_records(), *_types(), *_documents()):
            path = root / "faults" / name
            assert _passes(pool, kind, path, content), name
            for what, fault in FAULTS.items():
                rng = random.Random(f"{name} {what}")
                missed = sum(_passes(pool, kind, path, fault(content, rng)) for _ in range(TRIALS))
                yield Figure(f"{kind}, {name} of {len(content) // 1000} kB: {what}", 100 - 100 * missed / TRIALS, "%")
