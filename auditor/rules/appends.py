"""Under `append`, a file may grow or be rewritten, as long as it keeps its old records."""

from collections.abc import Iterable, Iterator

from auditor.core.damage import RESTORE_IF_UNMEANT
from auditor.core.finding import Finding, advised, finding, is_damage, unadvised
from auditor.core.names import extension, is_compressed
from auditor.core.rewrites import OPAQUE, Rewrite
from auditor.core.snapshot import FileState
from auditor.core.text import plural
from auditor.core.traits import Traits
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


def _loss(evidence: Evidence, old: FileState, new: FileState, seen: Rewrite) -> str | None:
    rows = seen.rows
    if seen.left_behind and not (rows and rows.lost):
        return f"its old rows have moved, so they no longer line up with those of {seen.left_behind}"
    if (rows and rows.lost == 0) or (
        evidence.only_grew(old) and not (evidence.starts[old.name].is_cut_in_a_word and rows and rows.lost)
    ):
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
    elif loss := _loss(evidence, old, new, seen) if seen else _loss_by_its_size(old, new):
        yield finding(Code.FILE_CHANGED, f"{name} differs from the baseline: {loss}.", RESTORE_IF_UNMEANT, file=name)
    elif seen and _is_opaque(seen) and not evidence.only_grew(old):
        fact = f"{name} was written again. It has not shrunk, but it has no rows that could be compared."
        yield finding(Code.ODDITY, fact, file=name)


def is_appended_to(evidence: Evidence, old: FileState, new: FileState) -> bool:
    """Whether a file of records has only grown. Without both digests its size must do, and a later read decides."""
    return evidence.only_grew(old) or (new.size > old.size and not (old.digest and new.digest))


def of_joined_line(evidence: Evidence, name: str, traits: Traits) -> Iterator[Finding]:
    if traits.text and not is_compressed(name) and (start := evidence.starts.get(name)) and start.is_cut_in_a_word:
        fact = (
            f"{name} had no line break at its end, so what was added at byte {start.size} goes on with its last line."
        )
        yield finding(Code.ODDITY, fact, "See that two records were not joined.", file=name, offset=start.size)


def unfinished_lines(evidence: Evidence, findings: Iterable[Finding]) -> list[Finding]:
    """A row that is cut in its last field still parses. It shows only in that its writer used to end each line."""
    open_ended = [each.name for each in only_grown(evidence) if evidence.starts[each.name].has_lost_its_end]
    splits: dict[str, str | None] = {name: None for name in open_ended if extension(name) in ("csv", "tsv")}
    for split in evidence.splits() if open_ended else ():
        if (traits := evidence.plan.split_traits(split)).text and not traits.files_are_records:
            splits |= {name: split.name for seen in evidence.seen(split) for name in seen.starts}
    told = {each.file for each in findings if each.code is Code.FILE_TRUNCATED}
    what = "ended with a line break, but what was added stops inside a line. If that line is whole, end it too."
    return [
        finding(Code.FILE_TRUNCATED, f"{name} {what}", split=splits[name], file=name)
        for name in open_ended
        if name in splits and name not in told and not is_compressed(name)
    ]


def of_blank_chunks(evidence: Evidence, added: Iterable[FileState]) -> Iterator[Finding]:
    for name in (each.name for each in added):
        if (seen := evidence.rewrites.get(name)) and seen.rows and seen.rows.lost:
            fact = f"{name} gives other values to old rows, which held only the fill value at the baseline."
            yield finding(Code.FILE_CHANGED, fact, RESTORE_IF_UNMEANT, file=name)


def only_grown(evidence: Evidence) -> list[FileState]:
    """The baseline's files that were read, and have only grown."""
    old = evidence.baseline.named(evidence.starts).values() if evidence.baseline and evidence.starts else ()
    return list(filter(evidence.only_grew, old))


def rewritten(evidence: Evidence) -> frozenset[str]:
    """The changed files that the baseline follows if the run passes."""
    if evidence.spec.changes != "append" or not evidence.depth.deep:
        return frozenset()
    return frozenset((*evidence.rewrites, *evidence.plan.counters, *(each.name for each in only_grown(evidence))))


def in_another_encoding(evidence: Evidence) -> Iterator[Finding]:
    """Much that is added in another encoding decides how all is read, so that the old rows would be garbled."""
    for split in evidence.splits() if "encoding" not in evidence.spec.settings else ():
        before, now = evidence.encodings.get(split.name), evidence.dialects.get(split.name, {}).get("encoding")
        grown = [name for seen in evidence.seen(split) for name in seen.starts]
        if grown and before and now and before.startswith("utf-8") and not now.startswith("utf-8"):
            fact = f"{grown[0]} was {before} at the baseline. With what was added, it is read as {now}."
            yield finding(
                Code.FILE_CHANGED, fact, f"Convert what was added to {before}.", split=split.name, file=grown[0]
            )


def sparing_what_was_added(evidence: Evidence, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Rewords the advice to restore a file that has grown, which would throw away what was added."""
    intact = {each.name: each.size for each in only_grown(evidence)}
    for found in findings:
        if found.file not in evidence.starts or not (is_damage(found) or "Restore" in (found.advice or "")):
            yield found
        elif found.file in intact:
            advice = f"Its first {intact[found.file]} bytes are as in the baseline, so mend what was added after them."
            yield advised(unadvised(found), advice)
        else:
            yield advised(
                unadvised(found), "Mend it: it has grown since the baseline, so an older copy lacks something."
            )
