"""The overview: every dataset, worst first. Details are loaded only for the current page."""

from collections import Counter

from fastapi import APIRouter, Request, Response

from auditor.app.web.context import Shared
from auditor.app.web.pages.common import Offset, Pager
from auditor.app.web.rendering import page
from auditor.app.web.views import coverage
from auditor.history.database import daemons, history, incidents, outbox, overview, reads

router = APIRouter(include_in_schema=False)
_STRIP, _PER_PAGE = 16, 100


@router.get("/")
def overview_page(
    request: Request, context: Shared, q: str = "", status: str = "", site: str = "", offset: Offset = 0
) -> Response:
    with context.database.read() as connection:
        briefs, words = overview.briefs(connection), q.strip().lower()
        matching = [
            each
            for each in briefs
            if status in ("", *each.conditions)
            and site in ("", each.copy.site)
            and (not words or words in f"{each.copy.dataset} {each.copy.path}".lower())
        ]
        shown, oldest_reads = matching[offset : offset + _PER_PAGE], reads.oldest_reads(connection)
        entries = [
            entry | {"row": copy, "recent": history.recent_statuses(connection, copy.id, _STRIP)}
            for (copy, *_), entry in zip(shown, overview.described(connection, shown), strict=True)
        ]
        watchers, undelivered = daemons.by_site(connection), outbox.undelivered(connection)
        broken = incidents.page(connection, 5, is_open=True, kind="registry")
    counts, sites = Counter(name for each in briefs for name in each.conditions), {each.copy.site for each in briefs}
    only_unverified = sum(each.conditions[0] == "unverified" for each in briefs)
    return page(
        request,
        "overview.html",
        entries=entries,
        total=len(briefs),
        counts={name: counts[name] for name in overview.WORST_FIRST},
        told=Counter({**counts, **Counter(each.copy.cause for each in briefs), "unverified": only_unverified}),
        sites=sorted(sites),
        coverage=coverage.totals([each.copy for each in matching], oldest_reads),
        daemons=watchers,
        undelivered=undelivered,
        broken_registries=broken,
        chosen={"q": q, "status": status, "site": site},
        matching=len(matching),
        pager=Pager(offset, _PER_PAGE, offset + _PER_PAGE < len(matching)),
    )
