"""When the deep runs of an entry can read, and whether that is enough."""

import math
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from itertools import islice, pairwise

from auditor.core.pace import USUAL_RATE, Pace, Rota, Workload
from auditor.core.spec import DatasetSpec
from auditor.core.text import byte_size, close_duration
from auditor.core.vocabulary import Depth
from auditor.rules.schedule import Schedule, closed_for, next_opening

_DAY = 86400.0
_WEEK = timedelta(days=7)
_MOST_TURNS = 2000
_LARGE_BYTES = 500e9
_CYCLE_DAYS = (30, 90, 180, 365)
_NIGHT_SECONDS = 6 * 3600


def _turns(spec: DatasetSpec, schedule: Schedule, now: datetime, until: datetime, gap: timedelta) -> Iterator[datetime]:
    """Yields run start times up to the first after `until`. Slots missed while a run waits or reads make one run."""
    turn = now
    while turn <= until:
        turn = next_opening(spec.window, spec.timezone, max(schedule.next_after(turn), turn + gap))
        yield turn


def rota_of(
    spec: DatasetSpec, schedule: Schedule, now: datetime, cycle: timedelta, run_time: timedelta = timedelta()
) -> Rota:
    return Rota(now, cycle, tuple(islice(_turns(spec, schedule, now, now + cycle, run_time), _MOST_TURNS)))


def open_seconds(spec: DatasetSpec) -> float:
    """How many seconds of each day lie inside the window."""
    return _DAY - closed_for(spec.window)


def proposed_cycle(size: int) -> str | None:
    """The shortest cycle whose daily share can be read in a night. None for a small dataset."""
    if size < _LARGE_BYTES:
        return None
    fitting = (days for days in _CYCLE_DAYS if size / days / USUAL_RATE <= _NIGHT_SECONDS)
    return f"{next(fitting, _CYCLE_DAYS[-1])}d"


def shortfalls(spec: DatasetSpec, workload: Workload, paces: Mapping[Depth, Pace], now: datetime) -> list[str]:
    """Messages that say why scheduled runs cannot keep up, each with the figures and the remedy."""
    if spec.factory:
        return []
    schedules = {depth: Schedule(each, spec.timezone, now) for depth, each in spec.schedule.items() if depth.deep}
    if spec.cycle and not schedules:
        return ["It has a `cycle`, but no deep run is scheduled."]
    rates = {depth: pace for depth in schedules if (pace := _expected_pace(spec, paces.get(depth)))}
    found = [_window_too_short(spec, workload, rates), _cycle_too_short(spec, workload, rates)]
    for depth, schedule in schedules.items():
        if spec.cycle:
            found.append(
                _runs_too_rare(rota_of(spec, schedule, now, timedelta(seconds=spec.cycle) + _WEEK), depth, spec.cycle)
            )
        elif depth in rates:
            found.append(_passes_too_long(spec, workload, rota_of(spec, schedule, now, _WEEK), depth, rates[depth]))
    return list(filter(None, found))


def _expected_pace(spec: DatasetSpec, measured: Pace | None) -> Pace | None:
    """The measured pace if it was taken under the current `max_read_rate`, or else that limit, if there is one."""
    limit = spec.max_read_rate
    if measured and measured.limit == limit:
        return Pace(
            min(measured.rate, limit or measured.rate), min(measured.reader_rate, limit or measured.rate), limit
        )
    return Pace(limit, limit, limit) if limit else None


def _at(rate: float, spec: DatasetSpec) -> str:
    return f"at {byte_size(rate)}/s ({'`max_read_rate`' if rate == spec.max_read_rate else 'as measured'})"


def _window_too_short(spec: DatasetSpec, workload: Workload, paces: Mapping[Depth, Pace]) -> str | None:
    if not (spec.window and paces):
        return None
    rate = min(each.reader_rate for each in paces.values())
    if (seconds := workload.largest_bytes / rate) <= open_seconds(spec):
        return None
    return (
        f"Its `window` is open for {close_duration(open_seconds(spec))}, but the shard {workload.largest} "
        f"({byte_size(workload.largest_bytes)}) takes {close_duration(seconds)} {_at(rate, spec)}, "
        "so scheduled runs never get past it. Widen the window, or read faster."
    )


def _useful_seconds(spec: DatasetSpec, workload: Workload, pace: Pace) -> float:
    """The seconds a day spent on shards that finish. One that is unfinished when the window closes starts again."""
    whole, each = open_seconds(spec), workload.usual_bytes / pace.reader_rate
    return whole - whole % each if spec.window and 0 < each <= whole else whole


def _cycle_too_short(spec: DatasetSpec, workload: Workload, paces: Mapping[Depth, Pace]) -> str | None:
    """A message if reading everything takes longer than the cycle. Depths take turns, so their times add up."""
    days = sum(workload.bytes / each.rate / _useful_seconds(spec, workload, each) for each in paces.values())
    if not spec.cycle or days * _DAY <= spec.cycle:
        return None
    seconds = sum(workload.bytes / each.rate for each in paces.values())
    passes = " and ".join(f"{depth} depth {_at(each.rate, spec)}" for depth, each in paces.items())
    spread = f" In whole shards, a `window` of {close_duration(open_seconds(spec))} makes that {days:,.1f} d."
    return (
        f"Its `cycle` is {close_duration(spec.cycle)}, but {byte_size(workload.bytes)} take {close_duration(seconds)} "
        f"to read for {passes}.{spread if spec.window else ''} Read faster, or set `cycle: {math.ceil(days)}d`."
    )


def _runs_too_rare(rota: Rota, depth: Depth, cycle: float) -> str | None:
    turns = rota.turns if len(rota.turns) > 1 else (rota.now, *rota.turns)
    if (gap := max(later - earlier for earlier, later in pairwise(turns)).total_seconds()) <= cycle + 3600:
        return None  # the hour is for the night when clocks go back
    return (
        f"Its `cycle` is {close_duration(cycle)}, but {close_duration(gap)} pass between runs at {depth} depth. "
        "Schedule them more often, or lengthen the cycle."
    )


def _passes_too_long(spec: DatasetSpec, workload: Workload, rota: Rota, depth: Depth, pace: Pace) -> str | None:
    interval = (rota.turns[-1] - rota.now).total_seconds() / len(rota.turns)
    seconds, allowed = workload.bytes / pace.rate, interval * open_seconds(spec) / _DAY
    if seconds <= allowed:
        return None
    return (
        f"Each run at {depth} depth reads all {byte_size(workload.bytes)}, which takes {close_duration(seconds)} "
        f"{_at(pace.rate, spec)}, but its schedule leaves about {close_duration(allowed)} for that. Set a `cycle`."
    )
