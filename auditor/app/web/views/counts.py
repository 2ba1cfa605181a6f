"""The chart of a split's records over time."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from auditor.core.run import Run, SplitResult

WIDTH, HEIGHT = 360, 120
_LEFT, _RIGHT, _TOP, _BOTTOM = 76, 10, 12, 26


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    split: SplitResult
    run: Run


@dataclass(frozen=True)
class Chart:
    points: list[Point]
    expected: list[tuple[float, float]]
    ticks: list[tuple[float, int]]
    start: datetime
    end: datetime


def charts(runs: Sequence[Run], names: Collection[str]) -> dict[str, Chart]:
    """A chart for each of the named splits that was counted. `runs` are newest first."""
    series = defaultdict(list)
    for run in reversed(runs):
        for split in (each for each in run.splits if each.found is not None and each.name in names):
            series[split.name].append((run, split))
    return {name: _chart(counts) for name, counts in series.items()}


def _chart(counts: Sequence[tuple[Run, SplitResult]]) -> Chart:
    values = [value for _, split in counts for value in (split.found, split.expected) if value is not None]
    times = [run.finished_at for run, _ in counts]
    low, high, start, end = min(values), max(values), min(times), max(times)

    def x(moment: datetime) -> float:
        return round(_LEFT + (WIDTH - _LEFT - _RIGHT) * ((moment - start) / (end - start) if end > start else 1), 1)

    def y(value: int) -> float:
        return round(_TOP + (HEIGHT - _TOP - _BOTTOM) * ((high - value) / (high - low) if high > low else 0.5), 1)

    points = [Point(x(run.finished_at), y(split.found or 0), split, run) for run, split in counts]
    line = [(point.x, y(point.split.expected)) for point in points if point.split.expected is not None]
    return Chart(
        points,
        [(_LEFT, line[0][1]), *line] if len(line) == 1 else line,
        [(y(each), each) for each in sorted({low, high})],
        start,
        end,
    )
