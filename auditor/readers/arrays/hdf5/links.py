"""Checks that HDF5 link targets exist. The library would silently give the fill value, or another array."""

import math
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from auditor.core.damage import Damage
from auditor.core.plan import Entry
from auditor.core.vocabulary import Code
from auditor.readers.arrays.hdf5.files import at, hdf5_errors, opened
from auditor.readers.reading import Reading
from auditor.storage.locations import tree_at
from auditor.storage.stream import open_stream
from auditor.storage.tree import Tree

_RESTORE = "Restore it from a good copy."


class Target(NamedTuple):
    file: str  # as the link has it
    place: str
    values: int = 0  # the least number that it must have


class Holder(NamedTuple):
    file: str
    first_axis: tuple[int, ...]


def sources_of(array: Any) -> list[Target]:
    """The sources of a virtual array. Names with `%b`, which stand for any number of files, are skipped."""
    targets = []
    for source in (each for each in array.virtual_sources() if "%b" not in each.file_name + each.dset_name):
        values = 0
        with suppress(RuntimeError, ValueError):  # the selection has no end
            values = source.vspace.get_select_npoints()
        targets.append(Target(source.file_name.replace("%%", "%"), source.dset_name, values))
    return targets


def _places(reading: Reading, own: str, file: str) -> Iterator[tuple[Tree, str]]:
    """Where the library looks: an absolute name is also tried beside the file."""
    root = reading.tree.local_path("")
    if not posixpath.isabs(file):
        yield reading.tree, posixpath.normpath(posixpath.join(posixpath.dirname(own), file))
        return
    if root:
        yield (reading.tree, file.removeprefix(root)) if file.startswith(root) else (tree_at("/"), file)
    yield reading.tree, posixpath.join(posixpath.dirname(own), posixpath.basename(file))


def located(reading: Reading, own: str, name: str, file: str) -> tuple[Tree, Entry] | None:
    """Finds the file that a link refers to, or reports it as missing."""
    places = list(_places(reading, own, file))
    for tree, place in places:
        if (entry := tree.stat(place)).kind == "file":
            reading.consulted.append(entry)
            return tree, entry
    reading.consulted.append(entry)
    reading.complete = False
    reading.report(
        Code.FILE_MISSING, places[-1][1], f"is missing, although `{name}` in {own} needs it.", advice=_RESTORE
    )
    return None


def _shape_of(file: Any, target: Target) -> tuple[int, ...] | None:
    """The target's shape: empty for a group, and None if it does not exist."""
    with hdf5_errors(f"`{target.place}`"):
        try:
            return getattr(at(file, target.place), "shape", None) or ()
        except KeyError:
            return None


def check(reading: Reading, own: str, file: Any, name: str, target: Target) -> Holder | None:
    """Checks a link, and returns the file that holds its target. A bad target is reported, and gives None."""
    if target.file == ".":
        holder, shape = own, _shape_of(file, target)
    elif not (found := located(reading, own, name, target.file)):
        return None
    else:
        holder = found[1].name
        try:
            with open_stream(*found) as stream, opened(reading, stream) as other:
                shape = _shape_of(other, target)
        except Damage as damage:
            reading.damaged(holder, damage)
            return None
    if shape is not None and math.prod(shape) >= target.values:
        return Holder(holder, shape[:1])
    lack = "does not exist" if shape is None else f"has {math.prod(shape)} values in place of {target.values}"
    what = f"has `{name}`, which refers to `{target.place}` in {holder}. That {lack}."
    reading.damaged(own, Damage(Code.FILE_CORRUPT, what, _RESTORE))
    return None
