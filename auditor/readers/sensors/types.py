"""PLY, PCD, raw sweeps and MCAP."""

import re

from auditor.core import names
from auditor.readers.file_types import CheckedType


class Ply(CheckedType):
    checked_ending = r"\.ply"
    signature = re.compile(rb"ply\s+((comment|obj_info)[^\r\n]*+\s++)*format\s")
    weak_signature = re.compile(rb"ply\s", re.I)
    checker = "auditor.readers.sensors.ply"


class Pcd(CheckedType):
    checked_ending = r"\.pcd"
    signature = re.compile(rb"# \.PCD v")
    weak_signature = re.compile(rb"\s*(#[^\r\n]*+\s++)*(VERSION|FIELDS|COLUMNS)\s")
    checker = "auditor.readers.sensors.pcd"


class Sweep(CheckedType):
    """Points or their labels, with no header. So only a place in KITTI's or nuScenes' folders tells one."""

    checked_ending = f"{names.SWEEP}|{names.SWEEP_LABELS}"
    weak_signature = re.compile(rb".", re.S)
    checker = "auditor.readers.sensors.sweeps"


class Mcap(CheckedType):
    checked_ending = r"\.mcap"
    signature = re.compile(rb"\x89MCAP0\r\n")
    checker = "auditor.readers.sensors.mcap"
