"""Under `append`, a file may grow or be rewritten, as long as it keeps its old records."""

from collections.abc import Iterable, Iterator

from auditor.core.damage import RESTORE_IF_UNMEANT
from auditor.core.finding import Finding, finding
from auditor.core.rewrites import OPAQUE, Rewrite
from auditor.core.snapshot import FileState
from auditor.core.text import plural
from auditor.core.vocabulary import Code, Severity
from auditor.rules.evidence import Evidence


def _shrunk(old: FileState, new: FileState) -> str:
    return f"it has {new.size} bytes in place of {old.size}"


def _loss_by_its_size(old: FileState, new: FileState) -> str | None:
    """Judges a file by size when its rows are not compared. Saving it again may shrink it, and JSON by a lot."""
    may_be_resaved = old.digest and new.size and (2 * new.size >= old.size or new.name.endswith(".json"))
    return _shrunk(old, new) if new.size < old.size and not may_be_resaved else None


def _is_opaque(seen: Rewrite) -> bool:
    return bool(seen.was_opaque or (seen.was_opaque is None and seen.rows and seen.rows.hashes == OPAQUE))


def _loss(old: FileState, new: FileState, seen: Rewrite) -> str | None:
    rows = seen.rows
    if seen.left_behind and not (rows and rows.lost):
        return f"its old rows have moved, so they no longer line up with those of {seen.left_behind}"
    if (rows and rows.lost == 0) or (seen.only_grew and not (seen.joins_a_line and rows and rows.lost)):
        return None
    if rows and rows.lost:
        return (
            f"it has lost or changed {rows.lost} of its {plural(rows.had, 'row')}"
            if rows.had
            else "its old values have changed"
        )
    if new.size < old.size:
        return _shrunk(old, new)
    if _is_opaque(seen):
        return None
    if not rows:
        return "what it held has changed"
    if rows.hashes == OPAQUE:
        return "it can no longer be read as rows"
    return "it was written again, and the baseline does not know its old rows"


def findings(evidence: Evidence, old: FileState, new: FileState) -> Iterator[Finding]:
    """The findings for a file that has changed under `append`."""
    name, seen = new.name, evidence.rewrites.get(new.name)
    if name in evidence.plan.counters:
        if not new.size:
            yield finding(Code.FILE_EMPTY, f"{name} has become empty.", file=name, severity=Severity.WARNING)
    elif loss := _loss(old, new, seen) if seen else _loss_by_its_size(old, new):
        yield finding(Code.FILE_CHANGED, f"{name} differs from the baseline: {loss}.", RESTORE_IF_UNMEANT, file=name)
    elif seen and _is_opaque(seen) and not seen.only_grew:
        fact = f"{name} was written again. It has not shrunk, but it has no rows that could be compared."
        yield finding(Code.ODDITY, fact, file=name)


def of_blank_chunks(evidence: Evidence, added: Iterable[FileState]) -> Iterator[Finding]:
    for name in (each.name for each in added):
        if (seen := evidence.rewrites.get(name)) and seen.rows and seen.rows.lost:
            fact = f"{name} gives other values to old rows, which held only the fill value at the baseline."
            yield finding(Code.FILE_CHANGED, fact, RESTORE_IF_UNMEANT, file=name)
