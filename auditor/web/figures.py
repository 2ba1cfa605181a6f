"""The numbers behind the chart and the shard map. Templates draw them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from auditor.model.run import Run
from auditor.model.snapshot import Snapshot
from auditor.model.text import byte_size, plural, storable
from auditor.model.vocabulary import Code, Severity

WIDTH, HEIGHT = 360, 120
_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 10, 12, 26
_MOST_CELLS = 1024
_MOST_SPLITS = 12
_STATES = ("missing", "damaged", "unread", "warning", "sound")  # worst first


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    found: int
    expected: int | None
    status: str
    run: Run


@dataclass(frozen=True)
class Chart:
    split: str
    points: list[Point]
    expected: list[tuple[float, float]]
    ticks: list[tuple[float, int]]
    start: datetime
    end: datetime


def charts(runs: Sequence[Run]) -> list[Chart]:
    """One for each split that was counted. `runs` are newest first."""
    series = defaultdict(list)
    for run in reversed(runs):
        for split in (each for each in run.splits if each.found is not None):
            series[split.name].append((run, split.found or 0, split.expected, split.status))
    return [_chart(name, counts) for name, counts in list(series.items())[:_MOST_SPLITS]]


def _chart(name: str, counts: Sequence[tuple[Run, int, int | None, str]]) -> Chart:
    values = [value for _, found, expected, _ in counts for value in (found, expected) if value is not None]
    low, high, start, end = min(values), max(values), counts[0][0].finished_at, counts[-1][0].finished_at

    def x(moment: datetime) -> float:
        return round(_LEFT + (WIDTH - _LEFT - _RIGHT) * ((moment - start) / (end - start) if end > start else 1), 1)

    def y(value: int) -> float:
        return round(_TOP + (HEIGHT - _TOP - _BOTTOM) * ((high - value) / (high - low) if high > low else 0.5), 1)

    points = [
        Point(x(run.finished_at), y(found), found, expected, status, run) for run, found, expected, status in counts
    ]
    line = [(point.x, y(point.expected)) for point in points if point.expected is not None]
    return Chart(
        name,
        points,
        [(_LEFT, line[0][1]), *line] if len(points) == len(line) == 1 else line,
        [(y(each), each) for each in {low, high}],
        start,
        end,
    )


@dataclass(frozen=True)
class Cell:
    label: str
    state: str
    finding: int | None  # its place among the run's findings


def shard_map(run: Run, snapshot: Snapshot, damaged: Collection[str]) -> dict[str, list[Cell]]:
    """A cell for each file or, where there are too many, for each run of neighbours."""
    marked: dict[str, tuple[str, int | None]] = {storable(name): ("damaged", None) for name in damaged}
    missing = defaultdict(set)
    for index, finding in reversed(list(enumerate(run.findings))):
        state = {Severity.ERROR: "damaged", Severity.BLOCKED: "unread"}.get(finding.severity, "warning")
        if finding.file and finding.code is Code.FILE_MISSING:
            missing[finding.split].add(finding.file)
            state = "missing"
        if finding.file and _STATES.index(state) <= _STATES.index(marked.get(finding.file, ("sound",))[0]):
            marked[finding.file] = state, index
    cells = {}
    for name, split in list(snapshot.splits.items())[:_MOST_SPLITS]:
        sizes = dict.fromkeys(missing[name], 0) | {storable(state.name): state.size for state in split.files}
        files = sorted(sizes)
        step = -(-len(files) // _MOST_CELLS) or 1
        cells[name] = [_cell(files[at : at + step], sizes, marked) for at in range(0, len(files), step)]
    return {name: each for name, each in cells.items() if each}


def _cell(files: Sequence[str], sizes: dict[str, int], marked: dict[str, tuple[str, int | None]]) -> Cell:
    worst = min(files, key=lambda name: _STATES.index(marked.get(name, ("sound",))[0]))
    state, finding = marked.get(worst, ("sound", None))
    others = f" and {plural(len(files) - 1, 'neighbour')}" if len(files) > 1 else ""
    return Cell(f"{worst}{others}: {state}, {byte_size(sum(sizes[name] for name in files))}", state, finding)
