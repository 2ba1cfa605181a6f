"""Small datasets, written without any of the code under test."""

import io
import json
import random
import struct
import tarfile

import crc32c
from PIL import Image

FEATURES = {"image": {"type": "image"}, "label": {"type": "int", "min": 0, "max": 9}}
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"ab" * 32 + b"\nsize 143000000\n"
WEB_PAGE = b"<!doctype html>\n<title>Sign in</title>\n<p>Your session has ended.\n"
NOISE = random.Random(0)


def masked(data):
    crc = crc32c.crc32c(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def header(length):
    return struct.pack("<Q", length) + masked(struct.pack("<Q", length))


def framed(payloads):
    return b"".join(header(len(payload)) + payload + masked(payload) for payload in payloads)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def _varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _message(tag, content):
    return bytes([tag << 3 | 2]) + _varint(len(content)) + content


def example(**features):
    def feature(value):
        values = value if isinstance(value, list) else [value]
        if values and isinstance(values[0], bytes):
            return _message(1, b"".join(_message(1, each) for each in values))
        if values and isinstance(values[0], float):
            return _message(2, _message(1, struct.pack(f"<{len(values)}f", *values)))
        return _message(3, _message(1, b"".join(map(_varint, values))) if values else b"")

    entries = (
        _message(1, _message(1, name.encode()) + _message(2, feature(value))) for name, value in features.items()
    )
    return _message(1, b"".join(entries))


def picture(kind="PNG", size=(12, 12), mode="RGB", rng=NOISE):
    out = io.BytesIO()
    Image.frombytes("RGB", size, rng.randbytes(3 * size[0] * size[1])).convert(mode).save(out, kind)
    return out.getvalue()


def records(count=40, **replaced):
    """`at13=payload` replaces record 13."""
    return [replaced.get(f"at{index}", example(image=picture(), label=index % 10)) for index in range(count)]


def shards(folder, payloads=None, count=4, prefix="train"):
    payloads = records() if payloads is None else payloads
    step = len(payloads) // count
    return [
        write(folder / f"{prefix}-{at:05d}-of-{count:05d}", framed(payloads[at * step : at * step + step]))
        for at in range(count)
    ]


def tfds(folder, payloads=None, name="toy", version="1.0.0", shape=(12, 12, 3), classes=10):
    """Returns the version folder. It has 40 training records in four shards, and ten test records."""
    home, splits = folder / version, []
    for split, content, count in (("train", payloads or records(), 4), ("test", records(10), 1)):
        shards(home, content, count, f"{name}-{split}.tfrecord")
        splits.append(
            {
                "name": split,
                "shardLengths": [str(len(content) // count)] * count,
                "numBytes": str(sum(map(len, content))),
            }
        )
    write(home / "dataset_info.json", json.dumps({"name": name, "version": version, "splits": splits}))
    package = "tensorflow_datasets.core.features"
    parts = {
        "image": {
            "pythonClassName": f"{package}.image_feature.Image",
            "image": {"dtype": "uint8", "shape": {"dimensions": shape}},
        },
        "label": {
            "pythonClassName": f"{package}.class_label_feature.ClassLabel",
            "classLabel": {"numClasses": classes},
        },
    }
    write(
        home / "features.json",
        json.dumps({"pythonClassName": f"{package}.features_dict.FeaturesDict", "featuresDict": {"features": parts}}),
    )
    return home


def tar(members, form=tarfile.USTAR_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return out.getvalue()


def image_folders(folder, splits=(("train", 3), ("val", 2)), classes=("cat", "dog")):
    for split, count in splits:
        for label in classes:
            for index in range(count):
                write(folder / split / label / f"{index}.jpg", picture("JPEG", (96, 96)))
