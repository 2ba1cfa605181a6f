"""The status of a copy follows from its open problems."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from auditor.core.finding import advised
from auditor.core.plain import to_plain
from auditor.core.problem import Problem
from auditor.core.run import Run
from auditor.core.summary import good_copies_text, good_file_text
from auditor.core.vocabulary import Depth, Status
from auditor.history.database import copies, good_files, history, overview
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy
from auditor.rules import open_failures


def update(connection: Connection, copy: Copy, run: Run, only_splits: Sequence[str], problems: list[Problem]) -> None:
    values: dict[str, Any]
    if leading := open_failures.leading(problems):
        row = history.row_of(connection, leading.run_id)
        values = {"status": leading.status, "depth": row.depth, "finished_at": row.finished_at, "run_id": row.id}
    else:
        values = {"status": Status.PASSED, "depth": run.depth, "finished_at": run.finished_at, "run_id": run.id}
        if only_splits and not copies.latest_run_id(connection, copy.id, Depth.STAT):
            values["status"] = None  # nobody has looked at the other splits
    if values["status"] is not Status.INCONCLUSIVE:
        values["last_verdict"] = values["status"]
    if run.depth.deep and not only_splits and run.status is not Status.INCONCLUSIVE:
        values["fingerprint"] = run.fingerprint
    copies.update(connection, copy.id, problems=to_plain(problems), **values)


def open_failure(connection: Connection, dataset: str, site: str) -> Run | None:
    """The run with the copy's leading open failure, if there is one."""
    copy = copies.at(connection, dataset, site)
    leading = open_failures.leading(copies.problems_of(copy), Status.FAILED) if copy else None
    return replace(history.run(connection, leading.run_id), dataset=dataset) if leading else None


def with_good_copies(connection: Connection, run: Run) -> Run:
    """Adds to an open failure where good copies are. This is never stored, since those copies may fail too."""
    copy = copies.at(connection, run.dataset, run.site)
    if not (copy and run.status is Status.FAILED and any(each.run_id == run.id for each in copies.problems_of(copy))):
        return run
    findings, files = list(run.findings), {each.file: each for each in good_files.of_run(connection, run.id or 0)}
    for at, each in enumerate(findings):
        if good := files.pop(each.file or "", None):
            findings[at] = advised(each, good_file_text(vars(good)))
    if advice := good_copies_text(overview.good_copies(connection, copy)):
        findings[0] = advised(findings[0], advice)
    return replace(run, findings=tuple(findings))
