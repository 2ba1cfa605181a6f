"""Under `append`, an array may grow, but the rest of its metadata must not change."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from operator import lt
from posixpath import dirname

from auditor.core.damage import RESTORE_IF_UNMEANT
from auditor.core.finding import Finding, finding
from auditor.core.rewrites import Bounds
from auditor.core.snapshot import Snapshot
from auditor.core.text import shape_text
from auditor.core.versions import ArrayState
from auditor.core.vocabulary import Code


def losses(baseline: Snapshot, now: Snapshot) -> Iterator[Finding]:
    for file, old in baseline.arrays.items():
        new = now.arrays.get(file, old)
        if len(new.shape) != len(old.shape) or any(map(lt, new.shape, old.shape)):
            message = f"{file} has the shape {shape_text(new.shape)}, and had {shape_text(old.shape)}."
            yield finding(Code.FILE_CHANGED, message, RESTORE_IF_UNMEANT, file=file)
        elif new.form != old.form:
            message = f"{file} gives the chunks another type, size, order or fill value than at the baseline."
            yield finding(Code.FILE_CHANGED, message, RESTORE_IF_UNMEANT, file=file)


def _chunks(names: Iterable[str], arrays: Mapping[str, ArrayState]) -> Iterator[tuple[str, str, list[int]]]:
    """Yields each chunk's name, its array's metadata file, and its position in the grid."""
    files = {dirname(file): file for file in arrays}
    for name in names:
        folder = dirname(name)
        while folder and folder not in files:
            folder = dirname(folder)
        place = [int(each) for each in re.findall(r"\d+", name[len(folder) :])]
        if (file := files.get(folder)) and place and len(place) == len(arrays[file].steps):
            yield name, file, place


def filled_in(baseline: Snapshot, names: Iterable[str], now: Mapping[str, ArrayState]) -> dict[str, Bounds]:
    """Returns the new chunks that lie in old rows, with the bounds of that part. Those rows held only the fill value.

    Rows past the last written chunk of any array of that length are skipped: they may have been preallocated.
    """
    arrays = {file: each for file, each in now.items() if file in baseline.arrays}
    known = {state.name for split in baseline.splits.values() for state in split.files} if arrays else set()
    if not (arrays and (added := [name for name in names if name not in known])):
        return {}
    written = Counter[int]()
    for _, file, place in _chunks(known, arrays):
        length = baseline.arrays[file].shape[0]
        written[length] = max(written[length], min(length, (place[0] + 1) * arrays[file].steps[0]))
    found = {}
    for name, file, place in _chunks(added, arrays):
        length, *rest = baseline.arrays[file].shape or (0,)
        ends = zip(place, arrays[file].steps, (written[length], *rest), strict=False)
        bounds = [(at * step, min((at + 1) * step, end)) for at, step, end in ends]
        if all(start < stop for start, stop in bounds):
            found[name] = bounds
    return found
