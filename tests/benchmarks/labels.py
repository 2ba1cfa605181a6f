"""Datasets with labels, at the size of the real ones."""

import sys

from tests.benchmarks import workloads
from tests.benchmarks.measure import MB, Figure, audit, best, peak_memory

LOAD = "import sys; from pycocotools.coco import COCO; COCO(sys.argv[1])"


def coco(root):
    """The images are taken off by subtracting a scan of them alone."""
    folder = workloads.coco(root, 118_000, 860_000)
    file = folder / "data/annotations/instances_train2017.json"
    scan, of_images = audit(folder, "scan"), audit(folder, "scan", format="imagefolder", ignore="annotations")
    whole, images, theirs = best(3, scan, of_images, [sys.executable, "-c", LOAD, file])
    what = f"{file.stat().st_size / MB:.0f} MB ({whole:.1f} s less {images:.1f} s), over pycocotools"
    yield Figure(what, (whole - images) / theirs, "x", most=1)
    yield Figure("memory of all processes", peak_memory(scan)[0], "MB", most=600)


def yolo(root):
    few, many = best(3, *(audit(workloads.yolo(root, count), "scan") for count in (10_000, 100_000)))
    yield Figure(f"time per image, 100,000 ({many:.1f} s) over 10,000", many / few / 10, "x", most=1.3)
