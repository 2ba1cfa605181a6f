"""Each split's files, with what was found wrong with them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from auditor.core.figures import SOUND, Cell, FileMap, worst
from auditor.core.finding import Finding
from auditor.core.snapshot import FileState, Snapshot
from auditor.core.text import storable
from auditor.core.vocabulary import OF_FEEDS, Code, Severity

_CELLS_IN_ALL, _MOST_CELLS, _LEAST_CELLS = 4096, 1024, 64
_OF_ERRORS = {Code.FILE_MISSING: "missing", Code.FILE_CHANGED: "changed", Code.FILE_UNEXPECTED: "added"}
_OF_OTHERS = {Severity.BLOCKED: "unread", Severity.WARNING: "warning"}


def file_maps(snapshot: Snapshot, findings: Iterable[Finding], unusual: Iterable[str]) -> dict[str, FileMap]:
    """Builds each split's file map. `unusual` has the files of partitions with an error, which no finding names."""
    marks: dict[str | None, dict[str, str]] = defaultdict(dict, {None: dict.fromkeys(unusual, "unusual")})
    for each in findings:
        mark = (
            _OF_ERRORS.get(each.code, "damaged") if each.severity is Severity.ERROR else _OF_OTHERS.get(each.severity)
        )
        if mark and each.file and each.code not in OF_FEEDS:
            own = marks[each.split]
            own[each.file] = worst(mark, own.get(each.file, SOUND))
    most, maps = min(_MOST_CELLS, max(_LEAST_CELLS, _CELLS_IN_ALL // (len(snapshot.splits) or 1))), {}
    for name, split in snapshot.splits.items():
        count = len(split.files)
        if count + len(marks[name]) > 2 * most or count > most:
            maps[name] = FileMap(count, Counter(marks[name].values()))
            continue
        cells = _cells(split.files, marks[name], marks[None])
        maps[name] = FileMap(count, Counter(each.state for each in cells if each.state != SOUND), cells)
    return maps


def _cells(files: Sequence[FileState], own: Mapping[str, str], shared: Mapping[str, str]) -> tuple[Cell, ...]:
    """One cell for each file, including those outside the split that its findings name, such as label files."""
    sizes = dict[str, int | None].fromkeys(own) | {each.name: each.size for each in files}
    return tuple(
        Cell(storable(name), size, worst(own.get(name, SOUND), shared.get(name, SOUND)))
        for name, size in sorted(sizes.items())
    )
