"""Datasets that reach the same files through links. One change to those is one incident, and takes one `accept`."""

import os
from collections.abc import Iterable, Iterator, Sequence

from auditor.core.alert import IncidentKind
from auditor.core.problem import Problem
from auditor.core.run import Outcome, RealFile
from auditor.core.vocabulary import Cause, Code, Depth, Status
from auditor.history.database import baselines, copies, details, history, incidents, queue
from auditor.history.database.database import Connection, clock
from auditor.history.database.rows import Baseline, Copy
from auditor.history.nearby import overlap

_FOLLOW_FROM_FILES = {Code.SIZE_MISMATCH, Code.CLASSES_MISMATCH, Code.FILE_UNEXPECTED, Code.FILE_CHANGED}


def note_run(connection: Connection, copy_id: int, outcome: Outcome) -> None:
    if outcome.real_files:
        copies.update(connection, copy_id, real_folder=os.path.commonpath([each.path for each in outcome.real_files]))


def _linked(connection: Connection, copy_id: int) -> Iterator[tuple[Copy, Copy]]:
    """Pairs the copy with each that lies elsewhere, and whose last failure was in the same real folder."""
    own = copies.by_id(connection, copy_id)
    for other in copies.at_site(connection, own.site, retired=False) if own.real_folder else ():
        if other.real_folder and overlap(other.real_folder, str(own.real_folder)) and not overlap(other.path, own.path):
            yield own, other


def _with_the_same_people(connection: Connection, copy_id: int) -> list[Copy]:
    return [other for own, other in _linked(connection, copy_id) if set(own.notify) <= set(other.notify)]


def _failures(problems: Iterable[Problem]) -> list[Problem]:
    return [each for each in problems if each.status is Status.FAILED]


def _are_among(connection: Connection, failures: Sequence[Problem], run_ids: Iterable[int]) -> bool:
    """Whether those runs found fault with every file of the failures, in the same state."""

    def files_of(run_id: int) -> set[RealFile]:
        return details.real_files(connection, history.row_of(connection, run_id))

    theirs = set[RealFile]().union(*map(files_of, set(run_ids)))
    return all(own and own <= theirs for own in map(files_of, {each.run_id for each in failures}))


def accepted_elsewhere(
    connection: Connection, copy_id: int, problems: Sequence[Problem]
) -> tuple[Copy, Baseline] | None:
    """The linked dataset in which the same people have accepted this very change, and the baseline that they made."""
    if not (failures := _failures(problems)) or any(each.cause is Cause.DAMAGED for each in failures):
        return None
    for other in (each for each in _with_the_same_people(connection, copy_id) if each.status != Status.FAILED):
        accepted = baselines.last_accepted(connection, other.id)
        if accepted and _are_among(connection, failures, [accepted.run_id]):
            return other, accepted
    return None


def is_told_elsewhere(connection: Connection, copy_id: int, problems: Sequence[Problem]) -> bool:
    """Whether the incident of a linked dataset tells the same people all of this failure, or is about to."""
    failures = _failures(problems)
    for other in _with_the_same_people(connection, copy_id):
        theirs = _failures(copies.problems_of(other))
        if not (theirs and other.id in incidents.copy_ids(connection, other.site, IncidentKind.FAILURE)):
            continue
        if other.paused_until and other.paused_until > clock(connection):
            continue
        more = {code for each in failures for code in each.codes}.difference(*(each.codes for each in theirs))
        is_worse = Cause.DAMAGED in {each.cause for each in failures} - {each.cause for each in theirs}
        may_find_more = any(each.deep for each in queue.pending_depths(connection, other.id))
        is_as_bad = may_find_more or not (is_worse or more - _FOLLOW_FROM_FILES)
        if is_as_bad and _are_among(connection, failures, (each.run_id for each in theirs)):
            return True
    return bool(accepted_elsewhere(connection, copy_id, problems))


def check_again(connection: Connection, copy_id: int) -> None:
    """Once a failure has ended, queues a run for the datasets that failed along with it."""
    for _, other in _linked(connection, copy_id):
        if other.watched and (failures := _failures(copies.problems_of(other))):
            depth = max((Depth.SCAN, *(each.depth for each in failures)), key=lambda each: each.rank)
            queue.enqueue(connection, other.id, depth, "check")
