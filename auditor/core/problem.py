"""Problems: failures and blocks that stay open until a later run clears them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from auditor.core.run import Run, Scope
from auditor.core.vocabulary import Cause, Code, Depth, Severity, Status


@dataclass(frozen=True)
class Problem:
    """What one run found wrong with one split, or with the whole dataset."""

    split: str | None
    depth: Depth
    status: Status
    codes: tuple[str, ...]
    run_id: int
    seen_at: datetime
    cause: Cause | None = None  # of a failure's whole run

    @property
    def is_of_listing(self) -> bool:
        """True if the path is absent or hangs, so that any run which lists it clears the problem."""
        return self.split is None and set(self.codes) <= {Code.PATH_UNAVAILABLE, Code.TIMEOUT}


def problems_of(run: Run) -> list[Problem]:
    assert run.id
    problems = []
    for severity, status in ((Severity.ERROR, Status.FAILED), (Severity.BLOCKED, Status.INCONCLUSIVE)):
        found = [each for each in run.findings if each.severity is severity]
        for split in dict.fromkeys(each.split for each in found):
            codes = tuple(sorted({str(each.code) for each in found if each.split == split}))
            cause = run.cause if status is Status.FAILED else None
            problem = Problem(split, run.depth, status, codes, run.id, run.finished_at, cause)
            problems.append(replace(problem, depth=Depth.STAT) if problem.is_of_listing else problem)
    return problems


class Account(NamedTuple):
    """The scope and damaged files of the run that found a problem."""

    scope: Scope
    damaged: Sequence[str]
