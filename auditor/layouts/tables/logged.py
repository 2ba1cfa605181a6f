"""Tables whose log says which of their Parquet files count. Counting the files would be wrong."""

import re

from auditor.core.text import some
from auditor.core.vocabulary import Code
from auditor.plan import stores
from auditor.plan.layout import Claim
from auditor.plan.survey import NoPlan, Survey

_DELTA = "a Delta"
_MARKS = {
    "an Iceberg": re.compile(r"(|.*/)metadata/[^/]+\.metadata\.json(\.gz)?"),
    "a Hudi": re.compile(r"(|.*/)\.hoodie/hoodie\.properties"),
    _DELTA: re.compile(r"(|.*/)_delta_log/\d{20}\.(json|checkpoint.*parquet)"),
}


def _tables(survey: Survey) -> dict[str, str]:
    """The kind of each table, by folder. Delta wins, since a Delta table may also keep an Iceberg or Hudi log."""
    named = survey.ending_in(".json", ".json.gz", ".properties", ".checkpoint.parquet")
    found = {match[1]: kind for kind, mark in _MARKS.items() for match in map(mark.fullmatch, named) if match}
    return {root: found[root] for root in stores.topmost(survey, found)}


def claim(survey: Survey) -> Claim | None:
    tables = _tables(survey)
    if survey.selection.patterns or not tables or _DELTA in tables.values():
        return None
    return stores.claim(survey, list(tables), f"it is {next(iter(tables.values()))} table", insists=True)


def object_to(survey: Survey, *, is_meant: bool) -> None:
    """Raises NoPlan for a table with a log, or only warns if the entry asks for plain files (`is_meant`)."""
    if not (tables := _tables(survey)):
        return
    root, kind = next(iter(tables.items()))
    fact = f"{root.rstrip('/') or 'The path'} is {kind} table, whose log says which files and rows count."
    if is_meant:
        advice = (
            "Set `format: delta`, in place of any `files`, and take out sizes that count old rows."
            if kind == _DELTA
            else None
        )
        survey.report(Code.ODDITY, f"{fact} The log was not asked.", advice)
        return
    others = f" The same goes for {some(list(tables)[1:])}." if len(tables) > 1 else ""
    advice = "Set `format: files` to guard the bytes alone, or `format: parquet` to count the rows of every file."
    raise NoPlan(Code.AMBIGUOUS, f"{fact} That log cannot be read here.{others}", advice)
