"""Seeded datasets, written once."""

import gzip
import io
import json
import random
import shutil
import subprocess
from itertools import islice

from PIL import Image

from tests.support import feeds
from tests.support.media import photo, saved, sound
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


def once(folder, entry, fill):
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
    return once(root / f"{kind}-{records}-{shards}{'-gzip' * compressed}", entry, fill)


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

    return once(root / f"parquet-{rows}", {"format": "parquet", "splits": {"train": rows}}, fill)


def orders(root):
    def fill(data, _):
        for ago in range(365):
            feeds.orders(data, ago, 20_000)

    return once(root / "orders", {"format": "parquet"}, fill)


def wide_table(root):
    def fill(data, _):
        import numpy as np
        import pyarrow as pa
        import pyarrow.parquet as pq

        for index in range(16):
            columns = np.random.default_rng(index).normal(size=(50, 100_000))
            pq.write_table(pa.table({f"x{at}": each for at, each in enumerate(columns)}), data / f"{index}.parquet")

    return once(root / "wide", {"format": "parquet"}, fill)


def webdataset(root, samples):
    def fill(data, rng):
        images = [picture("JPEG", (160, 160), rng=rng) for _ in range(10)]
        for index in range(16):
            members = (
                ((f"{index}-{key}.jpg", images[key % 10]), (f"{index}-{key}.cls", b"3")) for key in range(samples // 16)
            )
            write(data / f"train-{index}.tar", tar(member for pair in members for member in pair))

    return once(root / f"webdataset-{samples}", {"format": "webdataset", "splits": {"train": samples}}, fill)


def image_folder(root, files):
    def fill(data, rng):
        image = picture("JPEG", rng=rng)
        for index in range(files):
            write(data / f"train/n{index % 200:08d}/photo_{index}.jpg", image + rng.randbytes(8))

    return once(root / f"images-{files}", {"splits": {"train": files}}, fill)


def photos(root, files):
    """Of 500x375 pixels and about 75 kB. A quarter have Huffman tables of their own."""

    def fill(data, rng):
        pool = [photo(seed, (500, 375), quality=(85, 95)[seed % 2], optimize=seed % 4 == 1) for seed in range(60)]
        for index in range(files):
            write(data / f"train/n{index % 16}/{index}.jpg", pool[index % 60] + rng.randbytes(8))

    return once(root / f"photos-{files}", {"splits": {"train": files}}, fill)


def _coco_annotation(rng, number, images):
    x, y, width, height = (round(rng.uniform(1, most), 2) for most in (320, 240, 300, 230))
    points = ((x + rng.uniform(0, width), y + rng.uniform(0, height)) for _ in range(rng.randrange(4, 42)))
    return {
        "segmentation": [[round(value, 2) for point in points for value in point]],
        "area": width * height / 2,
        "iscrowd": 0,
        "image_id": rng.randrange(images),
        "bbox": [x, y, width, height],
        "category_id": rng.randrange(80),
        "id": number,
    }


def coco(root, images, annotations):
    """Laid out as instances_train2017.json is, with blank images of the usual size."""

    def fill(data, rng):
        blank, names = saved(Image.new("L", (640, 480)), optimize=True), [f"{at:012d}.jpg" for at in range(images)]
        for name in names:
            write(data / "train2017" / name, blank + rng.randbytes(8))
        listed = [
            {"license": 1, "file_name": name, "coco_url": f"http://images.example.org/train2017/{name}"}
            | {"height": 480, "width": 640, "date_captured": "2013-11-14 11:18:45", "id": at}
            for at, name in enumerate(names)
        ]
        categories = [{"id": at, "name": f"class {at}"} for at in range(80)]
        with write(data / "annotations/instances_train2017.json", "").open("w") as file:
            file.write(f'{{"info": {{}}, "images": {json.dumps(listed)}, "annotations": [')
            for number in range(annotations):
                file.write(("," if number else "") + json.dumps(_coco_annotation(rng, number, images)))
            file.write(f'], "categories": {json.dumps(categories)}}}')

    return once(root / f"coco-{images}", {"splits": {"train": images}}, fill)


def yolo(root, images):
    def fill(data, rng):
        image = picture("JPEG", rng=rng)
        write(data / "data.yaml", "train: images/train\nnc: 80\n")
        for index in range(images):
            rows = (f"{rng.randrange(80)} {rng.uniform(0.2, 0.8):.6f} 0.5 0.25 0.25\n" for _ in range(7))
            write(data / f"images/train/{index}.jpg", image + rng.randbytes(8))
            write(data / f"labels/train/{index}.txt", "".join(rows))

    return once(root / f"yolo-{images}", {"splits": {"train": images}}, fill)


def _ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-loglevel", "error", "-y", *map(str, arguments)], check=True)


def _clip(path, seconds, size):
    """A moving pattern with grain, at 25 frames a second."""
    codec = ("libvpx-vp9", "-deadline", "realtime", "-cpu-used", 8) if path.suffix == ".webm" else ("libx264",)
    source = f"testsrc2=size={size}:rate=25:duration={seconds},noise=alls=12:allf=t"
    _ffmpeg("-f", "lavfi", "-i", source, "-b:v", "2M", "-c:v", *codec, path)


def recordings(root, extension, files):
    """30 s of stereo sound, or 20 s of video at 1280x720. The smallest workload has a single short file."""

    def fill(data, rng):
        first = data / f"0.{extension}"
        if extension in ("mp4", "webm"):
            _clip(first, 20 if files > 1 else 0.1, "1280x720")
        else:
            write(first, sound(extension, seconds=30 if files > 1 else 0.1, rate=48000, channels=2))
        for index in range(1, files):
            shutil.copy(first, data / f"{index}.{extension}")

    return once(root / f"{extension}-{files}", {"splits": {"train": files}}, fill)


def film(root, seconds):
    def fill(data, rng):
        _clip(clip := data.parent / "clip.mp4", 10, "320x180")
        _ffmpeg("-stream_loop", seconds // 10 - 1, "-i", clip, "-c", "copy", data / "film.mp4")

    return once(root / f"film-{seconds}", {"splits": {"train": 1}}, fill)
