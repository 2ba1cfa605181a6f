"""Findings: the errors, warnings and notes that a run reports."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace

from auditor.core.places import ELSEWHERE, PlaceLog, Places
from auditor.core.plain import INTERNAL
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
    places: tuple[Places, ...] = field(default=(), compare=False, repr=False, metadata=INTERNAL)  # until it is judged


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
    places: tuple[Places, ...] = (),
) -> Finding:
    """`places` is needed where `file` and `record` do not say which records it is about."""
    message, severity = f"{fact} {advice}" if advice else fact, severity or code.usual_severity
    return Finding(code, severity, message, split, file, record, offset, count, feature, advice or None, places)


def places_of(found: Finding) -> tuple[Places, ...]:
    if found.places:
        return found.places
    first = Places.of(found.file, found.record)
    return (first, ELSEWHERE) if found.count > 1 else (first,)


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
    """How many it counts for: its records, or the findings that a cap left out. Any other counts once."""
    return found.count if found.record is not None or found.message.startswith(f"{found.count}{_TOTAL}") else 1


class _Rest:
    """The findings of one kind that are not kept singly."""

    def __init__(self, first: Finding) -> None:
        self._first, self._places = first, PlaceLog()
        self._findings = self._count = 0
        self._file, self._feature = first.file, first.feature
        self.add(first)

    def add(self, new: Finding) -> None:
        self._findings, self._count = self._findings + 1, self._count + new.count
        self._file = self._file if self._file == new.file else None
        self._feature = self._feature if self._feature == new.feature else None
        self._places.add(places_of(new))

    def total(self) -> Finding:
        if self._findings == 1:
            return self._first
        return replace(
            self._first,
            message=f"{self._count}{_TOTAL}{self._first.message}",
            count=self._count,
            file=self._file,
            feature=self._feature,
            record=None,
            offset=None,
            places=self._places.places(),
        )


class FindingCap:
    """Keeps the first findings of each kind, and a total of the rest, with their places."""

    def __init__(self, most: int, kind: Callable[[Finding], Hashable]) -> None:
        self._most, self._kind = most, kind
        self._kept: list[Finding] = []
        self._seen: Counter[Hashable] = Counter()
        self._rest: dict[Hashable, _Rest] = {}

    def add(self, new: Finding) -> None:
        kind = (new.code, new.severity, self._kind(new))
        self._seen[kind] += 1
        if self._seen[kind] <= self._most:
            self._kept.append(new)
        elif kind in self._rest:
            self._rest[kind].add(new)
        else:
            self._rest[kind] = _Rest(new)

    def findings(self) -> tuple[Finding, ...]:
        return (*self._kept, *(each.total() for each in self._rest.values()))


def without_places(found: Finding) -> Finding:
    return replace(found, places=()) if found.places else found
