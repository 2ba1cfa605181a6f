"""Delta Lake: the Parquet files that a log calls live, less the rows that it calls deleted."""

from auditor.core.traits import Traits
from auditor.plan import stores
from auditor.plan.survey import Survey

_LOG = "_delta_log"


class Delta(stores.Store):
    name = "delta"
    record = "a live row of the newest version"
    aliases = ("deltalake",)
    traits = Traits(equal_files=True)
    requires = ("pyarrow", "pyroaring")
    module = "auditor.layouts.tables.delta.reader"
    why = f"it has a {_LOG}"
    insists = True

    def roots(self, survey: Survey) -> list[str]:
        logs = [each for each in survey.listing.folders if each.endswith(_LOG) and f"/{each}".endswith(f"/{_LOG}")]
        has_versions = (
            log for log in logs if any(each.name[len(log) + 1 :][:20].isdigit() for each in survey.inside(log))
        )
        unlisted = (log for log in logs if log in survey.listing.unreadable or not survey.inside(log))
        return stores.topmost(survey, map(stores.root_of, (*has_versions, *unlisted)))
