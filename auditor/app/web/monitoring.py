"""/healthz and /metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from auditor.app.report.metrics import exposition
from auditor.app.web.context import Shared
from auditor.core.errors import StoreError
from auditor.history.database import daemons

router = APIRouter(tags=["monitoring"])


@router.get("/healthz", summary="200 while the daemon and its database work, whatever the state of the data; else 503")
def healthz(context: Shared) -> JSONResponse:
    try:
        with context.database.read() as connection:
            daemons.by_site(connection)
        trouble = context.trouble()
    except StoreError:
        trouble = "the database cannot be read"  # no detail, since this route needs no token
    return JSONResponse({"status": "unwell", "error": trouble}, 503) if trouble else JSONResponse({"status": "ok"})


@router.get("/metrics", summary="Prometheus metrics", response_class=Response)
def metrics(context: Shared) -> Response:
    with context.database.read() as connection:
        return Response(exposition(connection), media_type="text/plain; version=0.0.4; charset=utf-8")
