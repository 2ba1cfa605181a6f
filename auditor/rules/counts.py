"""A split's count against what was expected of it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from auditor.core.finding import Finding, finding
from auditor.core.packed import column, in_any_order
from auditor.core.plan import SplitPlan
from auditor.core.vocabulary import Code, Depth, Severity
from auditor.rules.evidence import Evidence

_ADVICE = {
    "registry": "If records were lost, restore them. If not, correct the registry.",
    "catalog": "The expected count is the published size.",
    "metadata": "The expected count comes from the dataset's own metadata.",
    "baseline": "The expected count comes from the baseline.",
}
_IF_IT_HAS_GROWN = "If the data has grown, correct the registry: `min_size` lets it grow further."


class Expected(NamedTuple):
    size: int
    source: str
    minimum: bool = False

    def met_by(self, found: int) -> bool:
        return found >= self.size if self.minimum else found == self.size


def _baseline_count(evidence: Evidence, split: SplitPlan) -> int | None:
    """The baseline's count at this depth: a scan counts records that do not decode, and `stat` counts files."""
    before = evidence.baseline.splits.get(split.name) if evidence.baseline else None
    if before is None or not evidence.baseline:
        return None
    if evidence.depth.deep:
        count = before.counts.get(evidence.depth)
        was_of_rows = count and evidence.traits(split).files_are_records and count > len(before.files) > 0
        return len(before.files) if was_of_rows else count  # as a few texts become a folder of documents
    if not (evidence.plan.usable and evidence.traits(split).files_are_records):
        return before.counts.get(Depth.SCAN, before.counts.get(Depth.PIPELINE))
    provisional = set(evidence.baseline.provisional)
    if not provisional:
        return _files_with_records(evidence, split, column(before.files, "size"))
    return _files_with_records(
        evidence, split, (each.size for each in in_any_order(before.files) if each.name not in provisional)
    )


def _files_with_records(evidence: Evidence, split: SplitPlan, sizes: Iterable[int]) -> int:
    return sum(1 for _ in sizes) if evidence.traits(split).opaque else sum(map(bool, sizes))


def expected_of(evidence: Evidence, split: SplitPlan) -> Expected | None:
    spec, declared = evidence.spec, evidence.spec.split(split.name)
    options = (
        (declared.size, "registry", False),
        (declared.min_size, "registry", True),
        (spec.catalog.size_of(split.name) if spec.catalog and not declared.steps else None, "catalog", False),
        (split.promised, "metadata", False),
        (_baseline_count(evidence, split), "baseline", spec.changes == "append"),
    )
    return next((Expected(size, source, minimum) for size, source, minimum in options if size is not None), None)


def found_of(evidence: Evidence, split: SplitPlan) -> int | None:
    if evidence.of_factory:
        seen = evidence.seen(split)
        return sum(each.records for each in seen) if any(each.records or each.complete for each in seen) else None
    if evidence.depth.deep:
        return sum(each.records for each in evidence.seen(split))
    if evidence.traits(split).files_are_records:
        return sum(_files_with_records(evidence, split, column(shard.files, "size")) for shard in split.shards)
    return None


def _advice(expected: Expected, found: int) -> str:
    return _IF_IT_HAS_GROWN if expected.source == "registry" and found > expected.size else _ADVICE[expected.source]


def size_mismatch(expected: Expected, found: int, complete: bool, explanation: str | None = None) -> Finding:
    gap = f"{abs(found - expected.size)} {'short' if found < expected.size else 'too many'}"
    notes = [f"{gap}: {explanation}" if explanation else gap]
    if expected.minimum:
        notes.append("the expected size is a minimum")
    if not complete:
        notes.append(f"at least {found}, as not everything could be counted")
    message = f"Expected {expected.size}, found {found} ({'; '.join(notes)})."
    return finding(Code.SIZE_MISMATCH, message, _advice(expected, found))


def unconfirmed(expected: Expected, found: int) -> Finding:
    message = f"Expected {expected.size}, found {found}."
    advice = (
        "The missing records may be in waived files that could not be read. Repair those files, "
        "or declare the size that can be counted."
    )
    return finding(Code.SIZE_MISMATCH, message, advice, severity=Severity.BLOCKED)


def other_promises(
    evidence: Evidence, split: SplitPlan, expected: Expected | None, found: int | None, sure: bool
) -> Iterator[Finding]:
    """Checks the count against the other stated sizes: those in metadata, hints and the catalog."""
    if found is None and expected and split.promised is not None and not expected.met_by(split.promised):
        message = f"Expected {expected.size}, but the dataset's metadata lists {split.promised}."
        yield finding(Code.SIZE_MISMATCH, message, _advice(expected, split.promised))
    if found is None or not sure or (expected and not expected.met_by(found)):
        return
    if split.promised not in (None, found) and all(shard.promised is None for shard in split.shards):
        message = f"The split has {found} records, but its metadata lists {split.promised}."
        advice = "Correct the one that is wrong."
        yield finding(Code.SHARD_SIZE_MISMATCH, message, advice)
    if (hint := split.hint) and hint.records != found:
        message = f"{hint.file} says {hint.records} records and there are {found}, as after {hint.stale_after}."
        yield finding(Code.ODDITY, message)
    published = evidence.spec.catalog or evidence.plan.published
    if published and (size := published.size_of(split.name)) not in (None, found):
        yield finding(Code.ODDITY, f"The split has {found} records, and the published {published.name} has {size}.")


def promised_bytes(evidence: Evidence, split: SplitPlan) -> Iterator[Finding]:
    """Checks a split's bytes against its metadata. Only for `stat` runs with no baseline."""
    promised = split.promised_bytes
    if evidence.depth.deep or evidence.baseline or not promised:
        return
    if (size := sum(shard.size for shard in split.shards)) not in promised:
        message = f"The split's files hold {size} bytes, but its metadata accounts for {promised.framed}."
        code = Code.FILE_TRUNCATED if size < promised.framed else Code.ODDITY
        yield finding(code, message, "A deep audit names the file.")
