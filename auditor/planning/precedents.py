"""A dataset keeps the format and splits that it last passed with, so that better detection raises no alarm."""

from collections.abc import Callable
from dataclasses import replace

from auditor.model.finding import finding
from auditor.model.plan import Listing, Plan, Precedent
from auditor.model.spec import DatasetSpec
from auditor.model.text import plural, some
from auditor.model.vocabulary import BYTES_ONLY, Code, Rules

Planner = Callable[[str | None, Precedent | None], Plan]
"""Plans the listing in a format and, if given a precedent, under the first rules."""


def followed(precedent: Precedent, listing: Listing, stated: str | None, planner: Planner) -> Plan:
    fresh = plan = planner(stated, None)
    if plan.format == precedent.format and precedent.rules is Rules.CURRENT:
        return plan
    listed = {entry.name for entry in listing.entries}
    before = {(split, name) for split, files in precedent.splits.items() for name in files if name in listed}
    if plan.format != precedent.format and (before or not plan.usable):  # with none left, the data was replaced
        stated = precedent.format
        plan = planner(stated, None)
    if precedent.rules is Rules.FIRST and (moved := len(before ^ _places(plan))):
        older = planner(stated, precedent)
        plan = older if older.usable and len(before ^ _places(older)) < moved else plan
    if not (before and plan.usable):
        return plan if plan.usable else fresh
    if plan.format != fresh.format:
        instead = f"take it for {fresh.format}" if fresh.format else "not know its format"
        message = f"It is still read as {plan.format}, as when it last passed, although a first audit would {instead}."
        other = f"Set `format: {fresh.format}` to change over, or" if fresh.format else "Set"
        advice = f"{other} `format: {plan.format}` to keep it so."
    elif plan.rules is Rules.FIRST:
        splits = some(f"{split.name} ({plural(len(split.files), 'file')})" for split in fresh.splits)
        message = "Its files stay in the splits that they last passed in."
        advice = (
            f"A first audit would find: {splits}. To change over, set `format: {plan.format}` or, if that is set, "
            "name each split's `files`."
        )
    else:
        return plan
    return replace(plan, findings=(*plan.findings, finding(Code.ODDITY, message, advice)))


def with_hint(spec: DatasetSpec, plan: Plan, planner: Planner) -> Plan:
    """An entry may count transcripts or masks too. A lost file can look the same, so that is not taken for granted."""
    if spec.format or not (medium := plan.split_traits.medium) or _sizes_fit(spec, plan):
        return plan
    older, counted = (plan.reader, "image") if medium == "image" else (BYTES_ONLY, "file")
    if older == plan.format or not _sizes_fit(spec, planner(older, None)):
        return plan
    message = f"It is read as {plan.format}, but the entry's sizes fit if every {counted} is a record."
    advice = f"If that is meant, set `format: {older}`."
    return replace(plan, findings=(*plan.findings, finding(Code.ODDITY, message, advice)))


def _sizes_fit(spec: DatasetSpec, plan: Plan) -> bool:
    counts = {split.name: sum(len(shard.files) for shard in split.shards) for split in plan.splits}
    return all(split.size in (None, counts.get(name, 0)) for name, split in spec.declared_splits().items())


def _places(plan: Plan) -> set[tuple[str, str]]:
    return {(split.name, entry.name) for split in plan.splits for entry in split.files}
