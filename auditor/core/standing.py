"""A copy's current state, combined from several runs, since the latest may be shallower, partial or blocked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from auditor.core.finding import Finding, fact_of
from auditor.core.problem import Problem, problems_of
from auditor.core.run import Run, SplitResult
from auditor.core.vocabulary import BETWEEN_SPLITS, Severity, Status

WORST_FIRST = (Status.FAILED, Status.INCONCLUSIVE, Status.PASSED)
_STATUS_OF = {Severity.ERROR: Status.FAILED, Severity.BLOCKED: Status.INCONCLUSIVE}


class Witness(NamedTuple):
    run: Run
    partial: bool  # the run covered only some splits

    def split(self, name: str | None) -> SplitResult | None:
        return next((each for each in self.run.splits if each.name == name), None)

    def rechecks(self, earlier: Run, split: str | None) -> bool:
        has_read_it = self.run.status is not Status.INCONCLUSIVE and (not self.partial or self.split(split))
        return bool(has_read_it) and self.run.depth.covers(earlier.depth)


class Counted(NamedTuple):
    """A split with its current status, and the run that its counts are from."""

    split: SplitResult
    run: Run


class Sighting(NamedTuple):
    finding: Finding
    run: Run


@dataclass(frozen=True)
class Standing:
    witnesses: Sequence[Witness] = ()  # oldest first
    problems: Sequence[Problem] = ()

    @classmethod
    def of_run(cls, run: Run) -> Self:
        """The state that this run alone would give."""
        return cls([Witness(run, False)], problems_of(run))

    def telling(self) -> Sequence[Witness]:
        """The runs to report from: all but the inconclusive ones whose problem is now cleared."""
        still_open = {each.run_id for each in self.problems}
        telling = [
            each for each in self.witnesses if each.run.status is not Status.INCONCLUSIVE or each.run.id in still_open
        ]
        return telling or self.witnesses

    def status_of(self, split: str) -> Status:
        if any(each.status is Status.FAILED and each.split == split for each in self.problems):
            return Status.FAILED
        is_blocked = any(each.status is Status.INCONCLUSIVE and each.split in (None, split) for each in self.problems)
        return Status.INCONCLUSIVE if is_blocked else Status.PASSED

    def splits(self) -> list[Counted]:
        """Each split's latest counts, preferring deep runs to `stat`. A failed split keeps its failing counts."""
        latest: dict[str, Counted] = {}
        for run, partial in sorted(self.telling(), key=lambda each: each.run.depth.deep):
            own = {split.name: Counted(split, run) for split in run.splits}
            unread = (split.name for split in run.splits if split.status is Status.INCONCLUSIVE and split.found is None)
            own |= {name: latest[name] for name in unread if name in latest}
            latest = latest | own if partial or not own else own
        for run, _ in self.witnesses:
            for split in run.splits:
                has_failed = self.holds(run, split.name, Severity.ERROR)
                if has_failed and _has_counted_a_failure(run, split):
                    latest[split.name] = Counted(split, run)
                elif has_failed or self.holds(run, split.name, Severity.BLOCKED):
                    latest.setdefault(split.name, Counted(split, run))
        return [Counted(replace(split, status=self.status_of(name)), run) for name, (split, run) in latest.items()]

    def holds(self, run: Run, split: str | None, severity: Severity) -> bool:
        """Whether findings still apply: errors until they are cleared, warnings until an equally deep run rechecks."""
        if status := _STATUS_OF.get(severity):
            return any((each.run_id, each.split, each.status) == (run.id, split, status) for each in self.problems)
        later = self.witnesses[[each.run.id for each in self.witnesses].index(run.id) + 1 :]
        return not any(each.rechecks(run, split) for each in later)

    def findings(self) -> Iterator[Sighting]:
        """The findings that still apply, the deepest run's first, without duplicates between runs."""
        told: set[object] = set()
        for run, _ in sorted(self.witnesses, key=lambda each: (each.run.depth.rank, each.run.id), reverse=True):
            holding = {kind for kind in set(map(_kind, run.findings)) if self.holds(run, *kind)}
            own = [each for each in run.findings if _kind(each) in holding]
            yield from (Sighting(each, run) for each in own if _identity(each) not in told)
            told.update(map(_identity, own))


def _kind(found: Finding) -> tuple[str | None, Severity]:
    """A finding's split and severity. An overlap warning has no split, since a run of one split cannot recheck it."""
    is_of_all = found.code in BETWEEN_SPLITS and found.severity not in _STATUS_OF
    return None if is_of_all else found.split, found.severity


def _has_counted_a_failure(run: Run, split: SplitResult) -> bool:
    """Whether a failed run's count is worth showing. A listing's file count is, only if that count is wrong."""
    return split.found is not None and (run.depth.deep or split.expected not in (None, split.found))


def _identity(found: Finding) -> object:
    """A key to match findings between runs. It omits the text of a file's error, which differs by depth."""
    words = None if found.file and found.severity is Severity.ERROR else fact_of(found)
    return found.code, found.severity, found.split, found.file, found.record, found.feature, words
