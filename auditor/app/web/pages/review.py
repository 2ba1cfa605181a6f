"""A change against the baseline, and the form that accepts it."""

from typing import Any

from fastapi import APIRouter, Request, Response

from auditor.app.web.addresses import review_url
from auditor.app.web.context import Context, Shared
from auditor.app.web.pages.common import state_of
from auditor.app.web.rendering import page
from auditor.app.web.views.changes import changes_of, has_changed_again
from auditor.app.web.views.findings import findings_of
from auditor.core.errors import Refused
from auditor.core.standing import Standing
from auditor.core.vocabulary import Depth, Status
from auditor.history import accepting
from auditor.history.database import baselines, copies, history, standings
from auditor.history.database.database import Connection, Database
from auditor.history.database.rows import Copy, RunRow

router = APIRouter(include_in_schema=False)


@router.get("/review/{name:path}")
def asked_for(
    request: Request, context: Shared, name: str, site: str | None = None, run: int | None = None, reason: str = ""
) -> Response:
    return review_page(request, context, name, site or None, run, reason)


def review_page(
    request: Request,
    context: Context,
    name: str,
    site: str | None,
    run_id: int | None = None,
    reason: str = "",
    refusal: str | None = None,
) -> Response:
    """Renders the review page, pinned to one run so that a refresh never changes what the button accepts."""
    with context.database.read() as connection:
        copy = copies.one(connection, [name], site)
        latest, standing = copies.latest_run_id(connection, copy.id, Depth.SCAN), standings.of_copy(connection, copy)
        row = history.row_of(connection, shown) if (shown := run_id or latest) else None
        if row and (row.copy_id != copy.id or row.state != "done" or not row.deep):
            raise copies.NotFound(f"run {row.id} is no finished deep run of `{name}` at {copy.site}.")
        return page(
            request,
            "review.html",
            409 if refusal else 200,
            here=review_url(copy.dataset, copy.site, run=shown),
            **state_of(connection, copy, standing),
            **(_of_run(context.database, connection, copy, row, standing) if row else {"run": None}),
            latest=latest,
            obstacle=_obstacle(connection, copy),
            reason=reason,
            refusal=refusal,
        )


def _obstacle(connection: Connection, copy: Copy) -> str | None:
    try:
        accepting.candidate(connection, copy)
    except Refused as refusal:
        return str(refusal)
    return None


def _of_run(database: Database, connection: Connection, copy: Copy, row: RunRow, standing: Standing) -> dict[str, Any]:
    run, baseline = history.run(connection, row.id), baselines.current(connection, copy)
    failed_since = (
        history.row_of(connection, each.run_id)
        for each in standing.problems
        if each.status is Status.FAILED and not each.depth.deep and each.seen_at > run.finished_at
    )
    outdated_by = (
        each.id
        for each in failed_since
        if run.status is Status.PASSED or (each.snapshot and has_changed_again(database, row.id, each.snapshot))
    )
    return {
        "run": run,
        "findings": findings_of(
            standing if row.id in {each.run.id for each in standing.witnesses} else Standing.of_run(run), copy.dataset
        ),
        "baseline": baseline and baselines.of_copy(connection, copy.id, 1)[0],
        "changes": changes_of(database, baseline, row.id) if baseline and row.snapshot else None,
        "outdated_by": next(outdated_by, None),
    }
