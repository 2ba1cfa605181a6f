"""Silent corruption. Once it is found, it stays found while its bytes do, although a later write hides its signs."""

from collections.abc import Collection, Iterable, Iterator

from auditor.core.finding import Finding, finding
from auditor.core.packed import named
from auditor.core.snapshot import Snapshot
from auditor.core.vocabulary import Code
from auditor.rules.changes import silent_changes
from auditor.rules.evidence import Evidence


def lasting(evidence: Evidence, snapshot: Snapshot) -> dict[str, str]:
    """The files of earlier runs that were touched, appended to, or copied by a table's compaction since."""
    if not (evidence.baseline and evidence.plan.usable and evidence.rotten):
        return {}
    before, now = evidence.baseline.named(evidence.rotten), snapshot.named(evidence.rotten)

    def lasts(name: str, digest: str) -> bool:
        if name not in before:
            return (
                name.startswith(tuple(evidence.plan.tables))
                and name not in now
                and not snapshot.selection.excludes(name)
            )
        return name in now and before[name].digest != digest and digest in (now[name].digest, _start_of(evidence, name))

    return {name: digest for name, digest in evidence.rotten.items() if lasts(name, digest)}


def _start_of(evidence: Evidence, name: str) -> str | None:
    return evidence.starts[name].digest if name in evidence.starts else None


def findings(names: Collection[str], snapshot: Snapshot) -> Iterator[Finding]:
    splits = {state.name: split for split, own in snapshot.splits.items() for state in named(own.files, names)}
    for name in names:
        fact = f"{name} had silent corruption, and what has been written since still holds it."
        yield finding(
            Code.FILE_CHANGED, fact, "Mend that part, and keep what was added.", file=name, split=splits.get(name)
        )


def fresh(evidence: Evidence, snapshot: Snapshot, found: Iterable[Finding]) -> dict[str, str]:
    """The files that have other bytes under the baseline's size and time."""
    if not (evidence.baseline and evidence.depth.deep and any(each.code is Code.FILE_CHANGED for each in found)):
        return {}
    names = set(silent_changes(evidence.baseline, snapshot))
    return {name: str(state.digest) for name, state in snapshot.named(names).items()}
