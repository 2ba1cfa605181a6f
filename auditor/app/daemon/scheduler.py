"""Fires schedules. APScheduler keeps its jobs in memory and only queues runs; the database remembers the rest."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from auditor.core.errors import StoreError
from auditor.core.text import now
from auditor.core.vocabulary import Depth
from auditor.history.database import schedules
from auditor.history.database.database import Database
from auditor.rules.schedule import Schedule

Key = tuple[str, Depth]


class _Trigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own cron trigger numbers weekdays from Monday and misfires when clocks change."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self._schedule.next_after(max(previous_fire_time or now, now))


class Scheduler:
    def __init__(
        self, database: Database, site: str, queued: Callable[[], None], failed: Callable[[Exception], None]
    ) -> None:
        self._database, self._site, self._queued, self._failed = database, site, queued, failed
        self._schedules: Mapping[Key, Schedule] = {}
        self._missed: set[Key] = set()
        defaults = {"misfire_grace_time": None, "coalesce": True}
        self._jobs: Any = BackgroundScheduler(
            timezone=UTC, executors={"default": ThreadPoolExecutor(1)}, job_defaults=defaults
        )
        self._jobs.start()

    def replace(self, wanted: Mapping[Key, Schedule]) -> None:
        self._schedules = wanted
        self._jobs.remove_all_jobs()
        for key, schedule in wanted.items():
            self._jobs.add_job(self._fire, _Trigger(schedule), [key])
        self._missed.update(wanted)

    def catch_up(self) -> None:
        """Fires the slots that passed while the daemon, or the database, was down."""
        for key in sorted(self._missed.copy(), key=lambda each: (each[1].rank, each[0])):
            self._missed.discard(key)
            if not self._fire(key):
                return

    def _fire(self, key: Key) -> bool:
        schedule = self._schedules.get(key)
        if schedule and (slot := schedule.latest(max(now(), schedule.since))):
            try:
                with self._database.write() as connection:
                    schedules.fire(connection, key[0], self._site, key[1], slot)
            except StoreError as error:
                self._missed.add(key)
                self._failed(error)
                return False
            self._queued()
        return True

    def stop(self) -> None:
        self._jobs.remove_all_jobs()
        self._jobs.shutdown(wait=False)
