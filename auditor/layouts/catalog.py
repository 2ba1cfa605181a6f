"""Published split sizes."""

from functools import cache
from importlib.resources import files
from typing import Any

from ruamel.yaml import YAML

from auditor.core.spec import FeatureSpec, Published, SplitSpec
from auditor.core.text import suggestion


def _split(name: str, described: Any) -> SplitSpec:
    if isinstance(described, int):
        return SplitSpec(name, described)
    return SplitSpec(name, described["size"], files=(described["files"],), shards=described["shards"])


@cache
def entries() -> dict[str, Published]:
    found = {}
    for file in sorted((files("auditor.registry") / "catalog").iterdir(), key=lambda each: each.name):
        document = YAML(typ="safe", pure=True).load(file.read_text(encoding="utf-8"))
        for name, entry in document["datasets"].items():
            found[name] = Published(
                name,
                entry.get("version"),
                document["source"],
                tuple(_split(*pair) for pair in entry["splits"].items()),
                tuple(entry["image"]) if "image" in entry else None,
                entry.get("classes"),
                tuple(FeatureSpec(key, **feature) for key, feature in entry.get("features", {}).items()),
                entry.get("aliases", {}),
                entry.get("converted_to"),
            )
    return dict(sorted(found.items()))


def lookup(wanted: str) -> Published:
    """Takes `name`, `name/config` or either with `:version`."""
    name, _, version = wanted.strip().lower().partition(":")
    matches = [entry for key, entry in entries().items() if name in (key, key.partition("/")[0])]
    if not matches:
        raise ValueError(f"`{wanted}` is not in the catalog.{suggestion(name, entries())} `auditor catalog` lists it.")
    if len(matches) > 1:
        raise ValueError(f"`{wanted}` has several configs. Name one of: {', '.join(each.name for each in matches)}.")
    if version and version != matches[0].version:
        raise ValueError(f"the catalog has `{name}` in version {matches[0].version}, not {version}.")
    return matches[0]
