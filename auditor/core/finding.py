"""Findings: the errors, warnings and notes that a run reports."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace

from auditor.core.vocabulary import DAMAGE, Code, Severity, Status

FINDINGS_PER_FILE = 20
_TOTAL = " more of this kind. The first of them: "


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that is wrong or worth knowing. `record` counts from 0; `count` is how many cases it stands for.

    `message` is the whole text. `advice` is its end: what follows from the fact, and what to do.
    """

    code: Code
    severity: Severity
    message: str
    split: str | None = None
    file: str | None = None
    record: int | None = None
    offset: int | None = None
    count: int = 1
    feature: str | None = None
    advice: str | None = None


def finding(
    code: Code,
    fact: str,
    advice: str | None = None,
    *,
    split: str | None = None,
    file: str | None = None,
    record: int | None = None,
    offset: int | None = None,
    count: int = 1,
    feature: str | None = None,
    severity: Severity | None = None,
) -> Finding:
    bare = Finding(code, severity or code.usual_severity, fact, split, file, record, offset, count, feature)
    return advised(bare, advice) if advice else bare


def fact_of(found: Finding) -> str:
    return found.message.removesuffix(f" {found.advice}") if found.advice else found.message


def advised(found: Finding, more: str) -> Finding:
    """Returns the finding with more advice appended."""
    return replace(found, message=f"{found.message} {more}", advice=f"{found.advice} {more}" if found.advice else more)


def unadvised(found: Finding) -> Finding:
    return replace(found, message=fact_of(found), advice=None)


def is_damage(found: Finding) -> bool:
    """True for a damage finding that is an error: neither waived nor a mere warning."""
    return found.code in DAMAGE and found.severity is Severity.ERROR


def status_of(findings: Iterable[Finding]) -> Status:
    severities = {each.severity for each in findings}
    if Severity.ERROR in severities:
        return Status.FAILED
    return Status.INCONCLUSIVE if Severity.BLOCKED in severities else Status.PASSED


def stands_for(found: Finding) -> int:
    """The number of findings that this one represents: 1, unless it is the total of those left out by a cap."""
    return found.count if found.message.startswith(f"{found.count}{_TOTAL}") else 1


class FindingCap:
    """Keeps the first findings of each kind, and a total of the rest."""

    def __init__(self, most: int, kind: Callable[[Finding], Hashable]) -> None:
        self._most, self._kind = most, kind
        self._kept: list[Finding] = []
        self._seen: Counter[Hashable] = Counter()
        self._rest: dict[Hashable, Finding] = {}

    def add(self, new: Finding) -> None:
        kind = (new.code, new.severity, self._kind(new))
        self._seen[kind] += 1
        if self._seen[kind] <= self._most:
            self._kept.append(new)
        elif rest := self._rest.get(kind):
            self._rest[kind] = replace(
                rest,
                count=rest.count + new.count,
                file=rest.file if rest.file == new.file else None,
                feature=rest.feature if rest.feature == new.feature else None,
                record=None,
                offset=None,
            )
        else:
            self._rest[kind] = new

    def findings(self) -> tuple[Finding, ...]:
        totals = (
            rest if self._seen[kind] == self._most + 1 else replace(rest, message=f"{rest.count}{_TOTAL}{rest.message}")
            for kind, rest in self._rest.items()
        )
        return (*self._kept, *totals)
