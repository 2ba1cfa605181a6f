"""Lance: the fragments that the newest manifest lists, less their deleted rows."""

from auditor.core import names
from auditor.core.traits import Traits
from auditor.plan import stores
from auditor.plan.survey import Survey


class Lance(stores.Store):
    name = "lance"
    record = "a live row of the newest version"
    aliases = ("lancedb",)
    traits = Traits(equal_files=True)
    requires = ("lance",)
    extra = "lance"
    module = "auditor.layouts.tables.lance.reader"
    why = "it has Lance's manifests or data"
    insists = True

    def roots(self, survey: Survey) -> list[str]:
        """The table roots, found by their manifests or, if those are lost, by their data files."""
        marks = {(names.folder(name), names.extension(name)) for name in survey.ending_in(".manifest", ".lance")}
        own = (
            folder
            for folder, end in marks
            if (names.base(folder), end) in (("_versions", "manifest"), ("data", "lance"))
        )
        return stores.topmost(survey, map(stores.root_of, own))
