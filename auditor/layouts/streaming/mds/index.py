"""What an MDS index says of each shard."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from auditor.layouts.streaming.indexes import Form, Listed
from auditor.storage.digests import can_compute

CODECS = {"br": "brotli", "bz2": "bz2", "gz": "gzip", "snappy": "snappy", "zstd": "zstd"}
_VERSION = 2


class Column(NamedTuple):
    name: str
    encoding: str
    size: int | None


class Written(NamedTuple):
    """A shard's context: its columns and compression."""

    columns: tuple[Column, ...]
    codec: str | None = None


def columns_of(described: Mapping[str, Any]) -> tuple[Column, ...]:
    """The columns that an index entry or a shard describes. Raises one of MALFORMED."""
    lists = (tuple(described[f"column_{each}"]) for each in ("names", "encodings", "sizes"))
    return _columns(*lists)


@lru_cache(maxsize=16)  # so that a thousand shards share one
def _columns(names: tuple[str, ...], encodings: tuple[str, ...], sizes: tuple[int | None, ...]) -> tuple[Column, ...]:
    if len(set(names)) < len(names) or any(each is not None and each < 0 for each in sizes):
        raise ValueError("its columns have equal names, or a negative size")
    listed = zip(names, encodings, sizes, strict=True)
    return tuple(Column(str(name), str(encoding), int(size) if size else None) for name, encoding, size in listed)


def _form(file: Mapping[str, Any], context: Written) -> Form:
    known = sorted((each for each in file["hashes"] if can_compute(each)), key=lambda each: not each.startswith("xxh"))
    checksum = (known[0], str(file["hashes"][known[0]]).lower()) if known else None
    return Form(file["basename"], context, int(file["bytes"]), checksum)


def shards_of(index: Any) -> Iterator[Listed]:
    if index["version"] != _VERSION:
        raise NotImplementedError(f"shards of version {index['version']}")
    for shard in index["shards"]:
        if shard["format"] != "mds":
            raise NotImplementedError(f"shards in {shard['format']}")
        columns = columns_of(shard)
        forms = [_form(shard["raw_data"], Written(columns))]
        if shard.get("zip_data"):
            forms.insert(0, _form(shard["zip_data"], Written(columns, CODECS[shard["compression"].partition(":")[0]])))
        yield Listed(tuple(forms), int(shard["samples"]))
