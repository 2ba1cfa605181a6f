"""LMDB: a folder with a data.mdb, or one file."""

from auditor.core import names
from auditor.core.plan import Plan, Shard
from auditor.plan import detection, stores
from auditor.plan.layout import Claim, Layout
from auditor.plan.survey import Survey

_DATA, _LOCK = "data.mdb", "lock.mdb"


def _roots(survey: Survey) -> list[str]:
    """The folders that hold a database. One may lie inside another."""
    marks = (name for name in survey.ending_in(".mdb") if names.base(name) in (_DATA, _LOCK))
    return sorted(
        {stores.root_of(name) for name in marks if not survey.selection.ignores(stores.root_of(name) + _DATA)}
    )


class LmdbLayout(Layout):
    name = "lmdb"

    def claim(self, survey: Survey) -> Claim | None:
        return stores.claim(survey, _roots(survey), f"it has a {_DATA} or a {_LOCK}")

    def plan(self, survey: Survey) -> Plan:
        matched, others, kinds = detection.sorting_of(survey)
        named = [each for entries in matched.values() for each in entries]
        own = self.file_type(survey)
        if survey.listing.single_file:
            lone = others
        else:
            lone = [*kinds.get(own, ()), *detection.types_of(survey, named).get(own, ())]
        files = {each.name for each in lone} | {root + _DATA for root in _roots(survey)}
        locked = (name.removesuffix("-lock") for name in survey.ending_in("mdb-lock"))
        files |= {name for name in locked if not survey.selection.ignores(name)}
        survey.skipped += survey.ending_in(_LOCK, "mdb-lock")  # every reader writes to it
        planned = stores.Parts(survey)
        for name, split in stores.splits_of(survey, sorted(files)).items():
            if planned.wants(split):
                entry = stores.promised(survey, name, "the lock beside it", split)
                planned.add(split, [Shard((entry,))] if entry else [])
        return planned.layout()
