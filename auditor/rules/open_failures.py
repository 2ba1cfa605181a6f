"""Where a copy stands after a run: which problems are still open."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from auditor.core.commands import command
from auditor.core.finding import Finding, finding
from auditor.core.names import lies_in
from auditor.core.problem import Account, Problem, problems_of
from auditor.core.run import Run, Scope
from auditor.core.vocabulary import Cause, Code, Status
from auditor.rules.expectations import still_apply


def is_same_entry(problem: Problem, then: Scope, now: Scope) -> bool:
    """Whether a run may clear the problem: an edited entry may, but not another registry's entry or other data."""
    if then.path != now.path:
        return _is_same_registry(then, now) and problem.status is Status.INCONCLUSIVE
    return continues(then, now)


def continues(then: Scope, now: Scope) -> bool:
    """Whether the entry is the earlier one, an edit of it, or an equal one in another registry."""
    return _is_same_registry(then, now) or still_apply(then.expectations, now.expectations)


def _is_same_registry(then: Scope, now: Scope) -> bool:
    if then.registry is None or now.registry is None:
        return True
    return lies_in(then.registry, now.registry) or lies_in(now.registry, then.registry)


def after(
    before: Sequence[Problem],
    accounts: Mapping[int, Account],
    run: Run,
    scope: Scope,
    known: Collection[int],
    *,
    scheduled: bool,
) -> list[Problem]:
    """Returns the problems open after a run. It clears only older ones that it rechecked: same data and entry, as deep.

    `known` has the runs whose problems were open when it began, which needs no clock. A `scheduled` run is the
    daemon's, whose registry defines the dataset, even after a move.
    """
    new = problems_of(run)
    blocked = {each.split for each in new if each.status is Status.INCONCLUSIVE}
    unread = tuple(f"{name}/" for name in scope.unread)

    def repeated_its_checks(old: Problem) -> bool:
        missed = unread and any(f"{name}/".startswith(unread) for name in accounts[old.run_id].damaged)
        return not (set(old.codes) & set(scope.unchecked) or (missed and old.status is Status.FAILED))

    def settled(old: Problem) -> bool:
        if not run.depth.covers(old.depth) or old.run_id not in known:
            return False
        if scope.only_splits and old.split not in scope.only_splits:
            return False
        if old.status is Status.INCONCLUSIVE:
            return None not in blocked or old.split is None
        return run.status is not Status.INCONCLUSIVE and not (
            blocked and (old.split is None or blocked & {None, old.split})
        )

    renewed = {(each.split, each.depth, each.status) for each in new}

    def is_over(old: Problem) -> bool:
        if not (scheduled or is_same_entry(old, accounts[old.run_id].scope, scope)) or not repeated_its_checks(old):
            return False
        return settled(old) or (old.split, old.depth, old.status) in renewed

    return [old for old in before if not is_over(old)] + new


def elsewhere(
    problems: Sequence[Problem], accounts: Mapping[int, Account], run: Run, scope: Scope
) -> Iterator[Finding]:
    """Yields a warning if a failure stays open because it was found at another path or under another entry."""
    for old in problems:
        then = accounts[old.run_id].scope if old.run_id in accounts else scope
        if old.status is Status.FAILED and not is_same_entry(old, then, scope):
            where = f"at {then.path}" if then.path != scope.path else f"under the entry in {then.registry}"
            message = f"Run {old.run_id} failed {where}, which this run did not check, so that failure stays open."
            accept = command("accept", [run.dataset], ["--reason", "moved"], run.site)
            steps = f"`{accept}`"
            if not run.depth.covers(old.depth):
                audit = command("audit", [run.dataset], ["--depth", old.depth], run.site)
                steps = f"`{audit}` and, once that passes, {steps}"
            advice = f"If this entry has taken its place, run {steps}."
            yield finding(Code.ODDITY, message, advice)
            return


def aside(watched_path: str) -> Finding:
    message = f"A daemon watches a dataset of this name at {watched_path}, so this run does not change its status."
    return finding(Code.ODDITY, message)


def leading(problems: Sequence[Problem], status: Status | None = None) -> Problem | None:
    """The problem that sets the copy's status: damage first, then any failure, then the deepest, then the latest."""

    def weight(each: Problem) -> tuple[bool, bool, int, int]:
        return each.cause is Cause.DAMAGED, each.status is Status.FAILED, each.depth.rank, each.run_id

    return max((each for each in problems if status in (None, each.status)), key=weight, default=None)
