"""TIFF of any band count and depth."""

import random

import numpy as np
import pytest
import tifffile

from auditor.readers.codecs.description import Picture
from tests.readers.codecs import faults
from tests.readers.codecs.verdicts import is_damaged, outcome
from tests.readers.specimens import written


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("layout", [{}, {"tile": (32, 32)}, {"rowsperstrip": 7, "bigtiff": True}])
@pytest.mark.parametrize(
    ("bands", "dtype"), [(1, "u1"), (3, "u1"), (3, "u2"), (1, "f4"), (2, "i2"), (13, "u2"), (4, "f8")]
)
def test_a_deflated_tiff_is_read_to_its_checksums(bands, dtype, layout):
    rng, pixels = random.Random(1), np.random.default_rng(1).normal(100, 9, (90, 110, bands)).astype(dtype).squeeze()
    options = {"photometric": "rgb" if bands == 3 else "minisblack", "planarconfig": "contig" if bands > 1 else None}
    data = written(lambda out: tifffile.imwrite(out, pixels, compression="zlib", **options, **layout))
    assert outcome(data) == Picture(90, 110)
    for _ in range(15):
        assert is_damaged(faults.holed(data, rng, 1500, 512))
        assert is_damaged(faults.cut(data, rng))
