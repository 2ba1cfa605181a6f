"""What an HDF5 file refers to must exist. The library would give the fill value, or another array, without a word."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from auditor.formats.hdf5.files import at, hdf5_errors, opened
from auditor.model.damage import Damage
from auditor.model.plan import Entry
from auditor.model.vocabulary import Code
from auditor.reading.shard import Reading
from auditor.storage.locations import tree_at
from auditor.storage.stream import Stream
from auditor.storage.tree import Tree

_RESTORE = "Restore it from a good copy."


class Target(NamedTuple):
    file: str  # as the link has it
    place: str
    values: int = 0  # that it must have at least


def sources_of(array: Any) -> list[Target]:
    """Of a virtual array. A name with `%b` stands for as many files as there are."""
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
    """Reports it if it is missing."""
    places = list(_places(reading, own, file))
    for tree, place in places:
        if (entry := tree.stat(place)).kind == "file":
            return tree, entry
    reading.complete = False
    reading.fault(
        Code.FILE_MISSING, places[-1][1], f"is missing, although `{name}` in {own} needs it.", advice=_RESTORE
    )
    return None


def _lack(file: Any, target: Target) -> str | None:
    with hdf5_errors(f"`{target.place}`"):
        try:
            size = getattr(at(file, target.place), "size", 0) or 0
        except KeyError:
            return "does not exist"
    return f"has {size} values in place of {target.values}" if size < target.values else None


def check(reading: Reading, own: str, file: Any, name: str, target: Target) -> str | None:
    """Returns the name of the file that holds the target. None if it is at fault, which is reported."""
    holder, lack = own, None
    if target.file == ".":
        lack = _lack(file, target)
    elif not (found := located(reading, own, name, target.file)):
        return None
    else:
        stream, holder = Stream(*found), found[1].name
        try:
            with opened(reading, stream) as other:
                lack = _lack(other, target)
        except Damage as damage:
            reading.damaged(holder, damage)
            return None
        finally:
            stream.release()
    if lack:
        what = f"has `{name}`, which refers to `{target.place}` in {holder}. That {lack}."
        reading.damaged(own, Damage(Code.FILE_CORRUPT, what, _RESTORE))
    return None if lack else holder
