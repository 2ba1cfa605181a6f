"""Seeded datasets, written once."""

import gzip
import io
import json
import random
from itertools import islice

from PIL import Image

from tests.support.writers import example, framed, picture, tar, write

LABEL = {"type": "int", "min": 0, "max": 9}
FEATURES = {
    "tiny": {"x": {"type": "float", "shape": [8]}, "label": LABEL},
    "png": {"image": {"type": "image", "shape": [32, 32, 3]}, "label": LABEL},
    "jpeg": {"image": {"type": "image"}, "label": LABEL},
}


def _photo(rng):
    out = io.BytesIO()
    Image.frombytes("RGB", (170, 128), rng.randbytes(170 * 128 * 3)).resize((500, 375)).save(out, "JPEG", quality=85)
    return out.getvalue()


def payloads(kind, rng):
    """105-byte records, 3 kB PNGs or 95 kB JPEGs, each with an id of its own."""
    contents = {
        "tiny": lambda: {"x": [rng.random() for _ in range(8)]},
        "png": lambda: {"image": picture(size=(32, 32), rng=rng)},
        "jpeg": lambda: {"image": _photo(rng)},
    }[kind]
    templates = [example(id=b"?" * 16, **contents(), label=label).split(b"?" * 16) for label in range(10)]
    while True:
        yield from (rng.randbytes(16).join(template) for template in templates)


def _once(folder, entry, fill):
    if not (folder / "entry.json").exists():
        (folder / "data").mkdir(parents=True, exist_ok=True)
        fill(folder / "data", random.Random(0))
        write(folder / "entry.json", json.dumps({"path": "data"} | entry))
    return folder


def tfrecord(root, kind, records, shards=16, compressed=False):
    def fill(data, rng):
        source = payloads(kind, rng)
        for index in range(shards):
            path, left = data / f"train-{index:05d}-of-{shards:05d}", records // shards
            with gzip.open(path, "wb", 1) if compressed else path.open("wb") as file:
                for start in range(0, left, 1000):
                    file.write(framed(islice(source, min(1000, left - start))))

    entry = {
        "format": "tfrecord",
        "features": FEATURES[kind],
        "splits": {"train": {"size": records, "files": "train-*"}},
    }
    return _once(root / f"{kind}-{records}-{shards}{'-gzip' * compressed}", entry, fill)


def parquet(root, rows):
    def fill(data, rng):
        import numpy as np
        import pyarrow as pa
        import pyarrow.parquet as pq

        for index in range(16):
            numbers, count = np.random.default_rng(index), rows // 16
            text = [f"review {rng.getrandbits(200):x} of an ordinary length" for _ in range(count)]
            table = pa.table({"label": numbers.integers(10, size=count), "score": numbers.random(count), "text": text})
            pq.write_table(table, data / f"train-{index}.parquet", row_group_size=100_000, write_page_checksum=True)

    return _once(root / f"parquet-{rows}", {"format": "parquet", "splits": {"train": rows}}, fill)


def webdataset(root, samples):
    def fill(data, rng):
        images = [picture("JPEG", (160, 160), rng=rng) for _ in range(10)]
        for index in range(16):
            members = (
                ((f"{index}-{key}.jpg", images[key % 10]), (f"{index}-{key}.cls", b"3")) for key in range(samples // 16)
            )
            write(data / f"train-{index}.tar", tar(member for pair in members for member in pair))

    return _once(root / f"webdataset-{samples}", {"format": "webdataset", "splits": {"train": samples}}, fill)


def image_folder(root, files):
    def fill(data, rng):
        image = picture("JPEG", rng=rng)
        for index in range(files):
            write(data / f"train/n{index % 200:08d}/photo_{index}.jpg", image + rng.randbytes(8))

    return _once(root / f"images-{files}", {"splits": {"train": files}}, fill)
