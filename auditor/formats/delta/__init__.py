"""Delta Lake: the Parquet files that a log calls live, less the rows that it calls deleted."""

from collections.abc import Iterator

from auditor.model.plan import Plan
from auditor.model.traits import Traits
from auditor.planning import stores
from auditor.planning.format import Claim, Format
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block

_LOG = "_delta_log"


def _roots(survey: Survey) -> list[str]:
    logs = [each for each in survey.listing.folders if each.endswith(_LOG) and f"/{each}".endswith(f"/{_LOG}")]
    has_versions = (log for log in logs if any(each.name[len(log) + 1 :][:20].isdigit() for each in survey.inside(log)))
    unlisted = (log for log in logs if log in survey.listing.unreadable or not survey.inside(log))
    return stores.topmost(survey, map(stores.root_of, (*has_versions, *unlisted)))


class Delta(Format):
    name = "delta"
    record = "a live row of the newest version"
    aliases = ("deltalake",)
    traits = Traits(equal_files=True)
    requires = ("pyarrow", "pyroaring")

    def claim(self, survey: Survey) -> Claim | None:
        return stores.claim(survey, _roots(survey), f"it has a {_LOG}", insists=True)

    def plan(self, survey: Survey) -> Plan:
        from auditor.formats.delta import layout

        return layout.plan(survey, _roots(survey) or [""])

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.delta import reader

        return reader.read(reading)
