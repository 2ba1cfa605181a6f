"""Helpers around Lance's own library."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import lance

from auditor.core.damage import library_errors
from auditor.core.plan import Entry, Shard

_SOURCE_PLACE = re.compile(r",? (location: )?\S+\.rs:\d+:\d+")


class Fragment(NamedTuple):
    """A shard's context: where to find its fragment."""

    root: str
    manifest: Entry
    version: int
    number: int
    makeup: str  # a digest of the table's schema, and of the columns in each of the fragment's files

    def cache_key(self, shard: Shard) -> str:
        return self.makeup


@contextmanager
def lance_errors(what: str) -> Iterator[None]:
    """Turns Lance's errors into Damage, including Rust panics, which are not an Exception."""
    with library_errors(what):
        try:
            yield
        except BaseException as error:
            text = _SOURCE_PLACE.sub("", str(error)).rstrip(". ")
            if isinstance(error, NotImplementedError) or re.search(
                r"Not supported|cannot be read by this version", text
            ):
                raise NotImplementedError(text) from None
            if isinstance(error, ValueError | OSError | RuntimeError) or type(error).__name__ == "PanicException":
                raise ValueError(text) from None
            raise


def opened(folder: str, version: int) -> Any:
    return lance.dataset(folder, version=version)


def indices_of(dataset: Any) -> Iterator[tuple[str, int | None]]:
    """The folder and size of each index, except the library's internal ones, which may have no files."""
    with suppress(ValueError, OSError):  # an old manifest says too little to describe them
        for index in (each for each in dataset.describe_indices() if not each.name.startswith("__")):
            own = (each for each in index.segments if getattr(each, "base_id", None) is None)
            yield from ((str(each.uuid), each.size_bytes) for each in own)
