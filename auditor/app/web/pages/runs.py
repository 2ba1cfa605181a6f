"""One run, and lists of them."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Request, Response

from auditor.app.web.addresses import url
from auditor.app.web.context import Shared
from auditor.app.web.pages.common import Offset, Pager, has_daemon, with_deliveries
from auditor.app.web.rendering import page
from auditor.app.web.views.splits import results
from auditor.core.standing import Standing
from auditor.history.database import copies, history, incidents

router = APIRouter(include_in_schema=False)
_PER_PAGE = 50


@router.get("/runs")
def runs_page(
    request: Request,
    context: Shared,
    dataset: str = "",
    site: str = "",
    status: Literal["", "passed", "failed", "inconclusive"] = "",
    depth: Literal["", "pipeline", "scan", "stat"] = "",
    offset: Offset = 0,
) -> Response:
    chosen = {"dataset": dataset, "site": site, "status": status, "depth": depth}
    with context.database.read() as connection:
        runs = history.page(connection, _PER_PAGE + 1, offset, whole=False, **chosen)
    pager = Pager(offset, _PER_PAGE, len(runs) > _PER_PAGE)
    return page(request, "runs.html", runs=runs[:_PER_PAGE], chosen=chosen, pager=pager)


@router.get("/runs/{run_id}")
def run_page(request: Request, context: Shared, run_id: int, split: str | None = None) -> Response:
    with context.database.read() as connection:
        if (row := history.row_of(connection, run_id)).state != "done":
            return page(request, "pending.html", row=row, has_daemon=has_daemon(connection, row.site))
        run, copy = history.run(connection, run_id), copies.by_id(connection, row.copy_id)
        return page(
            request,
            "run.html",
            address=partial(url, f"/runs/{run_id}"),
            run=run,
            copy=copy,
            incidents=with_deliveries(connection, incidents.of_run(connection, copy.id, run_id)),
            **results(connection, Standing.of_run(run), run.dataset, split),
        )
