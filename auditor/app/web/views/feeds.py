"""The chart of a feed's partitions: what the latest listing shows, with the counts of the latest deep run."""

from collections import Counter
from dataclasses import dataclass

from auditor.app.web.views.maps import FiguresByRun
from auditor.core.figures import Bar, Series
from auditor.core.run import Run
from auditor.core.standing import Standing
from auditor.core.vocabulary import Severity, Status


@dataclass(frozen=True)
class FeedChart:
    split: str | None
    run: Run
    deep_run: Run | None  # the source of the counts
    bars: list[Bar]
    earlier_gaps: int

    @property
    def has_records(self) -> bool:
        return any(each.records is not None for each in self.bars)

    @property
    def highest(self) -> int:
        return max(self.value(each) or 0 for each in self.bars)

    @property
    def states(self) -> Counter[str]:
        return Counter(each.state for each in self.bars)

    def value(self, bar: Bar) -> int | None:
        return bar.records if self.has_records else bar.files


def feed_charts(standing: Standing, figures: FiguresByRun) -> list[FeedChart]:
    charts: dict[str | None, FeedChart] = {}
    counted: dict[str | None, dict[str, Bar]] = {}
    deep_runs: dict[str | None, Run] = {}
    for run, partial in standing.witnesses:
        feeds = [each for each in figures[run.id].feeds if each.bars]
        if not partial and run.status is not Status.INCONCLUSIVE:
            charts = {}
        for series in feeds:
            bars = _with_earlier(series, counted.get(series.split, {}), run)
            if run.depth.deep:
                deep_runs[series.split] = run
                counted[series.split] = {each.period: _if_it_holds(each, standing, run) for each in bars}
            charts[series.split] = FeedChart(series.split, run, deep_runs.get(series.split), bars, series.earlier_gaps)
    return list(charts.values())


def _with_earlier(series: Series, earlier: dict[str, Bar], run: Run) -> list[Bar]:
    """Fills in bars from an earlier run: a listing has no counts, and a scan does not see unusual values."""
    bars = []
    for bar in series.bars:
        if (then := earlier.get(bar.period)) and bar.files and then.files == bar.files:
            records = bar.records if run.depth.deep or bar.records is not None else then.records
            bar = bar._replace(records=records, state=then.state if then.state == "unusual" else bar.state)
        bars.append(bar)
    return bars


def _if_it_holds(bar: Bar, standing: Standing, run: Run) -> Bar:
    if bar.state != "unusual":
        return bar
    kinds = {(each.split, each.severity) for each in run.findings if each.severity is not Severity.NOTE}
    return bar if any(standing.holds(run, *kind) for kind in kinds) else bar._replace(state="usual")
