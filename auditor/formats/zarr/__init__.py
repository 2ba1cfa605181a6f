"""Zarr 2 and 3: arrays with a file for each chunk, or for each shard of chunks."""

from collections.abc import Iterator

from auditor.model.plan import Layout
from auditor.model.traits import Traits
from auditor.planning import names, stores
from auditor.planning.format import Claim, Format
from auditor.planning.survey import Survey
from auditor.reading.first_axes import RecordOption
from auditor.reading.shard import Reading
from auditor.records.blocks import Block

_MARKS = ("zarr.json", ".zarray", ".zgroup", ".zmetadata")


def _roots(survey: Survey) -> list[str]:
    """A folder that is named as a store is one, even if it has lost its own metadata."""
    marked = {stores.root_of(name) for name in survey.ending_in(*_MARKS) if names.base(name) in _MARKS}
    named = {parent for root in marked for parent in stores.parents_of(root) if parent.endswith(".zarr/")}
    is_itself = bool(marked) and survey.spec.shown_path.endswith(".zarr")
    return [""] if is_itself else stores.topmost(survey, marked | named)


class Zarr(Format):
    name = "zarr"
    record = "a row, where the arrays agree on their first axis; else a store"
    options = RecordOption
    traits = Traits(equal_files=True, names_matter=True)
    requires = ("zarr",)
    extra = "zarr"

    def claim(self, survey: Survey) -> Claim | None:
        return stores.claim(survey, _roots(survey), "it has Zarr's metadata")

    def plan(self, survey: Survey) -> Layout:
        from auditor.formats.zarr import layout

        return layout.plan(survey, _roots(survey) or [""])

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.zarr import reader

        return reader.read(reading)
