"""What img2dataset writes beside each shard: a table of all that it tried, and how many downloads succeeded."""

import json
from contextlib import suppress
from dataclasses import replace

from auditor.core import names
from auditor.core.plan import Plan, SplitPlan
from auditor.core.text import some
from auditor.core.vocabulary import Code
from auditor.plan import detection, stores
from auditor.plan.layout import Claim
from auditor.plan.survey import MALFORMED, Survey

_ENDING = "_stats.json"


def _with_statistics(survey: Survey) -> list[str]:
    named = (name.removesuffix(_ENDING) for name in survey.ending_in(_ENDING) if not survey.selection.ignores(name))
    return [stem for stem in named if names.base(stem).isdigit()]


def _columns(survey: Survey, name: str) -> frozenset[str]:
    kind = survey.types.by_name(name)
    return (kind and detection.columns_of(survey, kind, survey.files[name])) or frozenset()


def _output(survey: Survey, found: list[str]) -> str | None:
    """The extension of the output that holds the images, or "" for folders. If all is lost, the tables tell."""
    for ending in (".tar", ".tfrecord"):
        if any(stem + ending in survey.files for stem in found):
            return ending
    if any(survey.inside(stem) for stem in found):
        return ""
    table = next((stem for stem in found if f"{stem}.parquet" in survey.files), None)
    if not {"url", "key", "status"} <= (columns := _columns(survey, f"{table}.parquet") if table else frozenset()):
        return None
    return ".parquet" if columns & {"jpg", "png", "webp"} else ".tar"


def stems(survey: Survey) -> list[str]:
    """The stems of the shards that have a statistics file, if the output is tars."""
    found = _with_statistics(survey)
    return found if found and _output(survey, found) == ".tar" else []


def note_losses(survey: Survey) -> None:
    """Reports missing shards of the outputs other than tar: folders of files, Parquet and TFRecord."""
    found = [] if survey.selection.closed else _with_statistics(survey)
    if not found or (ending := _output(survey, found)) in (None, ".tar"):
        return
    for stem in (each for each in found if f"{each}{ending}" not in survey.files and not survey.inside(each)):
        with suppress(*MALFORMED):
            if json.loads(survey.read(stem + _ENDING, guarded=False) or b"")["successes"]:
                stores.promised(survey, f"{stem}{ending}", "its statistics file", None)


def claim(survey: Survey) -> Claim | None:
    if survey.selection.patterns:
        return None
    roots = stores.topmost(survey, map(stores.root_of, stems(survey)))
    return stores.claim(survey, roots, "it has img2dataset's statistics")


def _successes(survey: Survey, name: str) -> int | None:
    with survey.parsing(name):
        return None if (data := survey.read(name)) is None else int(json.loads(data)["successes"])
    return None


def with_promises(survey: Survey, plan: Plan) -> Plan:
    if not (found := stems(survey)):
        return plan
    for stem in found:
        survey.foreign.pop(f"{stem}.parquet", None)
    homes = stores.splits_of(survey, (f"{stem}.tar" for stem in found))
    placed = {shard.name for split in plan.splits for shard in split.shards}
    wanted = [name for name, split in homes.items() if split or name in placed]
    promised = {name: _successes(survey, name.removesuffix(".tar") + _ENDING) for name in wanted}
    for name in (each for each in wanted if each not in survey.files and promised[each]):
        stores.promised(survey, name, "its statistics file", homes[name])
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
        total = stores.total(counts) if counts else None
        return replace(split, shards=shards, promised=total if split.promised is None else split.promised)

    return replace(plan, splits=tuple(map(promising, plan.splits)))
