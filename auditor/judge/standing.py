"""Where a copy stands after a run: which problems are still open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from auditor.model.run import Run
from auditor.model.vocabulary import Code, Depth, Severity, Status


@dataclass(frozen=True)
class Problem:
    """What one run found wrong with one split, or with the whole dataset."""

    split: str | None
    depth: Depth
    status: Status
    codes: tuple[str, ...]
    run_id: int
    seen_at: datetime

    @property
    def is_of_listing(self) -> bool:
        """The path is absent or hangs, so any run that lists it shows that it is back."""
        return self.split is None and set(self.codes) <= {Code.PATH_UNAVAILABLE, Code.TIMEOUT}


def _problems_of(run: Run, run_id: int) -> list[Problem]:
    problems = []
    for severity, status in ((Severity.ERROR, Status.FAILED), (Severity.BLOCKED, Status.INCONCLUSIVE)):
        found = [each for each in run.findings if each.severity is severity]
        for split in dict.fromkeys(each.split for each in found):
            codes = tuple(sorted({str(each.code) for each in found if each.split == split}))
            problem = Problem(split, run.depth, status, codes, run_id, run.finished_at)
            problems.append(replace(problem, depth=Depth.STAT) if problem.is_of_listing else problem)
    return problems


def after(before: Sequence[Problem], run: Run, run_id: int, only_splits: Sequence[str]) -> list[Problem]:
    """A run settles only what it could have seen: as deep, in the same split, and begun after it was found."""
    new = _problems_of(run, run_id)
    blocked = {each.split for each in new if each.status is Status.INCONCLUSIVE}

    def settled(old: Problem) -> bool:
        if (
            not run.depth.covers(old.depth)
            or run.started_at < old.seen_at
            or (only_splits and old.split not in only_splits)
        ):
            return False
        if old.status is Status.INCONCLUSIVE:
            return None not in blocked or old.split is None
        return run.status is not Status.INCONCLUSIVE and not (
            blocked and (old.split is None or blocked & {None, old.split})
        )

    renewed = {(each.split, each.depth, each.status) for each in new}
    return [old for old in before if not settled(old) and (old.split, old.depth, old.status) not in renewed] + new


def leading(problems: Sequence[Problem], status: Status | None = None) -> Problem | None:
    """The problem that speaks for the copy: a failure first, then the deepest, then the latest."""
    matching = (each for each in problems if status in (None, each.status))
    return max(matching, key=lambda each: (each.status is Status.FAILED, each.depth.rank, each.run_id), default=None)


def codes_of(problems: Sequence[Problem], status: Status) -> list[str]:
    return sorted({code for each in problems if each.status is status for code in each.codes})
