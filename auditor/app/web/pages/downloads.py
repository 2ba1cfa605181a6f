"""Downloads of the full lists that pages show only in part."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter, itemgetter

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from auditor.app.report.as_json import SCHEMA, plain
from auditor.app.report.spreadsheet import as_csv
from auditor.app.web.context import Shared
from auditor.core.finding import Finding
from auditor.history import comparing
from auditor.history.database import copies, details, history
from auditor.history.database.database import Database

router = APIRouter(include_in_schema=False)
_OF_A_FINDING = ("code", "severity", "split", "file", "record", "offset", "count", "message")
_OF_A_CHANGE = ("change", "file", "was", "silent")


def _every_finding(database: Database, run_id: int) -> Iterable[Sequence[Finding]]:
    """All of a run's findings, in parts that are read lazily. An unknown run raises at once."""
    with database.read() as connection:
        run = history.run(connection, run_id)
        lists = details.finding_lists(connection, history.row_of(connection, run_id))

    def part(digest: str) -> list[Finding]:
        with database.read() as connection:
            return list(details.findings_in(connection, digest))

    return map(part, lists) if lists else [run.findings]


def _download(pieces: Iterator[str], kind: str, name: str) -> Response:
    return StreamingResponse(pieces, media_type=kind, headers={"Content-Disposition": f'attachment; filename="{name}"'})


@router.get("/runs/{run_id}/findings.csv")
def findings_as_csv(context: Shared, run_id: int) -> Response:
    rows = map(attrgetter(*_OF_A_FINDING), chain.from_iterable(_every_finding(context.database, run_id)))
    return _download(as_csv(_OF_A_FINDING, rows), "text/csv", f"findings-run-{run_id}.csv")


@router.get("/runs/{run_id}/findings.json")
def findings_as_json(context: Shared, run_id: int) -> Response:
    parts = _every_finding(context.database, run_id)

    def pieces() -> Iterator[str]:
        yield f'{{"schema": {SCHEMA}, "run_id": {run_id}, "findings": ['
        for place, findings in enumerate(parts):
            yield (", " if place else "") + json.dumps(plain(findings))[1:-1]
        yield "]}"

    return _download(pieces(), "application/json", f"findings-run-{run_id}.json")


@router.get("/runs/{run_id}/changes.csv")
def changes_as_csv(context: Shared, run_id: int) -> Response:
    """The files that differ from the present baseline."""
    with context.database.read() as connection:
        copy = copies.by_id(connection, history.row_of(connection, run_id).copy_id)
        files = comparing.against(connection, comparing.baseline_of(connection, copy), run_id)["files"]
    return _download(
        as_csv(_OF_A_CHANGE, map(itemgetter(*_OF_A_CHANGE), files)), "text/csv", f"changes-run-{run_id}.csv"
    )
