"""The dashboard's pages."""

from collections import Counter
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from auditor.model.vocabulary import Depth
from auditor.report.spreadsheet import findings_csv
from auditor.store import baselines, copies, daemons, history, incidents, outbox, overview
from auditor.web import figures
from auditor.web.context import Shared
from auditor.web.rendering import as_json, page

router = APIRouter(include_in_schema=False)
_STRIP, _CHARTED, _LISTED, _PER_PAGE = 16, 60, 12, 50


@router.get("/")
def overview_page(request: Request, context: Shared, q: str = "", status: str = "", site: str = "") -> Response:
    with context.database.read() as connection:
        entries = overview.datasets(connection, recent=_STRIP)
        watchers, undelivered = daemons.by_site(connection), outbox.undelivered(connection)
        broken = incidents.page(connection, 5, is_open=True, kind="registry")
    shown = [
        each
        for each in entries
        if q.strip().lower() in f"{each['dataset']} {each['path']}".lower()
        and status in ("", each["status"])
        and site in ("", each["site"])
    ]
    counts = Counter(each["status"] for each in entries)
    return page(
        request,
        "overview.html",
        entries=shown,
        counts=counts,
        bad=sum(each["last_verdict"] == "failed" for each in entries),
        sites=sorted({each["site"] for each in entries}),
        daemons=watchers,
        undelivered=undelivered,
        broken_registries=broken,
        chosen={"q": q, "status": status, "site": site},
    )


@router.get("/datasets/{name:path}")
def dataset_page(request: Request, context: Shared, name: str, site: str | None = None) -> Response:
    with context.database.read() as connection:
        entries = overview.datasets(connection, name)
        copy = copies.named(connection, [name], site or (entries[0]["site"] if entries else None))[0]
        deep = [
            run
            for depth in (Depth.SCAN, Depth.PIPELINE)
            for run in history.page(connection, [copy.id], _CHARTED, whole=False, depth=depth)
        ]
        described = copies.latest_run_id(connection, copy.id, Depth.PIPELINE) or copies.latest_run_id(
            connection, copy.id, Depth.SCAN
        )
        return page(
            request,
            "dataset.html",
            copy=copy,
            entry=next((each for each in entries if each["site"] == copy.site), None),
            others=[each for each in entries if each["site"] != copy.site],
            charts=figures.charts(sorted(deep, key=lambda run: run.finished_at, reverse=True)[:_CHARTED]),
            runs=history.page(connection, [copy.id], _LISTED, whole=False),
            described=described and history.run(connection, described),
            baselines=baselines.of_copy(connection, copy.id, _LISTED),
            incidents=incidents.page(connection, _LISTED, is_open=True, copy_id=copy.id),
            **_with_map(connection, _telling_run_id(connection, copy)),
        )


def _telling_run_id(connection: Any, copy: Any) -> int | None:
    """A passing `stat` run would hide the warnings of the last deep one."""
    return (
        (copy.depth == Depth.STAT and not copy.problems and copies.latest_run_id(connection, copy.id, Depth.SCAN))
        or copy.run_id
        or None
    )


def _with_map(connection: Any, run_id: int | None) -> dict[str, Any]:
    if run_id is None:
        return {"run": None, "shard_map": {}}
    run, snapshot = history.run(connection, run_id), history.snapshot_of(connection, run_id)
    return {
        "run": run,
        "shard_map": figures.shard_map(run, snapshot, history.damaged_files(connection, run_id)) if snapshot else {},
    }


@router.get("/runs/{run_id}")
def run_page(request: Request, context: Shared, run_id: int) -> Response:
    with context.database.read() as connection:
        if (row := history.row_of(connection, run_id)).state != "done":
            alive = any(each["alive"] and each["site"] == row.site for each in daemons.by_site(connection))
            return page(request, "pending.html", row=row, daemon_alive=alive)
        return page(request, "run.html", **_with_map(connection, run_id))


@router.get("/runs/{run_id}/findings.csv")
def findings_as_csv(context: Shared, run_id: int) -> Response:
    with context.database.read() as connection:
        return _download(
            Response(findings_csv(history.run(connection, run_id).findings), media_type="text/csv"), f"run-{run_id}.csv"
        )


@router.get("/runs/{run_id}/findings.json")
def findings_as_json(context: Shared, run_id: int) -> Response:
    with context.database.read() as connection:
        return _download(
            as_json(run_id=run_id, findings=history.run(connection, run_id).findings), f"run-{run_id}.json"
        )


def _download(response: Response, name: str) -> Response:
    response.headers["Content-Disposition"] = f'attachment; filename="findings-{name}"'
    return response


@router.get("/incidents")
def incidents_page(request: Request, context: Shared, offset: Annotated[int, Query(ge=0, le=10**9)] = 0) -> Response:
    with context.database.read() as connection:
        listed = incidents.page(connection, _PER_PAGE + 1, offset)
    return page(
        request,
        "incidents.html",
        incidents=listed[:_PER_PAGE],
        older=offset + _PER_PAGE if len(listed) > _PER_PAGE else None,
    )
