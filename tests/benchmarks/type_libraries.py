"""Each type's own library, in a process on each core: `python type_libraries.py KIND FOLDER`."""

import os
import sys
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module

CORES = len(os.sched_getaffinity(0))


def text(builtins, path):
    with builtins.open(path, encoding="utf-8") as file:
        sum(not line.isspace() for line in file)


def opened(load, path):
    with open(path, "rb") as file:
        load(file)


def mcap(library, path):
    opened(lambda file: deque(library.StreamReader(file, validate_crcs=True).records, 0), path)


READERS = {
    "text": ("builtins", text),
    "json": ("json", lambda library, path: opened(library.load, path)),
    "xml": ("xml.etree.ElementTree", lambda library, path: library.parse(path)),
    "yaml": ("yaml", lambda library, path: opened(partial(library.load, Loader=library.CSafeLoader), path)),
    "safetensors": ("safetensors.numpy", lambda library, path: library.load_file(path)),
    "torch": ("torch", lambda library, path: library.load(path)),
    "pickle": ("pickle", lambda library, path: opened(library.load, path)),
    "nibabel": ("nibabel", lambda library, path: library.load(path, mmap=False).dataobj.get_unscaled()),
    "pydicom": ("pydicom", lambda library, path: library.dcmread(path).pixel_array),
    "plyfile": ("plyfile", lambda library, path: library.PlyData.read(path, mmap="c")["vertex"].data.copy()),
    "pypcd4": ("pypcd4", lambda library, path: library.PointCloud.from_path(path)),
    "numpy": ("numpy", lambda library, path: library.fromfile(path, "f4").reshape(-1, 4)),
    "mcap": ("mcap.stream_reader", mcap),
    "gzip": ("gzip", lambda library, path: opened(lambda file: library.GzipFile(fileobj=file).read(), path)),
}


def read(path):
    module, load = READERS[sys.argv[1]]
    load(import_module(module), path)


if __name__ == "__main__":
    files = [os.path.join(parent, name) for parent, _, names in os.walk(sys.argv[2]) for name in names]
    files = sorted(each for each in files if not each.endswith("/dataset.json"))
    import_module(READERS[sys.argv[1]][0])
    with ProcessPoolExecutor(CORES) as pool:
        deque(pool.map(read, files, chunksize=1 + len(files) // 64), 0)
