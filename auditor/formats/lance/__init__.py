"""Lance: the fragments that the newest manifest lists, less their deleted rows."""

from collections.abc import Iterator

from auditor.model.plan import Plan
from auditor.model.traits import Traits
from auditor.planning import names, stores
from auditor.planning.format import Claim, Format
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


def _roots(survey: Survey) -> list[str]:
    """A table that has lost its manifests is known by its data."""
    marks = {(names.folder(name), names.extension(name)) for name in survey.ending_in(".manifest", ".lance")}
    own = (
        folder for folder, end in marks if (names.base(folder), end) in (("_versions", "manifest"), ("data", "lance"))
    )
    return stores.topmost(survey, map(stores.root_of, own))


class Lance(Format):
    name = "lance"
    record = "a live row of the newest version"
    aliases = ("lancedb",)
    traits = Traits(equal_files=True)
    requires = ("lance",)
    extra = "lance"

    def claim(self, survey: Survey) -> Claim | None:
        return stores.claim(survey, _roots(survey), "it has Lance's manifests or data", insists=True)

    def plan(self, survey: Survey) -> Plan:
        from auditor.formats.lance import layout

        return layout.plan(survey, _roots(survey) or [""])

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.lance import reader

        return reader.read(reading)
