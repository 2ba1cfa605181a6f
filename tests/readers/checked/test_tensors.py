"""safetensors, PyTorch's files and pickles."""

import gzip
import json
import lzma
import os
import pickle
import struct
import zlib

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy

from auditor.readers.tensors import torch_files
from tests.readers.checked.files import checked, flipped, holed, verdict
from tests.readers.checked.specimens import ROWS, SAFETENSORS, TENSORS, TORCH
from tests.support import tensors
from tests.support.writers import write

LEGACY = tensors.torch_legacy(TENSORS)


def with_header(header, size):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + b"\1" * size


def tensor(start, end, shape=(2,), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (with_header({"a": tensor(0, 8), "b": tensor(8, 16), "__metadata__": {"by": "me"}}, 16), "decoded"),
        (with_header({"empty": tensor(0, 0, (0, 4)), "scalar": tensor(0, 4, ())}, 4), "decoded"),
        (with_header({}, 0), "decoded"),
        (with_header({"a": tensor(0, 8)}, 7), "file_truncated"),
        (with_header({"a": tensor(0, 8)}, 9), "file_corrupt"),
        (with_header({"a": tensor(0, 8), "b": tensor(4, 12)}, 12), "file_corrupt"),
        (with_header({"a": tensor(0, 8), "b": tensor(12, 20)}, 20), "file_corrupt"),
        (with_header({"a": tensor(0, 8, (3,))}, 8), "file_corrupt"),
        (with_header({"a": tensor(0, 8, dtype="F33")}, 8), "file_corrupt"),
        (with_header({"a": tensor(0, 1 << 50, (1 << 48,))}, 8), "file_truncated"),
        (b"\xff" * 8 + SAFETENSORS[8:], "file_truncated"),
    ],
)
def test_safetensors_gets_the_verdict_of_its_library(tmp_path, content, expected):
    assert verdict(tmp_path, "a.safetensors", content) == expected
    if expected == "decoded":
        safetensors.deserialize(content)
    else:
        with pytest.raises(safetensors.SafetensorError):
            safetensors.deserialize(content)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, np.int64, np.uint8])
def test_the_values_of_safetensors_are_profiled_across_files(lab, data, dtype):
    for at in range(2):
        write(
            data / f"{at}.safetensors", safetensors.numpy.save({"latent": np.arange(4 * at, 4 * at + 4).astype(dtype)})
        )
    profile = lab.check().splits[0].profile["latent"]
    assert (profile["min"], profile["max"], profile["mean"]) == (0, 7, 3.5)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (TORCH, "parsed"),
        (LEGACY, "parsed"),
        (gzip.compress(LEGACY), "parsed"),
        (flipped(TORCH, len(TORCH) // 2), "file_corrupt"),
        (tensors.torch_zip(TENSORS, {"latent": TENSORS["latent"]}), "file_corrupt"),
        (tensors.torch_zip(TENSORS, TENSORS | {"text": TENSORS["text"][1:]}), "file_corrupt"),
        (LEGACY[:-1], "file_truncated"),
        (flipped(LEGACY, LEGACY.index(TENSORS["text"].tobytes()) - 8), "file_corrupt"),
    ],
)
def test_the_storages_of_pytorch_are_held_to_its_pickle(tmp_path, content, expected):
    assert verdict(tmp_path, "a.pt", content) == expected


def test_a_legacy_file_with_a_long_pickle_is_still_followed_to_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(torch_files, "_MOST_PARSED_BYTES", 100)
    assert verdict(tmp_path, "a.pt", LEGACY) == "digested"
    assert verdict(tmp_path, "a.pt", LEGACY[:150]) == "file_truncated"


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_is_whole_only_at_its_end(tmp_path, protocol):
    content = pickle.dumps({"rows": ROWS, "array": np.arange(300), "set": {1, 2}, "long": 1 << 3000}, protocol)
    assert verdict(tmp_path, "a.pkl", content) == "parsed"
    assert verdict(tmp_path, "a.pkl", content * 3) == "parsed"
    assert verdict(tmp_path, "a.pkl", zlib.compress(content)) == "parsed"
    for keep in range(20, len(content), 97):
        assert verdict(tmp_path, "a.pkl", content[:keep]) == "file_truncated", keep
        assert verdict(tmp_path, "a.pkl", content + content[:keep]) == "file_truncated", keep


def test_a_hole_among_the_instructions_of_a_pickle_is_damage(tmp_path):
    assert verdict(tmp_path, "a.pkl", holed(pickle.dumps(list(range(999))), 500)) == "file_corrupt"


def test_a_pickle_that_claims_a_terabyte_is_cut(tmp_path):
    assert verdict(tmp_path, "a.pkl", b"\x80\x04\x8e" + struct.pack("<Q", 1 << 40) + b"few.") == "file_truncated"


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    seen = checked(tmp_path, {"a.pkl": pickle.dumps(Trap()), "b.pt": pickle.dumps(Trap(), 2)})
    assert (seen.findings, (tmp_path / "ran").exists()) == ((), False)


@pytest.mark.parametrize("name", ["train.pt", "site.pth"])
def test_text_with_such_an_ending_is_no_damage(tmp_path, name):
    assert verdict(tmp_path, name, "Olá, mundo.\n") == "digested"


def test_a_pickle_is_known_by_its_start_and_raw_lzma_is_no_damage(tmp_path):
    assert verdict(tmp_path, "ind.cora.allx", pickle.dumps(np.arange(99), 2)[:-9]) == "file_truncated"
    content = pickle.dumps(ROWS)
    assert checked(tmp_path, {"a.pkl": content, "b.pkl": lzma.compress(content, lzma.FORMAT_ALONE)}).findings == ()
