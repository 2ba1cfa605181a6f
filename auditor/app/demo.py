"""The demo's datasets: small, seeded, and some of them damaged on purpose."""

import io
import json
import os
import random
import shutil
import time
from datetime import timedelta
from pathlib import Path

from PIL import Image, ImageDraw

from auditor.core.text import now
from auditor.readers.examples.tfrecord.frames import frame
from auditor.readers.records.example import serialize

MARK = "made by `auditor demo`"
REGISTRY = f"""# Sample datasets {MARK}. Some are damaged on purpose.
defaults:
  schedule: {{stat: every 1m, pipeline: every 1h}}
datasets:
  shapes:  # prepared as TFDS does it, so sizes and features come from its metadata
    path: data/shapes
  street-signs:
    path: data/street-signs
    splits: {{train: 480, validation: 120}}
    features:
      image: {{type: image, shape: [24, 24, 3]}}
      label: {{type: int, min: 0, max: 2}}
  pets:
    path: data/pets
    splits: {{train: 36, test: 12}}
  traffic:  # images with YOLO labels
    path: data/traffic
  reviews:
    path: data/reviews
    splits: {{train: 200, test: 50}}
    features:
      stars: {{type: int, min: 1, max: 5}}
  orders:  # a feed: one folder a day
    path: data/orders
    changes: append
    feed: {{every: 1d, late: 12h}}
  archive:  # an empty mount point
    path: data/archive
    splits: {{train: 90_000}}
"""
_FEATURES = "tensorflow_datasets.core.features"


def _picture(rng: random.Random, label: int, kind: str = "PNG", side: int = 24) -> bytes:
    image = Image.new("RGB", (side, side), tuple(rng.randrange(150, 256) for _ in range(3)))
    ImageDraw.Draw(image).regular_polygon(
        (side / 2, side / 2, side / 3), 3 + label, rng.randrange(360), fill=rng.randrange(1 << 23)
    )
    image.save(encoded := io.BytesIO(), kind)
    return encoded.getvalue()


def _write(path: Path, data: bytes | str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())


def _shards(rng: random.Random, folder: Path, prefix: str, count: int, records: int) -> None:
    for index in range(count):
        labels = (rng.randrange(3) for _ in range(records))
        frames = (frame(serialize({"image": _picture(rng, label), "label": label})) for label in labels)
        _write(folder / f"{prefix}-{index:05d}-of-{count:05d}", b"".join(frames))


def _tfds(rng: random.Random, folder: Path) -> None:
    sizes = {"train": 4, "test": 1}
    for split, count in sizes.items():
        _shards(rng, folder, f"shapes-{split}.tfrecord", count, 75)
    splits = [{"name": split, "shardLengths": ["75"] * count} for split, count in sizes.items()]
    _write(folder / "dataset_info.json", json.dumps({"name": "shapes", "version": "1.0.0", "splits": splits}))
    features = {
        "image": {
            "pythonClassName": f"{_FEATURES}.image_feature.Image",
            "image": {"dtype": "uint8", "shape": {"dimensions": [24, 24, 3]}},
        },
        "label": {"pythonClassName": f"{_FEATURES}.class_label_feature.ClassLabel", "classLabel": {"numClasses": 3}},
    }
    _write(
        folder / "features.json",
        json.dumps(
            {"pythonClassName": f"{_FEATURES}.features_dict.FeaturesDict", "featuresDict": {"features": features}}
        ),
    )


def _yolo(rng: random.Random, folder: Path) -> None:
    _write(folder / "data.yaml", "train: images/train\nval: images/val\nnames: [triangle, square, pentagon]\n")
    for split, count in (("train", 24), ("val", 6)):
        for index in range(count):
            _write(folder / f"images/{split}/{index:03d}.jpg", _picture(rng, index % 3, "JPEG", 64))
            _write(folder / f"labels/{split}/{index:03d}.txt", f"{index % 3} 0.5 0.5 0.67 0.67\n")


def _day(folder: Path, ago: int) -> Path:
    return folder / f"data/orders/date={now().date() - timedelta(days=ago)}/part-0.csv"


def _orders(rng: random.Random, folder: Path) -> None:
    for ago in range(1, 43):
        is_weekend = (now() - timedelta(days=ago)).weekday() > 4
        rows = range(int((80 if is_weekend else 200) * rng.uniform(0.9, 1.1)))
        lines = (f"{rng.lognormvariate(3, 0.5):.2f},{rng.choice(('de', 'fr', 'jp'))}\n" for _ in rows)
        _write(_day(folder, ago), "price,country\n" + "".join(lines))


def write_sound(folder: Path) -> None:
    rng, data = random.Random(0), folder / "data"
    _write(folder / "registry.yaml", REGISTRY)
    shutil.rmtree(data, ignore_errors=True)
    _tfds(rng, data / "shapes" / "1.0.0")
    _shards(rng, data / "street-signs", "train", 16, 30)
    _shards(rng, data / "street-signs", "validation", 4, 30)
    for split, count in (("train", 12), ("test", 4)):
        for label, name in enumerate(("cat", "dog", "rabbit")):
            for index in range(count):
                _write(data / "pets" / split / name / f"{index:03d}.jpg", _picture(rng, label, "JPEG", 64))
    for split, count in (("train", 200), ("test", 50)):
        rows = (
            f"{split}-{index},{rng.randint(1, 5)},{rng.choice(('fine', 'too slow', 'lovely'))}\n"
            for index in range(count)
        )
        _write(data / "reviews" / f"{split}.csv", "id,stars,text\n" + "".join(rows))
    _yolo(rng, data / "traffic")
    _orders(rng, folder)
    (data / "archive").mkdir()


def damage(folder: Path) -> None:
    cut = folder / "data/street-signs/train-00005-of-00016"
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 2 // 3])
    half = folder / "data/pets/train/dog/007.jpg"
    half.write_bytes(half.read_bytes()[:-200])
    for path in (cut, half):  # or they would look as if they were still being written
        os.utime(path, (time.time() - 3600,) * 2)
    _write(folder / "data/traffic/labels/train/011.txt", "3 0.5 0.5 0.67 0.67\n")  # counted from 1
    shutil.rmtree(_day(folder, 5).parent)
