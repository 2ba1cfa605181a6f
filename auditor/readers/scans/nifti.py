"""A NIfTI volume: its header, and that all its voxels are there."""

import logging
import math
from contextlib import suppress
from typing import Any

import numpy as np
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header
from nibabel.spatialimages import HeaderDataError

from auditor.core import names
from auditor.core.damage import Damage, library_errors
from auditor.core.errors import Unreadable
from auditor.core.labels import Measure
from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, unpacked
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream

_STEP = 1 << 20
_MOST_VALUES = 1000  # a volume with more is no mask
_MOST_AXES = 7
_SILENT = logging.Logger(__name__, logging.CRITICAL)  # nibabel tells of what it mends


def check_file(reading: Reading, stream: Stream) -> None:
    with unpacked(stream) as content:
        is_first_version = Nifti1Header.sizeof_hdr in (
            int.from_bytes(content.peek(4), each) for each in ("little", "big")
        )
        kind: Any = Nifti1Header if is_first_version else Nifti2Header
        block = content.exactly(kind.sizeof_hdr, "inside its header")
        with library_errors("its header", also=(HeaderDataError, KeyError, OverflowError)), np.errstate(all="ignore"):
            header = kind(block, check=False)
            header.check_fix(_SILENT)
            shape, dtype, start = header.get_data_shape(), header.get_data_dtype(), header.get_data_offset()
            placement = header.get_best_affine()[:3].ravel() if header["sform_code"] or header["qform_code"] else []
            slope, intercept = header.get_slope_inter()
        if not 0 < header["dim"][0] <= _MOST_AXES or min(shape) < 0 or start < 0:
            raise Damage(Code.FILE_CORRUPT, "has a header that states no shape.")
        size = math.prod(shape) * dtype.itemsize
        if header["magic"] == header.pair_magic and names.extension(content.name) == "hdr":
            _check_partner(reading, content.name, start + size)
            return
        start = max(start, content.tell())
        where = f"but its header promises {start + size}"
        content.pass_over(start - content.tell(), where)
        values = _few_values(content, dtype, size, where) if reading.options.measure else []
        content.pass_over(start + size - content.tell(), where)
    if reading.options.measure:
        width, height, depth = (*shape, 1, 1)[:3]
        scaled = tuple(each * (slope or 1) + (intercept or 0) for each in values)
        placed = tuple(map(float, placement)) if np.isfinite(placement).all() else ()
        reading.measures[content.name] = Measure(width, height, depth=depth, placement=placed, values=scaled)


def _check_partner(reading: Reading, name: str, promised: int) -> None:
    """A .hdr file has its voxels in an .img file."""
    with suppress(Unreadable):
        partner = reading.tree.stat(f"{names.stem(name)}.img")
        if partner.kind != "file":
            return
        reading.consulted.append(partner)
        if partner.size < promised:
            raise Damage(Code.FILE_TRUNCATED, f"promises {promised} bytes, but {partner.name} has {partner.size}.")


def _few_values(content: Content, dtype: Any, size: int, where: str) -> list[float]:
    """The distinct values of a mask. It stops early, and returns none, in a volume that has many."""
    found, end = set[float](), content.tell() + size
    while dtype.kind in "iuf" and (left := end - content.tell()):
        voxels = np.frombuffer(content.exactly(min(left, _STEP - _STEP % dtype.itemsize), where), dtype)
        starts_of_runs = voxels[np.append(True, voxels[1:] != voxels[:-1])]
        distinct = np.unique(starts_of_runs)
        found.update(distinct[np.isfinite(distinct)][: _MOST_VALUES + 1].tolist())
        if len(found) > _MOST_VALUES:
            return []
    return sorted(found)
