"""The page of one dataset at one site."""

from functools import partial

from fastapi import APIRouter, Request, Response

from auditor.app.web.addresses import dataset_url
from auditor.app.web.context import Shared
from auditor.app.web.pages.common import state_of, with_deliveries
from auditor.app.web.rendering import page
from auditor.app.web.views.contents import differs
from auditor.app.web.views.splits import results
from auditor.core.run import Run
from auditor.core.standing import Standing
from auditor.core.vocabulary import Status
from auditor.history.database import baselines, copies, history, incidents, overview, reads, standings
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy

router = APIRouter(include_in_schema=False)
_CHARTED, _LISTED = 60, 8


@router.get("/datasets/{name:path}")
def dataset_page(
    request: Request, context: Shared, name: str, site: str | None = None, split: str | None = None
) -> Response:
    with context.database.read() as connection:
        copy = _copy_meant(connection, name, site)
        standing = standings.of_copy(connection, copy)
        charted = history.page(connection, _CHARTED, whole=False, dataset=copy.dataset, site=copy.site, deep=True)
        covering = _covering(standing)
        address = partial(dataset_url, copy.dataset, copy.site)
        return page(
            request,
            "dataset.html",
            here=address(split=split),
            address=address,
            **state_of(connection, copy, standing),
            **results(connection, standing, copy.dataset, split, charted),
            has_runs=bool(standing.witnesses),
            covering=covering,
            changed_since=any(_has_changed(covering[0], each) for each in covering[1:]),
            oldest_read_at=reads.oldest_reads(connection).get(copy.id),
            has_baseline=copies.has_baseline(copy),
            runs=history.page(connection, _LISTED, whole=False, dataset=copy.dataset, site=copy.site),
            baselines=baselines.of_copy(connection, copy.id, _LISTED),
            incidents=with_deliveries(connection, incidents.page(connection, _LISTED, copy_id=copy.id)),
        )


def _copy_meant(connection: Connection, name: str, site: str | None) -> Copy:
    """The copy at the site or, without a site, the one with the worst status."""
    briefs = [] if site else overview.briefs(connection, name)
    return briefs[0].copy if briefs else copies.named(connection, [name], site or None)[0]


def _covering(standing: Standing) -> list[Run]:
    """The latest unblocked run of all splits, and the earlier ones that went deeper. The deepest comes first."""
    whole = [run for run, partial in standing.witnesses if not partial and run.coverage]
    runs: list[Run] = []
    for run in reversed([each for each in whole if each.status is not Status.INCONCLUSIVE] or whole):
        if not (runs and runs[0].depth.covers(run.depth)):
            runs.insert(0, run)
    return runs


def _has_changed(then: Run, now: Run) -> bool:
    before = {split.name: split for split in then.splits}
    return any(split.name not in before or differs(before[split.name], split) for split in now.splits)
