"""One sound file of every type that holds no records, and the forms of text and JSON that need their names."""

import gzip
import json
import pickle

import numpy as np
import safetensors.numpy
import yaml
from pydicom import uid

from auditor.plugin import Specimen
from tests.readers.specimens import LINES, TABLE, among
from tests.support import scans, sensors, tensors

TENSORS = {name: np.random.default_rng(0).random(size, np.float32) for name, size in (("latent", 200), ("text", 30))}
ROWS = TABLE.to_pylist()
SAFETENSORS = safetensors.numpy.save(TENSORS)
TORCH = tensors.torch_zip(TENSORS)
MCAP = sensors.mcap(enable_data_crcs=True)
XML = ("<?xml version='1.0'?>\n<rows>" + "".join(f"<row>{row['text']}</row>" for row in ROWS) + "</rows>").encode()
CONLL = "".join(f"Ada B-PER\nsaw O\n{row['text']} O\n\n" for row in ROWS).encode()
ARFF = b"@relation r\n@attribute a numeric\n@attribute b string\n@data\n" + b"1,word\n" * 12
DOCUMENTS = {f"train/review{at}.txt": f"{at}: ".encode() + LINES for at in range(12)}
OBJECTS = {f"train/task{at}.json": json.dumps(row | {"more": "words " * 20}).encode() for at, row in enumerate(ROWS)}


def paired(name, content, **options):
    """Of a file that is cut inside its signature, only its sibling says what it was."""
    return Specimen("files", name, content, 2, beside={name.replace(".", "1.", 1): content}, **options)


def _inside(content, part):
    return range(content.index(part), content.index(part) + len(part))


CHECKED = {
    each.name: each
    for each in (
        paired("a.safetensors", SAFETENSORS),
        paired("a.pt", TORCH, checksummed=_inside(TORCH, TENSORS["latent"].tobytes())),
        paired("legacy.pth", tensors.torch_legacy(TENSORS), takes_trailer=True),
        paired("a.pkl", pickle.dumps(ROWS), takes_trailer=True),
        paired("a.nii", scans.nifti(), takes_trailer=True),
        paired("a.nii.gz", scans.packed(), checksummed=range(20, 700)),
        paired("a.dcm", scans.dicom()),
        paired("jpeg.dcm", scans.dicom(syntax=uid.JPEGBaseline8Bit), padding=4),
        paired("a.ply", sensors.ply(corners=[3] * 40 + [4, 3])),
        paired("text.ply", sensors.ply(text=True), padding=25, takes_trailer=True),
        paired("a.pcd", sensors.pcd()),
        paired("velodyne/000000.bin", sensors.points().tobytes(), framed=False),
        paired("a.mcap", MCAP, checksummed=range(20, len(MCAP) - 20)),
        paired("a.xml", XML),
        paired("a.yaml", yaml.dump(ROWS).encode(), framed=False, takes_trailer=True),
        paired("a.dat.gz", gzip.compress(SAFETENSORS[::-1]), checksummed=range(20, 800)),
    )
}
FORMS = (
    Specimen("text", "train.conll", CONLL, 12, framed=False, padding=2),
    Specimen("text", "train.arff", ARFF, 12, framed=False, padding=1),
    among("text", {"train.de": LINES, "train.en": LINES}, "train.de", framed=False),
    Specimen("json", "train.json", json.dumps({"version": 2, "data": ROWS}).encode(), 12),
    among("text", DOCUMENTS, "train/review3.txt", framed=False),
    among("json", OBJECTS, "train/task3.json"),
    among("segmentation", scans.nnunet(2), "labelsTr/limb_000.nii.gz", 2),
)
