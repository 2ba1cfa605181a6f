"""Text, tensors, scans and sensors against their own libraries. Above 1, we are faster."""

import gzip
import io
import json
import pickle
import random
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
import safetensors.numpy
import yaml

from tests.benchmarks import workloads
from tests.benchmarks.measure import MB, Figure, audit, best
from tests.benchmarks.speed import RECORDS
from tests.support import scans, sensors
from tests.support.writers import write

FLOOR = 0.8
_NUMBER = "number"  # each file of text gets its own, since equal shards are an error
_CYRILLIC = "".join(map(chr, range(0x430, 0x450)))


@cache
def _sentences(count, letters="etaoinshrdlu"):
    rng = random.Random(0)
    words = ["".join(rng.choices(letters, k=rng.randrange(2, 9))) for _ in range(5000)]
    return [_NUMBER, *(" ".join(rng.choices(words, k=rng.randrange(5, 35))) for _ in range(count))]


def _lines(times, *letters):
    return "".join(f"{each}\n" for each in _sentences(10_000, *letters)) * times


def _conll():
    return "".join(each.replace(" ", " NN O\n") + " NN B-LOC\n\n" for each in _sentences(10_000)) * 20


def _rows(count):
    return [{"id": at, "question": text, "answers": [text[:9]]} for at, text in enumerate(_sentences(count))]


def _xml():
    return (
        "<rows>\n" + "".join(f'<row id="{at}">{text}</row>\n' for at, text in enumerate(_sentences(99_000))) + "</rows>"
    )


def _latents():
    rng = np.random.default_rng(0)
    return {f"layer{at}": rng.random(1 << 18, np.float32) for at in range(16)}


def _torch(**options):
    import torch

    torch.save({name: torch.from_numpy(each) for name, each in _latents().items()}, out := io.BytesIO(), **options)
    return out.getvalue()


def _numbered(name, count, make):
    def fill(data, most):
        is_text = isinstance(content := make(), str)
        for at in range(min(count, most)):
            write(data / name.format(at), content.replace(_NUMBER, f"{at}", 1) if is_text else content)

    return fill


def _slices(data, most):
    for at in range(min(3000, most)):
        write(data / f"case{at // 100}/IM{at:05d}", scans.dicom(at, side=512))


def _cases(data, most):
    volume, mask = scans.packed(scans.voxels((256, 256, 64))), scans.packed(scans.organs((256, 256, 64)))
    for at in range(min(48, most)):
        write(data / f"imagesTr/a_{at}_0000.nii.gz", volume)
        write(data / f"labelsTr/a_{at}.nii.gz", mask)
    write(data / "dataset.json", json.dumps({"labels": {"background": 0, "organ": 1}, "file_ending": ".nii.gz"}))


WORKLOADS = {
    "lines of English": ("text", _numbered("train-{}.txt", 16, partial(_lines, 50))),
    "lines of Russian": (
        "text",
        _numbered("train-{}.txt", 16, partial(_lines, 30, _CYRILLIC)),
    ),
    "CoNLL": ("text", _numbered("train-{}.conll", 16, _conll)),
    "documents": ("text", _numbered("train/{}.txt", 50_000, lambda: "\n".join(_sentences(20)))),
    "JSON with one list": ("json", _numbered("train-{}.json", 8, lambda: json.dumps({"data": _rows(200_000)}))),
    "an object in each file": (
        "json",
        _numbered("train/{}.json", 30_000, lambda: json.dumps({"id": _NUMBER, "rows": _sentences(9)})),
    ),
    "XML": ("xml", _numbered("{}.xml", 24, _xml)),
    "YAML": ("yaml", _numbered("{}.yaml", 60, lambda: yaml.dump(_rows(3000)))),
    "safetensors": ("safetensors", _numbered("{}.safetensors", 100, lambda: safetensors.numpy.save(_latents()))),
    "PyTorch": ("torch", _numbered("{}.pt", 100, _torch)),
    "legacy PyTorch": ("torch", _numbered("{}.pt", 100, partial(_torch, _use_new_zipfile_serialization=False))),
    "pickles of rows": ("pickle", _numbered("{}.pkl", 60, lambda: pickle.dumps(_rows(50_000)))),
    "pickles of arrays": ("pickle", _numbered("{}.pkl", 100, lambda: pickle.dumps(_latents()))),
    "nnU-Net": ("nibabel", _cases),
    "DICOM": ("pydicom", _slices),
    "PLY of points": ("plyfile", _numbered("{}.ply", 300, partial(sensors.ply, 400_000))),
    "PLY of triangles": ("plyfile", _numbered("{}.ply", 80, partial(sensors.ply, 20_000, [3] * 40_000))),
    "PCD": ("pypcd4", _numbered("{}.pcd", 800, partial(sensors.pcd, 120_000))),
    "PCD as text": ("pypcd4", _numbered("{}.pcd", 60, partial(sensors.pcd, 120_000, "ascii"))),
    "sweeps": ("numpy", _numbered("velodyne/{:06d}.bin", 800, lambda: sensors.points(120_000).tobytes())),
    "MCAP": ("mcap", _numbered("{}.mcap", 24, partial(sensors.mcap, 2000, 20_000, chunk_size=1 << 20))),
    "gzip": ("gzip", _numbered("{}.dat.gz", 32, lambda: gzip.compress(bytes(range(32)) + _lines(20).encode(), 1))),
}
_FEW_FILES = {"documents": 6, "an object in each file": 6}


def _built(root, name, most):
    return workloads.once(root / f"{name}-{most}", {}, lambda data, _: WORKLOADS[name][1](data, most))


def _megabytes(folder):
    return sum(each.stat().st_size for each in (folder / "data").rglob("*") if each.is_file()) / MB


def _marginal(both, *more):
    """Our megabytes a second, and then the other commands'."""
    times = best(5, *(audit(each, "scan") for each in both), *more)
    size = _megabytes(both[0]) - _megabytes(both[1])
    return [size / (full - few) for full, few in zip(times[::2], times[1::2], strict=True)]


def speed(root):
    (tfrecord,) = _marginal([workloads.tfrecord(root, "tiny", each) for each in (RECORDS["tiny"], 16)])
    for name, (library, _) in WORKLOADS.items():
        both = [_built(root, name, most) for most in (sys.maxsize, _FEW_FILES.get(name, 2))]
        script = [sys.executable, "-P", Path(__file__).with_name("type_libraries.py"), library]
        ours, theirs = _marginal(both, *([*script, each / "data"] for each in both))
        yield Figure(f"{name}: marginal scan, megabytes a second", ours, "")
        yield Figure(f"{name}: marginal scan against {library}", ours / theirs, "x", FLOOR)
        if name.startswith("lines"):
            yield Figure(f"{name}: by bytes, against our scan of small TFRecords", ours / tfrecord, "x", FLOOR)
