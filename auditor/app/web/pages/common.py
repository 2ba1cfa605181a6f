"""What several pages need."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query

from auditor.core.errors import Refused
from auditor.core.standing import Standing
from auditor.core.vocabulary import Status
from auditor.history import accepting
from auditor.history.database import baselines, daemons, history, outbox, overview
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy

Offset = Annotated[int, Query(ge=0, le=10**9)]


@dataclass(frozen=True)
class Pager:
    offset: int
    size: int
    has_more: bool


def with_deliveries(connection: Connection, incidents: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    deliveries = outbox.deliveries(connection, [each["id"] for each in incidents])
    return [each | {"deliveries": deliveries[each["id"]]} for each in incidents]


def has_daemon(connection: Connection, site: str) -> bool:
    return any(each["alive"] and each["site"] == site for each in daemons.by_site(connection))


def state_of(connection: Connection, copy: Copy, standing: Standing) -> dict[str, Any]:
    """Template values for a dataset's notices and buttons. `entry` is None once it is retired."""
    briefs = overview.briefs(connection, copy.dataset)
    entries = overview.described(connection, [each for each in briefs if each.copy.id == copy.id])
    return {
        "copy": copy,
        "entry": entries[0] if entries else None,
        "others": [each for each in briefs if each.copy.id != copy.id],
        "has_daemon": has_daemon(connection, copy.site),
        "way_on": _way_on(connection, copy, standing),
    }


def _way_on(connection: Connection, copy: Copy, standing: Standing) -> str | None:
    """A failure's next step: `accepted` if that awaits confirmation, or `review` if it may be a change."""
    if not (failures := {each.run_id for each in standing.problems if each.status is Status.FAILED}):
        return None
    try:
        run = accepting.candidate(connection, copy)
    except Refused:
        return None
    baseline = baselines.current(connection, copy)
    if baseline and (baseline.origin, baseline.run_id) == ("accepted", run.id) and run.id in failures:
        accepted_at = baselines.of_copy(connection, copy.id, 1)[0]["created_at"]
        if all(history.row_of(connection, each).started_at < accepted_at for each in failures):
            return "accepted"
    return "review"
