"""Under `append`, an array may grow. Its metadata may say nothing else that is new."""

from collections.abc import Iterator
from operator import lt

from auditor.judge.changes import Changes
from auditor.model.finding import Finding, finding
from auditor.model.snapshot import FileState, Snapshot
from auditor.model.text import shape_text
from auditor.model.vocabulary import Code


def refilled(baseline: Snapshot, now: Snapshot, found: Changes) -> list[tuple[FileState, FileState]]:
    """The files that had room left, and were written anew as their array got more rows."""
    grown = (old for file, old in baseline.arrays.items() if now.arrays.get(file, old).shape[:1] > old.shape[:1])
    unfilled = {name for each in grown for name in each.unfilled}
    return [(old, new) for old, new in found.changed if old.name in unfilled and old.mtime_ns != new.mtime_ns]


def losses(baseline: Snapshot, now: Snapshot) -> Iterator[Finding]:
    for file, old in baseline.arrays.items():
        new = now.arrays.get(file, old)
        if len(new.shape) != len(old.shape) or any(map(lt, new.shape, old.shape)):
            message = f"{file} has the shape {shape_text(new.shape)}, and had {shape_text(old.shape)}."
            yield finding(Code.FILE_CHANGED, message, "Restore it.", file=file)
        elif new.form != old.form:
            message = f"{file} gives the chunks another type, size, order or fill value than at the baseline."
            yield finding(Code.FILE_CHANGED, message, "Restore it.", file=file)
