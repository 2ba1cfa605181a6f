"""Zarr 2 and 3: arrays with a file for each chunk, or for each shard of chunks."""

import json
import re
from collections import defaultdict
from contextlib import suppress

from auditor.core import names
from auditor.core.options import RecordOption
from auditor.core.plan import Entry
from auditor.core.rewrites import Rows
from auditor.core.traits import Traits
from auditor.layouts.arrays import array_files
from auditor.plan import stores
from auditor.plan.survey import MALFORMED, Survey
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream

_MARKS = ("zarr.json", ".zarray", ".zgroup", ".zmetadata")
_MOST_METADATA = 1 << 20
_MOST_COMPANIONS = 64


def _is_array(survey: Survey, root: str) -> bool:
    with suppress(*MALFORMED):
        return "shape" in json.loads(survey.head(f"{root}zarr.json", _MOST_METADATA))
    return f"{root}.zarray" in survey.files


def _belong_together(survey: Survey, parent: str, roots: list[str]) -> bool:
    """Whether sibling arrays form one store: images.zarr and labels.zarr, or a group that lost its metadata."""
    own = [names.base(root[:-1]) for root in roots]
    if len(own) > _MOST_COMPANIONS or any(names.split_of(each, ()) or re.search(r"\d", each) for each in own):
        return False
    found = [array_files.Found(None, each.removesuffix(".zarr"), Entry(each)) for each in own]
    are_named_apart = any(each.endswith(".zarr") for each in own) and not array_files.are_inputs_and_targets(found)
    inside = (each.name for each in stores.files_in(survey, parent) if "/" in each.name[len(parent) :])
    are_alone = all(name.startswith(tuple(roots)) or survey.selection.ignores(name) for name in inside)
    return len(own) > 1 and not are_named_apart and are_alone and all(_is_array(survey, root) for root in roots)


class Zarr(stores.Store):
    name = "zarr"
    record = "a row, where the arrays agree on their first axis; else a store"
    options = RecordOption
    traits = Traits(equal_files=True, names_matter=True)
    requires = ("zarr",)
    extra = "zarr"
    counters = (".zarray", ".zmetadata")
    module = "auditor.layouts.arrays.zarr.reader"
    why = "it has Zarr's metadata"

    def roots(self, survey: Survey) -> list[str]:
        """The roots of the stores. A folder named *.zarr is one, even if it has lost its metadata."""
        marked = {stores.root_of(name) for name in survey.ending_in(*_MARKS) if names.base(name) in _MARKS}
        named = {f"{each}/" for each in survey.listing.folders if each.endswith(".zarr") and survey.inside(each)}
        if survey.spec.shown_path.endswith(".zarr"):
            return [""]
        siblings = defaultdict[str, list[str]](list)
        for root in filter(None, roots := stores.topmost(survey, marked | named)):
            siblings[stores.root_of(root[:-1])].append(root)
        return stores.topmost(
            survey, (*roots, *(each for each, own in siblings.items() if _belong_together(survey, each, own)))
        )

    def rows(self, reading: Reading, stream: Stream, before: bytes | None, *, lists_records: bool) -> Rows:
        from auditor.layouts.arrays.zarr import appends

        if names.base(stream.entry.name) in ("zarr.json", ".zattrs"):
            return appends.of_attributes(stream, before)
        if reading.shard.context:
            return appends.of_chunk(reading, before)
        return super().rows(reading, stream, before, lists_records=lists_records)
