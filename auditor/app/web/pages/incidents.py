"""One incident, where an alert's link leads, and lists of them."""

from typing import Any

from fastapi import APIRouter, Request, Response

from auditor.app.web.context import Shared
from auditor.app.web.pages.common import Offset, Pager, state_of, with_deliveries
from auditor.app.web.rendering import page
from auditor.app.web.views.findings import findings_of
from auditor.history.database import copies, incidents, standings

router = APIRouter(include_in_schema=False)
_PER_PAGE = 50


@router.get("/incidents")
def incidents_page(
    request: Request, context: Shared, dataset: str = "", site: str = "", offset: Offset = 0
) -> Response:
    with context.database.read() as connection:
        listed = incidents.page(connection, _PER_PAGE + 1, offset, dataset=dataset or None, site=site or None)
        shown = with_deliveries(connection, listed[:_PER_PAGE])
    pager = Pager(offset, _PER_PAGE, len(listed) > _PER_PAGE)
    return page(request, "incidents.html", incidents=shown, chosen={"dataset": dataset, "site": site}, pager=pager)


@router.get("/incidents/{incident_id}")
def incident_page(request: Request, context: Shared, incident_id: int) -> Response:
    with context.database.read() as connection:
        [incident] = with_deliveries(connection, [incidents.one(connection, incident_id)])
        of_the_dataset: dict[str, Any] = {"copy": None}
        if copy := incident["dataset"] and copies.at(connection, incident["dataset"], incident["site"]):
            standing = standings.of_copy(connection, copy)
            of_the_dataset = state_of(connection, copy, standing) | {"findings": findings_of(standing, copy.dataset)}
        companions = len(incidents.announced_with(connection, incident_id))
    return page(request, "incident.html", incident=incident, companions=companions, **of_the_dataset)
