"""Under `append`, an array may grow. Its metadata may say nothing else that is new."""

from collections.abc import Iterator
from operator import lt

from auditor.model.finding import Finding, finding
from auditor.model.snapshot import Snapshot
from auditor.model.text import shape_text
from auditor.model.vocabulary import Code


def losses(baseline: Snapshot, now: Snapshot) -> Iterator[Finding]:
    for file, old in baseline.arrays.items():
        new = now.arrays.get(file, old)
        if len(new.shape) != len(old.shape) or any(map(lt, new.shape, old.shape)):
            message = f"{file} has the shape {shape_text(new.shape)}, and had {shape_text(old.shape)}."
            yield finding(Code.FILE_CHANGED, message, "Restore it.", file=file)
        elif new.form != old.form:
            message = f"{file} gives the chunks another type, size, order or fill value than at the baseline."
            yield finding(Code.FILE_CHANGED, message, "Restore it.", file=file)
