"""An entry that takes over a path inherits its baseline and failures, so that a new name cannot hide damage."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from auditor.core.names import lies_in
from auditor.core.problem import Problem
from auditor.core.spec import DatasetSpec
from auditor.core.text import now, storable
from auditor.core.vocabulary import Status
from auditor.history import copy_status, retiring
from auditor.history.database import baselines, copies, history, incidents, row_hashes, shard_results
from auditor.history.database.database import Connection
from auditor.history.database.rows import Baseline, Copy
from auditor.rules.expectations import day_of, expectations_of, still_apply


class InheritedState(NamedTuple):
    heir: DatasetSpec
    former: Copy
    baseline: Baseline | None
    failures: list[Problem]
    has_moved: bool  # the heir has its own history at another path, and keeps it


class _Holder(NamedTuple):
    last_run_id: float  # at the path
    copy: Copy


def is_newcomer(copy: Copy | None) -> bool:
    """True for a copy with no history, or a retired one, since its data may have had another name meanwhile."""
    return copy is None or copy.retired or not (copy.baseline_id or copy.run_id)


def _is_new_to_the_path(spec: DatasetSpec, copy: Copy | None) -> bool:
    return copy is None or is_newcomer(copy) or copy.path != storable(spec.shown_path)


def inherited_state_for(connection: Connection, spec: DatasetSpec, site: str) -> InheritedState | None:
    if not (spec.registered and _is_new_to_the_path(spec, copies.at(connection, spec.name, site))):
        return None
    return next(iter(inherited_states(connection, site, [spec])), None)


def inherited_states(connection: Connection, site: str, specs: Sequence[DatasetSpec]) -> list[InheritedState]:
    """The inherited state of each entry that has any. Takes all entries at once, since it scans the whole history."""
    known = {each.dataset: each for each in copies.at_site(connection, site)}
    heirs = [(each, storable(each.shown_path)) for each in specs if _is_new_to_the_path(each, known.get(each.name))]
    if not heirs:
        return []
    holders = _holders(connection, known.values(), {path for _, path in heirs})
    found = (
        _inherited_state(connection, spec, holder, has_moved=not is_newcomer(known.get(spec.name)))
        for spec, path in heirs
        if (holder := _predecessor(connection, spec, holders[path]))
    )
    return [each for each in found if each.failures or not each.has_moved]


def _predecessor(connection: Connection, spec: DatasetSpec, holders: Iterable[_Holder]) -> _Holder | None:
    for holder in sorted(holders, key=lambda each: each.last_run_id, reverse=True):
        copy = holder.copy
        if copy.dataset == spec.name:
            return None
        is_another_view = copy.dataset in spec.twins and not _expects_the_same(connection, copy, spec)
        if not is_another_view and (copy.retired or _is_of(connection, copy, spec)):
            return holder
    return None


def _expects_the_same(connection: Connection, copy: Copy, spec: DatasetSpec) -> bool:
    """True if the copy's last run had this entry's expectations, as when an entry is duplicated under a new name."""
    if not copy.run_id:
        return False
    own = expectations_of(spec.for_format(history.run(connection, copy.run_id).format), day_of(spec, now()))
    return still_apply(history.account_of(connection, copy.run_id).scope.expectations, own)


def _holders(connection: Connection, known: Iterable[Copy], paths: set[str]) -> dict[str, list[_Holder]]:
    """By path, the copies that were audited there, including those that have since moved to another path."""
    last_runs, holders = history.last_at_each_path(connection, paths), defaultdict(list)
    for copy in known:
        own: dict[str, float] = dict(last_runs.get(copy.id, {}))
        if copy.path in paths and copy.path not in own and not is_newcomer(copy):  # it has yet to read there
            own[copy.path] = math.inf
        for path, run_id in own.items() if copy.registered else ():
            holders[path].append(_Holder(run_id, copy))
    return holders


def _is_of(connection: Connection, copy: Copy, spec: DatasetSpec) -> bool:
    """True if the copy belongs to this entry's registry, or its registry is unknown."""
    source = retiring.registry_of(connection, copy)
    return source is None or lies_in(source, spec.registry)


def _inherited_state(connection: Connection, heir: DatasetSpec, holder: _Holder, *, has_moved: bool) -> InheritedState:
    former, path = holder.copy, storable(heir.shown_path)
    failures = [each for each in copies.problems_of(former) if each.status is Status.FAILED]
    if former.path == path:
        baseline = baselines.current(connection, former)
    else:
        baseline = baselines.as_of(connection, former.id, int(holder.last_run_id))
        failures = [each for each in failures if history.row_of(connection, each.run_id).path == path]
    if not _is_of(connection, former, heir):  # this entry's runs could never clear another registry's failures
        failures = []
    return InheritedState(heir, former, None if has_moved else baseline, failures, has_moved)


def hand_over(connection: Connection, inherited: InheritedState, *, former_leaves: bool) -> None:
    """Copies the baseline and the open failures. An entry that leaves gives up its incident and its pause too."""
    former = inherited.former
    heir = copies.locked(connection, copies.ensure(connection, inherited.heir, former.site))
    if inherited.baseline:
        baselines.inherit(connection, heir.id, inherited.baseline.id)
        row_hashes.inherit(connection, heir.id, former.id)
    shard_results.clear(connection, heir.id)
    if inherited.heir.cycle:  # any other entry can afford a first run that reads everything
        shard_results.inherit(connection, heir.id, former.id)
    own = copies.problems_of(heir) if inherited.has_moved else not_checked_since(connection, heir, former)
    if problems := list(dict.fromkeys([*own, *inherited.failures])):
        copy_status.update(connection, heir, history.run(connection, problems[-1].run_id), (), problems)
    elif heir.problems:  # settled under the other name
        copies.update(connection, heir.id, problems=[], status=None, last_verdict=None)
    if former_leaves:
        copies.locked(connection, former.id)
        if inherited.failures:
            incidents.pass_on_failure(connection, former, heir)
        if former.paused_until:
            copies.pause(connection, heir.id, former.paused_until, former.pause_reason)


def not_checked_since(connection: Connection, copy: Copy, other: Copy) -> list[Problem]:
    """The copy's problems that no later run of `other` was deep enough to recheck."""
    runs = [(depth, row.run_id) for depth, row in copies.depth_rows(connection, other.id).items() if row.run_id]
    return [
        each
        for each in copies.problems_of(copy)
        if not any(depth.covers(each.depth) and run_id > each.run_id for depth, run_id in runs)
    ]


def by_command(connection: Connection, site: str, specs: Sequence[DatasetSpec]) -> None:
    """Hands over inherited state before a one-shot audit. Skips the copies that a daemon watches."""
    for inherited in inherited_states(connection, site, specs):
        heir, former = inherited.heir, inherited.former
        if (own := copies.at(connection, heir.name, site)) and copies.is_watched(connection, own):
            continue
        has_left = retiring.has_left(connection, former, heir.registry, heir.entries)
        leaves = has_left and not copies.is_watched(connection, former)
        hand_over(connection, inherited, former_leaves=leaves)
        if leaves:
            retiring.retire(connection, former.id)
