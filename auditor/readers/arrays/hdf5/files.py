"""Opens an HDF5 file, and finds its arrays and links. No link is followed, and nothing is locked."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import h5py

from auditor.core.damage import Damage, library_errors
from auditor.core.vocabulary import Code
from auditor.readers.arrays.hdf5.heaps import Guarded
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream

with suppress(ImportError):
    import hdf5plugin  # noqa: F401  (it registers its filters)

_MAGIC = b"\x89HDF\r\n\x1a\n"
_OPTIONS = {"mode": "r", "locking": False, "rdcc_nbytes": 0}  # each chunk is read once, so none is worth a cache


def hdf5_errors(what: str) -> AbstractContextManager[None]:
    """Turns HDF5's errors, which h5py raises as built-in exceptions, into Damage."""
    return library_errors(what, also=(KeyError, RuntimeError, TypeError, OverflowError, IndexError))


def _refusal(reading: Reading, stream: Stream, damage: Damage) -> Damage:
    head = stream.head(HEAD_BYTES)
    if "truncated file" in damage.what or (stream.size < 96 and _MAGIC.startswith(head[: len(_MAGIC)])):
        what = f"ends at byte {stream.size}, before the end that its header states."
        return Damage(Code.FILE_TRUNCATED, what, offset=stream.size)
    if "already open for write" in damage.what:
        what = "is marked as open for writing, so loaders refuse it: its writer is at work, or has crashed."
        return Damage(Code.INCOMPLETE, what, "Let it finish, or write the file again.")
    return reading.not_a("an HDF5 file", head) if "signature not found" in damage.what else damage


@contextmanager
def opened(reading: Reading, stream: Stream, path: str | None = None) -> Iterator[Any]:
    """Opens an HDF5 file. The library finds the other files that it refers to only if it is given a `path`."""
    try:
        with hdf5_errors("its header"):
            file = h5py.File(path or Guarded(stream), **_OPTIONS)
    except Damage as damage:
        raise _refusal(reading, stream, damage) from None
    try:
        yield file
    finally:
        with suppress(OSError, RuntimeError):
            file.close()


@dataclass
class Contents:
    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)  # of the arrays, each under its first name
    soft_links: list[str] = field(default_factory=list)
    outward: dict[str, tuple[str, str]] = field(default_factory=dict)  # the file, and the place in it


def _text(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def at(group: Any, name: str) -> Any:
    return group[name.encode(errors="surrogateescape")]


def contents_of(reading: Reading, group: Any) -> Contents:
    found, links, seen = Contents(), list[tuple[bytes, int]](), set[int]()
    with hdf5_errors("its groups"):
        group.id.links.visit(lambda name, info: links.append((name, info.type)), info=True)
    for name, kind in links:
        reading.progress(0)
        with hdf5_errors(f"the description of `{_text(name)}`"):
            if kind == h5py.h5l.TYPE_SOFT:
                found.soft_links.append(_text(name))
            elif kind == h5py.h5l.TYPE_EXTERNAL:
                file, place = group.id.links.get_val(name)
                found.outward[_text(name)] = _text(file), _text(place)
            elif (address := group.id.links.get_info(name).u) not in seen:
                seen.add(address)
                if isinstance(member := group[name], h5py.Dataset) and member.shape is not None:
                    found.shapes[_text(name)] = member.shape
    return found
