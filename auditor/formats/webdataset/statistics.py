"""What img2dataset writes beside each tar: a table of all that it tried, and how many downloads succeeded."""

import json
from dataclasses import replace

from auditor.model.plan import Layout, SplitPlan
from auditor.model.text import brief, some
from auditor.model.vocabulary import Code
from auditor.planning import stores
from auditor.planning.format import Claim
from auditor.planning.survey import MALFORMED, Survey

_ENDING = "_stats.json"


def stems(survey: Survey) -> list[str]:
    """Of the shards that have statistics. Empty unless some of them are tars."""
    named = (name.removesuffix(_ENDING) for name in survey.ending_in(_ENDING) if not survey.reach.ignores(name))
    found = [stem for stem in named if stem.rpartition("/")[2].isdigit()]
    return found if any(f"{stem}.tar" in survey.files for stem in found) else []


def claim(survey: Survey) -> Claim | None:
    if survey.reach.patterns:
        return None
    roots = stores.topmost(survey, map(stores.root_of, stems(survey)))
    return stores.claim(survey, roots, "its tars have img2dataset's statistics beside them")


def _successes(survey: Survey, name: str) -> int | None:
    try:
        return None if (data := survey.read(name)) is None else int(json.loads(data)["successes"])
    except (*MALFORMED, OverflowError) as error:
        survey.invalid(name, f"cannot be understood ({brief(repr(error), 100)})")
        return None


def with_promises(survey: Survey, layout: Layout) -> Layout:
    if not (found := stems(survey)):
        return layout
    for stem in found:
        survey.foreign.pop(f"{stem}.parquet", None)
    homes = stores.splits_of(survey, (f"{stem}.tar" for stem in found))
    placed = {shard.name for split in layout.splits for shard in split.shards}
    wanted = [name for name, split in homes.items() if split or name in placed]
    promised = {name: _successes(survey, name.removesuffix(".tar") + _ENDING) for name in wanted}
    for name in (each for each in wanted if each not in survey.files and promised[each]):
        stores.report_missing(survey, name, "its statistics file", homes[name])
    folders = set(map(stores.root_of, wanted))
    if bare := sorted(name for name in placed - promised.keys() if stores.root_of(name) in folders):
        message = f"No statistics lie beside {some(bare, 3)}, so img2dataset may not have finished there."
        survey.report(Code.ODDITY, message, file=bare[0])
        for name in bare:
            survey.foreign.pop(f"{name.removesuffix('.tar')}.parquet", None)

    def promising(split: SplitPlan) -> SplitPlan:
        shards = tuple(replace(each, promised=promised.get(each.name)) for each in split.shards)
        lost = [count for name, count in promised.items() if name not in placed and homes[name] == split.name]
        counts = [*(each.promised for each in shards), *lost]
        total = None if None in counts or not counts else sum(filter(None, counts))
        return replace(split, shards=shards, promised=total if split.promised is None else split.promised)

    return replace(layout, splits=tuple(map(promising, layout.splits)))
