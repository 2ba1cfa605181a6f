"""/api/v1."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.security import HTTPBearer

from auditor.app.report.as_json import SCHEMA, lines, plain
from auditor.app.web import shapes
from auditor.app.web.context import MAX_REASON, WEB_USER, Shared
from auditor.app.web.rendering import as_json
from auditor.core.run import Run
from auditor.core.vocabulary import Depth, Status
from auditor.history import bad_records, comparing
from auditor.history.database import baselines, copies, history, incidents, overview

MAX_PAGE = 500
router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": shapes.Error}})
DatasetStatus = Literal["passed", "failed", "inconclusive", "overdue", "paused", "never_audited", "unverified"]


@dataclass
class Paging:
    request: Request
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0

    def answer(self, name: str, items: Sequence[Any]) -> JSONResponse:
        """`items` has one more than the limit if there is a next page."""
        following = self.request.url.include_query_params(offset=self.offset + self.limit)
        link = f"{following.path}?{following.query}" if len(items) > self.limit else None
        return as_json(**{name: items[: self.limit]}, next=link)


Paged = Annotated[Paging, Depends()]


def _writer(request: Request, context: Shared, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]) -> None:
    if not context.access.token:
        raise HTTPException(403, "writes are off until AUDITOR_TOKEN is set.")
    if not (bearer := context.access.bearer(request)):
        raise HTTPException(401, "send `Authorization: Bearer` with the token.")
    if bearer != context.access.token:
        raise HTTPException(403, "the read token cannot write. Send AUDITOR_TOKEN.")


@router.get("/datasets", response_model=shapes.Datasets, summary="Every dataset at every site, worst first")
def list_datasets(
    context: Shared,
    paging: Paged,
    dataset: str | None = None,
    site: str | None = None,
    status: DatasetStatus | None = None,
) -> JSONResponse:
    with context.database.read() as connection:
        briefs = overview.briefs(connection, dataset)
        matching = [each for each in briefs if site in (None, each.copy.site) and status in (None, *each.conditions)]
        return paging.answer("datasets", overview.described(connection, matching[paging.offset :][: paging.limit + 1]))


@router.get(
    "/datasets/{name:path}/diff",
    response_model=shapes.Diff,
    summary="By default, the latest deep run against the baseline",
)
def get_diff(
    context: Shared,
    name: str,
    site: str | None = None,
    start: Annotated[str | None, Query(alias="from", description="A run's id, a fingerprint or a date.")] = None,
    end: Annotated[str | None, Query(alias="to")] = None,
) -> JSONResponse:
    with context.database.read() as connection:
        return as_json(**comparing.diff(connection, copies.one(connection, [name], site), start, end))


@router.get(
    "/datasets/{name:path}/records", response_model=shapes.BadRecords, summary="The bad records, waived ones too"
)
def list_bad_records(context: Shared, name: str, site: str | None = None) -> StreamingResponse:
    own_site = context.gatekeeper.site if context.gatekeeper else None  # as the gate takes it
    with context.database.read() as connection:
        bad = bad_records.of_copy(connection, copies.one(connection, [name], site, own_site))
    rows, incomplete = bad_records.rows_of(bad)
    start = f'{{"schema": {SCHEMA}, "incomplete": {json.dumps(plain(incomplete))}, "records": ['
    return StreamingResponse(chain([start], lines(rows, ", "), ["]}"]), media_type="application/json")


@router.get("/runs", response_model=shapes.Runs, summary="Finished runs, newest first")
def list_runs(
    context: Shared,
    paging: Paged,
    dataset: str | None = None,
    site: str | None = None,
    status: Status | None = None,
    depth: Depth | None = None,
) -> JSONResponse:
    with context.database.read() as connection:
        chosen: dict[str, Any] = {"dataset": dataset, "site": site, "status": status, "depth": depth}
        return paging.answer("runs", history.page(connection, paging.limit + 1, paging.offset, **chosen))


@router.get(
    "/runs/{run_id}",
    response_model=Run,
    responses={202: {"model": shapes.Queued}},
    summary="One run; 202 until it has finished",
)
def get_run(context: Shared, run_id: int) -> JSONResponse:
    with context.database.read() as connection:
        if (row := history.row_of(connection, run_id)).state != "done":
            return as_json(202, run_id=run_id, state=row.state, bytes_done=row.bytes_done, bytes_total=row.bytes_total)
        return as_json(**vars(history.run(connection, run_id)))


@router.get(
    "/incidents", response_model=shapes.Incidents, summary="Incidents with their timelines, the open ones first"
)
def list_incidents(
    context: Shared,
    paging: Paged,
    dataset: str | None = None,
    site: str | None = None,
    is_open: Annotated[bool | None, Query(alias="open")] = None,
) -> JSONResponse:
    with context.database.read() as connection:
        listed = incidents.page(
            connection, paging.limit + 1, paging.offset, is_open=is_open, dataset=dataset, site=site
        )
    return paging.answer("incidents", listed)


@router.post(
    "/datasets/{name:path}/audits",
    status_code=202,
    response_model=shapes.Queued,
    dependencies=[Depends(_writer)],
    summary="Queue an audit",
)
def request_audit(
    context: Shared,
    name: str,
    body: shapes.AuditRequest | None = None,
    site: str | None = None,
    depth: Depth = Depth.PIPELINE,
) -> JSONResponse:
    wanted = body or shapes.AuditRequest()
    run_id = context.request_audit(name, wanted.site or site, wanted.depth or depth)
    response = as_json(202, id=run_id, run_id=run_id, state="queued")
    response.headers["Location"] = f"/api/v1/runs/{run_id}"
    return response


@router.post(
    "/datasets/{name:path}/accept",
    response_model=shapes.Accepted,
    dependencies=[Depends(_writer)],
    summary="Make a run the baseline; 409 if it is not the latest deep one, or found damage",
)
def accept(
    context: Shared,
    name: str,
    body: shapes.AcceptRequest | None = None,
    run_id: int | None = None,
    reason: Annotated[str, Query(max_length=MAX_REASON)] = "",
    include: Annotated[list[str] | None, Query()] = None,
    site: str | None = None,
) -> JSONResponse:
    wanted = body or shapes.AcceptRequest()
    if (reviewed := wanted.run_id if run_id is None else run_id) is None:
        raise HTTPException(422, "run_id: name the run that you reviewed.")
    patterns = [wanted.include] if isinstance(wanted.include, str) else wanted.include or include or []
    copy, done = context.accept(name, wanted.site or site, reviewed, wanted.reason or reason, patterns)
    with context.database.read() as connection:
        baseline = baselines.of_copy(connection, copy.id, 1)[0]
    return as_json(dataset=copy.dataset, site=copy.site, baseline=baseline, queued_run_id=done.queued_run_id)


@router.post(
    "/incidents/{incident_id}/ack",
    response_model=shapes.Incident,
    dependencies=[Depends(_writer)],
    summary="Stop an incident's reminders",
)
def acknowledge(context: Shared, incident_id: int) -> JSONResponse:
    with context.database.write() as connection:
        return as_json(**incidents.acknowledge(connection, incident_id, WEB_USER))
