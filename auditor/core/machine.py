"""What this process may use of the machine: the least that its affinity and its cgroups, with their parents, allow."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_SELF = Path("/proc/self")


class Mount(NamedTuple):
    point: str
    kind: str
    source: str
    root: str  # the folder of the file system that appears at the point
    options: tuple[str, ...]


def _lines(path: Path) -> list[str]:
    try:
        return os.fsdecode(path.read_bytes()).rstrip("\n").split("\n")
    except OSError:
        return []


def mounts(process: Path = _SELF) -> list[Mount]:
    """Lists mounts from the kernel's table, which can be read even while a mount hangs."""
    found = []
    for line in _lines(process / "mountinfo"):
        fields = [re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), each) for each in line.split(" ")]
        kind, source, options = fields[fields.index("-") + 1 :][:3]
        found.append(Mount(fields[4], kind, source, fields[3], tuple(options.split(","))))
    return found


def _cgroups(controller: str, process: Path) -> Iterator[Path]:
    """The folder of each cgroup that holds the process, in version 1 and 2."""
    hierarchies = [each for each in mounts(process) if each.kind in ("cgroup", "cgroup2")]
    for line in _lines(process / "cgroup"):
        _, controllers, name = line.split(":", 2)
        for mount in hierarchies:
            is_v1 = controller in controllers.split(",") and controller in mount.options
            if is_v1 or (mount.kind == "cgroup2" and not controllers):
                group = PurePosixPath(name)
                own = group.relative_to(mount.root) if group.is_relative_to(mount.root) else PurePosixPath()
                yield from (Path(mount.point, each) for each in (own, *own.parents))


def cores(process: Path = _SELF) -> int:
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for folder in _cgroups("cpu", process):
        lines = [
            line for name in ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us") for line in _lines(folder / name)
        ]
        with suppress(ValueError):  # no such files, or "max"
            quota, period = map(int, " ".join(lines).split())
            if quota > 0:
                limits.append(math.ceil(quota / period))
    return min(limits)


def memory(process: Path = _SELF) -> int:
    """The memory limit in bytes."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for folder in _cgroups("memory", process):
        names = ("memory.max", "memory.high", "memory.limit_in_bytes")
        lines = [line for name in names for line in _lines(folder / name)]
        # In cgroup v1, memory.stat also gives the limits of parents that a container cannot see.
        lines += [line.removeprefix("hierarchical_memory_limit ") for line in _lines(folder / "memory.stat")]
        limits += [int(line) for line in lines if line.isdigit()]
    return min(limits)
