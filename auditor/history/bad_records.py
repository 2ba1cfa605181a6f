"""The bad records of a dataset as it stands. They may come from several runs, since a scan decodes no values."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from auditor.core.commands import command
from auditor.core.limits import MAX_BAD_RECORDS
from auditor.core.run import BadPlaces, BadRecords, Run
from auditor.core.snapshot import FileState, Snapshot
from auditor.core.vocabulary import OF_BAD_RECORDS, Severity, Status
from auditor.history.database import details, history, standings
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy
from auditor.rules.bad_records import TOO_MANY


def of_run(connection: Connection, run: Run) -> BadRecords:
    again = f"Run `{command('audit', [run.dataset], site=run.site)}`."
    if not run.depth.deep:
        return BadRecords(incomplete=f"Run {run.id} read no records. {again}")
    stored = details.bad_records(connection, history.row_of(connection, run.id or 0))
    named = (each for each in run.findings if each.record is not None and each.code in OF_BAD_RECORDS)
    if not stored.listed and any(each.severity is Severity.ERROR for each in named):
        return BadRecords(incomplete=f"Run {run.id} kept no list of its bad records. {again}")
    return stored


def _differs(then: FileState | None, now: FileState) -> bool:
    return not then or (then.digest != now.digest if now.digest else then[:3] != now[:3])


def _changed(connection: Connection, run: Run, latest: Run, entries: Sequence[BadPlaces]) -> set[str]:
    """The files of these entries that a later run saw to have changed."""
    names = {each.places.file for each in entries if each.places.file}
    if not names or run is latest or latest.status is Status.INCONCLUSIVE:
        return set()
    then, now = ((history.snapshot_of(connection, each.id or 0) or Snapshot()).named(names) for each in (run, latest))
    return {name for name, state in now.items() if _differs(then.get(name), state)}


def of_copy(connection: Connection, copy: Copy) -> BadRecords:
    every = standings.of_copy(connection, copy).witnesses
    witnesses = [each for each in every if each.run.depth.deep]
    listed, reasons = list[BadPlaces](), list[str | None]()
    if all(each.partial for each in witnesses):
        reasons.append(f"No run has read all of it. Run `{command('audit', [copy.dataset], site=copy.site)}`.")
    for at, (run, _) in enumerate(witnesses):
        later = witnesses[at + 1 :]
        if any(each.rechecks(run, None) for each in later):
            continue
        own = of_run(connection, run)
        entries = [each for each in own.listed if not any(other.rechecks(run, each.split) for other in later)]
        changed = _changed(connection, run, every[-1].run, entries)
        listed += (each for each in entries if each.places.file not in changed)
        reasons.append(own.incomplete)
        reasons += [f"{name} has changed since run {run.id} read it at {run.depth} depth." for name in sorted(changed)]
    return BadRecords(tuple(listed), next(filter(None, reasons), None))


class Row(NamedTuple):
    split: str | None
    file: str | None
    record: int | None
    key: str | None
    code: str


def _rows(listed: Sequence[BadPlaces]) -> Iterator[Row]:
    def file_of(entry: BadPlaces) -> tuple[str, str]:
        return entry.split or "", entry.places.file or ""

    for _, entries in groupby(sorted(listed, key=file_of), file_of):
        found: dict[tuple[int, str], Row] = {}
        for entry in entries:
            for record, key in islice(entry.places.each(), MAX_BAD_RECORDS + 1):
                row = Row(entry.split, entry.places.file, record, key, entry.code)
                is_numbered = record is not None and row.file  # a factory's ranks may each have their own numbers
                found.setdefault((-1 if record is None else record, "" if is_numbered else key or ""), row)
        yield from map(found.__getitem__, sorted(found))


def rows_of(bad: BadRecords) -> tuple[list[Row], str | None]:
    """One row for each record, in order, and why there may be more."""
    rows = list(islice(_rows(bad.listed), MAX_BAD_RECORDS + 1))
    return rows[:MAX_BAD_RECORDS], TOO_MANY if len(rows) > MAX_BAD_RECORDS else bad.incomplete
