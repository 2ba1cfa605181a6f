"""What a LitData index says of each chunk."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from auditor.layouts.streaming.indexes import Form, Listed

_COMPRESSED = re.compile(r"\.zstd(:\d+)?(?=\.bin$)")
_WITHOUT_SIZES = ("TokensLoader", "TemporalArrayLoader")


class Written(NamedTuple):
    """A chunk's context: how its samples were written."""

    fields: tuple[tuple[str, str], ...]  # the name and the encoding of each
    has_sizes: bool  # a sample starts with the size of each field
    samples_are_packed: bool  # each sample is compressed separately
    codec: str | None = None  # of the whole file
    least_bytes: int = 0
    tokens: int | None = None


def _leaves(tree: Any, path: str = "") -> Iterator[str]:
    """The leaf paths of a PyTorch tree spec of dictionaries and lists."""
    if not tree["type"]:
        yield path or "value"
        return
    children = tree["children_spec"]
    context = (
        json.loads(tree["context"]) if isinstance(tree["context"], str) and "dict" in tree["type"].lower() else None
    )
    for key, child in zip(context if isinstance(context, list) else range(len(children)), children, strict=True):
        yield from _leaves(child, f"{path}/{key}" if path else str(key))


def _names(config: Any) -> list[str]:
    count = len(config["data_format"])
    names = list(_leaves(json.loads(config["data_spec"])[1])) if config.get("data_spec") else []
    if len(set(names)) == len(names) == count:
        return names
    return ["value"] if count == 1 else [str(each) for each in range(count)]


def chunks_of(index: Any) -> Iterator[Listed]:
    if not index["chunks"]:
        return
    config = index["config"]
    if config.get("encryption"):
        raise NotImplementedError("encrypted chunks")
    if (loader := config.get("item_loader") or "PyTreeLoader") not in ("PyTreeLoader", *_WITHOUT_SIZES):
        raise NotImplementedError(f"chunks for {loader}")
    fields = tuple(zip(_names(config), map(str, config["data_format"]), strict=True))
    written = Written(fields, loader not in _WITHOUT_SIZES, config.get("compression_level") == "sample")
    for chunk in index["chunks"]:
        name, has_tokens = chunk["filename"], loader == "TokensLoader" and chunk["dim"] is not None
        plain = written._replace(
            least_bytes=int(chunk["chunk_bytes"]), tokens=int(chunk["dim"]) if has_tokens else None
        )
        forms = [Form(_COMPRESSED.sub("", name), plain)]
        if forms[0].name != name:
            forms.insert(0, Form(name, plain._replace(codec="zstd", least_bytes=0)))
        yield Listed(tuple(forms), int(chunk["chunk_size"]))
