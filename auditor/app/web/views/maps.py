"""The map of a split's files: those of the latest listing, with the marks that still apply."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from auditor.core.figures import MARKS, SOUND, Cell, Figures, FileMap, worst
from auditor.core.run import Run
from auditor.core.standing import Standing
from auditor.history.database import details, history
from auditor.history.database.database import Connection

_CELLS_OF_A_LARGE_SPLIT = 100

FiguresByRun = Mapping[int | None, Figures]


def figures_of(connection: Connection, standing: Standing) -> FiguresByRun:
    rows = [history.row_of(connection, run.id or 0) for run, _ in standing.witnesses]
    return {row.id: details.figures(connection, row) for row in rows}


@dataclass(frozen=True)
class Map:
    files: int
    marked: Mapping[str, int]
    cells: list[Cell]  # one for each file, unless there are too many
    shares: list[str]  # or else the state of each hundredth, the worst first


def map_of(standing: Standing, figures: FiguresByRun, split: str) -> Map | None:
    known = [(run, figures[run.id].maps[split]) for run, _ in standing.witnesses if split in figures[run.id].maps]
    if not known:
        return None
    latest, marked = known[-1][1], Counter[str]()
    cells = {each.file: each._replace(state=SOUND) for each in latest.cells if each.size is not None}
    for run, own in known:
        holding = _holding(standing, run, split, own)
        marked |= Counter(holding)
        for each in (each for each in own.cells if each.state in holding):
            cells[each.file] = each._replace(state=worst(each.state, cells.get(each.file, each).state))
    if all(own.cells or not _holding(standing, run, split, own) for run, own in known) and latest.cells:
        counted = Counter(each.state for each in cells.values())
        return Map(latest.files, _worst_first(counted), sorted(cells.values(), key=lambda cell: cell.file), [])
    return Map(latest.files, _worst_first(marked), [], _shares(latest.files, _worst_first(marked)))


def _holding(standing: Standing, run: Run, split: str, own: FileMap) -> dict[str, int]:
    return {
        mark: count
        for mark, count in own.marked.items()
        if standing.holds(run, split, MARKS[mark]) or (own.cells and standing.holds(run, None, MARKS[mark]))
    }


def _worst_first(counts: Mapping[str, int]) -> dict[str, int]:
    return {mark: counts[mark] for mark in MARKS if counts.get(mark)}


def _shares(files: int, marked: Mapping[str, int]) -> list[str]:
    """The state of each hundredth of the files. Marks are rounded up, so that one file in a million shows."""
    total = max(files + marked.get("missing", 0), sum(marked.values()))
    shares = [mark for mark, count in marked.items() for _ in range(-(-count * _CELLS_OF_A_LARGE_SPLIT // total))]
    return shares + [SOUND] * (_CELLS_OF_A_LARGE_SPLIT - len(shares)) if total else []
