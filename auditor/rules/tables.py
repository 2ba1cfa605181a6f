"""Tables with versions. Their files come and go, so the log says whether rows were lost."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from auditor.core.damage import RESTORE_IF_UNMEANT
from auditor.core.finding import Finding, finding
from auditor.core.plan import Plan
from auditor.core.snapshot import Snapshot
from auditor.core.text import some
from auditor.core.versions import TableVersion
from auditor.core.vocabulary import Code


def _in_both(before: Snapshot, now: Snapshot | Plan) -> Iterator[tuple[str, TableVersion, TableVersion]]:
    return ((folder, before.tables[folder], table) for folder, table in now.tables.items() if folder in before.tables)


def have_moved(before: Snapshot, now: Mapping[str, TableVersion]) -> bool:
    return any(table.number != before.tables.get(folder, table).number for folder, table in now.items())


def is_bookkeeping(name: str, tables: Mapping[str, TableVersion]) -> bool:
    inside = ((name.removeprefix(folder), table) for folder, table in tables.items() if name.startswith(folder))
    return any(re.match(table.bookkeeping, own) for own, table in inside)


def without_superseded(baseline: Snapshot, now: Snapshot) -> Snapshot:
    """The baseline without the files that its tables no longer use. Its counts still hold."""
    if not (kept := {folder: new for folder, old, new in _in_both(baseline, now) if new.number >= old.number}):
        return baseline
    newer = tuple(folder for folder, old, new in _in_both(baseline, now) if new.number > old.number)
    present, splits = now.files(), dict(baseline.splits)
    for name in splits.keys() & now.splits.keys():
        files = (each for each in splits[name].files if each.name in present or not each.name.startswith(newer))
        splits[name] = replace(splits[name], files=tuple(files))
    supporting = (each for each in baseline.supporting if each.name in present or not is_bookkeeping(each.name, kept))
    provisional = (each for each in baseline.provisional if each in present or not each.startswith(newer))
    return replace(baseline, splits=splits, supporting=tuple(supporting), provisional=tuple(provisional))


def _keeps_its_files(before: Snapshot, plan: Plan, folder: str) -> bool:
    """True if the table still has each old file with as many rows: no deletion vector, and no overriding file."""
    old = {each.name: each for split in before.splits.values() for each in split.files if each.name.startswith(folder)}
    shards = (each for split in plan.splits for each in split.shards if all(file.name in old for file in each.files))
    rows = {
        entry.name: math.inf if shard.promised is None else shard.promised for shard in shards for entry in shard.files
    }
    return all(rows.get(name, -1) >= (each.records or 0) for name, each in old.items())


def _loss(old: TableVersion, new: TableVersion) -> str | None:
    """Describes what the table has lost, as the end of a sentence about it, or returns None."""
    if new.is_rewritten or new.identity != old.identity:
        return f"has another history than at the baseline, whose version {old.number} is no part of it"
    if new.last_loss > old.number:
        return f"lost or changed rows in version {new.last_loss} ({new.loss})"
    if new.rows is not None and new.rows < (old.rows or 0):  # the log no longer reaches back to the baseline
        return f"has {new.rows} rows in version {new.number}, and had {old.rows}"
    if gone := [each for each in old.columns if each not in new.columns]:
        return f"no longer has the {'column' if len(gone) == 1 else 'columns'} {some(f'`{each}`' for each in gone)}"
    return None


def losses(before: Snapshot, plan: Plan) -> Iterator[Finding]:
    """Reports tables that lost rows, columns or versions. `before` must still have their superseded files."""
    for folder, old, new in _in_both(before, plan):
        table = f"The table {folder.rstrip('/')}" if folder else "The table"
        if new.number < old.number:
            message = f"{table} is back at version {new.number}, since {old.file} is gone."
            yield finding(Code.FILE_MISSING, message, RESTORE_IF_UNMEANT, split=new.split, file=old.file)
        elif loss := _loss(old, new):
            advice = f"The baseline is version {old.number}. Going back to it is a change too."
            yield finding(Code.FILE_CHANGED, f"{table} {loss}.", advice, split=new.split, file=new.file)
        elif new.has_gap and not _keeps_its_files(before, plan, folder):
            fact = f"{table} has rewritten files since version {old.number}, and its log no longer says how."
            advice = "Rows may have changed. Audit the table after its maintenance, before its log is cleaned up."
            yield finding(Code.FILE_CHANGED, fact, advice, split=new.split, file=new.file)
