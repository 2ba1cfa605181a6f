"""PyTorch's files as torch/serialization.py writes them, since torch is too large to install for a test."""

import io
import pickle
import struct
import sys
import types
import zipfile
from unittest import mock

_MAGIC = 0x1950A86A20F9469CFC6C
FloatStorage = type("FloatStorage", (), {"__module__": "torch"})


def _naming_storages(tensors, *more):
    class Pickler(pickle.Pickler):
        def persistent_id(self, value):
            if isinstance(value, memoryview):
                return ("storage", FloatStorage, next(keys), "cpu", len(value), *more)
            return None

    keys = map(str, range(len(tensors)))
    with mock.patch.dict(sys.modules, torch=types.SimpleNamespace(FloatStorage=FloatStorage)):
        Pickler(out := io.BytesIO(), 2).dump({name: memoryview(each) for name, each in tensors.items()})
    return out.getvalue()


def torch_zip(tensors, stored=None):
    """`tensors` are flat arrays of float32. `stored` are those whose bytes are written, if others are."""
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("archive/data.pkl", _naming_storages(tensors))
        for key, values in enumerate((stored or tensors).values()):
            archive.writestr(f"archive/data/{key}", values.tobytes())
        archive.writestr("archive/version", "3\n")
    return out.getvalue()


def torch_legacy(tensors):
    start = (pickle.dumps(each, 2) for each in (_MAGIC, 1001, {"little_endian": True}))
    keys = pickle.dumps(list(map(str, range(len(tensors)))), 2)
    storages = (struct.pack("<Q", len(each)) + each.tobytes() for each in tensors.values())
    return b"".join((*start, _naming_storages(tensors, None), keys, *storages))
