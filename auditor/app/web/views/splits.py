"""Every split with its map, chart and contents, the failing ones first."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from auditor.app.web.views import counts
from auditor.app.web.views.contents import Contents, contents_of
from auditor.app.web.views.feeds import feed_charts
from auditor.app.web.views.findings import findings_of
from auditor.app.web.views.maps import Map, figures_of, map_of
from auditor.core.run import Run, SplitResult
from auditor.core.standing import WORST_FIRST, Standing
from auditor.core.vocabulary import Status
from auditor.history.database.database import Connection

_MOST_DRAWN = 60  # the others are drawn when their link is followed
_MOST_OPEN = 3


@dataclass(frozen=True)
class Panel:
    split: SplitResult
    run: Run  # the run that counted the split
    is_open: bool = False
    map: Map | None = None
    chart: counts.Chart | None = None
    contents: Contents | None = None  # None unless it is drawn


def results(
    connection: Connection,
    standing: Standing,
    dataset: str,
    chosen: str | None,
    charted: Sequence[Run] = (),
) -> dict[str, Any]:
    """What the pages of a dataset and of a run share. The `chosen` split is shown in full."""
    figures = figures_of(connection, standing)
    splits = sorted(standing.splits(), key=lambda each: WORST_FIRST.index(each.split.status))
    drawn = {each.split.name for each in splits[:_MOST_DRAWN]} | ({chosen} if chosen else set())
    charts, panels = counts.charts(charted, drawn), []
    for place, (split, run) in enumerate(splits):
        if split.name not in drawn:
            panels.append(Panel(split, run))
            continue
        is_chosen = split.name == chosen
        is_open = is_chosen or len(splits) <= _MOST_OPEN or (place < _MOST_OPEN and split.status is Status.FAILED)
        contents = contents_of(standing, split.name, in_full=is_chosen)
        panels.append(
            Panel(split, run, is_open, map_of(standing, figures, split.name), charts.get(split.name), contents)
        )
    return {"findings": findings_of(standing, dataset), "panels": panels, "feeds": feed_charts(standing, figures)}
