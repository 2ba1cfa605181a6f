"""The daemon: a few loops that each survive any error, around one registry and one database."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from auditor.app.config import settings
from auditor.app.daemon import hash_folders
from auditor.app.daemon.attempt import Shared
from auditor.app.daemon.dispatcher import Dispatcher, addresses_of
from auditor.app.daemon.gatekeeper import Gatekeeper
from auditor.app.daemon.last_resort import LastResort
from auditor.app.daemon.logs import Outage, log
from auditor.app.daemon.mount_sweeps import MountSweeps
from auditor.app.daemon.registry_watch import RegistryWatch
from auditor.app.daemon.root_watch import RootWatch
from auditor.app.daemon.runner import Runner
from auditor.app.daemon.scheduler import Scheduler
from auditor.app.notify import announcements, webhook
from auditor.app.operations.oneshot import executor_for
from auditor.core.address import is_mail
from auditor.core.alert import Alerting
from auditor.core.errors import StoreError, Undelivered
from auditor.core.text import plural
from auditor.history import reconciling, watching
from auditor.history.database import daemons, outbox, overview, schedules, upkeep
from auditor.history.database.database import Database
from auditor.run.engine.pool import Pool

_HUNG_SECONDS = 120.0
_JUMP_SECONDS = 5.0


class Daemon:
    def __init__(
        self,
        registry: Path,
        database: Database,
        site: str,
        alerting: Alerting,
        workers: int | None,
        cluster: str | None,
        hangup: threading.Event,  # asks it to read the registry again
    ) -> None:
        self._database, self._site, self._alerting, self._host = database, site, alerting, socket.gethostname()
        self._name = f"{self._host}-{os.getpid()}-{uuid.uuid4().hex[:8]}"
        self._registry = RegistryWatch(registry)
        self._retention, self._heartbeat_url = settings.retention(), settings.heartbeat_url()
        self._dispatcher = Dispatcher(database, site, self._name, settings.smtp())
        self._outage, self._mounts = Outage("database_unavailable"), MountSweeps(database, site)
        self._stopping, self._hangup, self._has_work = threading.Event(), hangup, threading.Event()
        self._turned_at: dict[str, float] = {}
        self._clock_offset = time.time() - time.monotonic()
        self._joined = self._synced = False
        self._executor = executor_for(Pool(workers, low_priority=True), cluster)
        last_resort = LastResort(database, site, alerting, self._dispatcher.smtp)
        self._shared = Shared(database, self._executor, site, alerting, self._outage, self._mounts, last_resort)
        self._runner = Runner(self._shared, self._name, self._has_work.set)
        self.gatekeeper = Gatekeeper(database, site, self._registry.targets)
        self._scheduler = Scheduler(database, site, self._has_work.set, self._outage.report)

    def start(self) -> None:
        self._adopt()
        self._guarded("registry", self._follow_registry)
        roots = RootWatch(self._shared)
        loops: list[tuple[str, float, Callable[[], None]]] = [
            ("registry", 1.0, self._follow_registry),
            ("runs", 0.5, self._runner.tick),
            ("gate", 0.5, self.gatekeeper.tick),
            ("alerts", 1.0, self._alert),
            ("outage", 1.0, self._tell_of_outage),
            ("presence", 10.0, self._beat),
            ("mounts", self._alerting.grace / 2, self._mounts.recheck),
            ("roots", 1.0, lambda: roots.tick(self._registry.roots)),
            ("scratch", 60.0, partial(hash_folders.sweep, self._database)),
        ]
        if self._heartbeat_url:
            loops.append(("heartbeat", 60.0, self._ping))
        if self._retention:
            loops.append(("retention", min(3600.0, self._retention), self._prune))
        for loop in loops:
            threading.Thread(target=self._repeat, args=loop, name=loop[0], daemon=True).start()

    def trouble(self) -> str | None:
        """Why the daemon is not doing its work, if it is not."""
        return self.hang() or ("the database cannot be written" if self._outage.ongoing else None)

    def hang(self) -> str | None:
        hung = [
            name
            for name in ("runs", "alerts")
            if time.monotonic() - self._turned_at.get(name, time.monotonic()) > _HUNG_SECONDS
        ]
        return f"the {hung[0]} loop hangs" if hung else None

    def stop(self) -> None:
        self._stopping.set()
        self._has_work.set()
        self._scheduler.stop()
        self._runner.stop(3.0)
        self._executor.close()
        self.gatekeeper.close()
        self._dispatcher.wait(2.0)
        with suppress(StoreError), self._database.write() as connection:
            daemons.beat(connection, self._name, self._site, self._host, os.getpid(), stopped=True)

    def _repeat(self, name: str, seconds: float, work: Callable[[], None]) -> None:
        waker = self._has_work if name == "runs" else self._stopping
        while not self._stopping.is_set():
            self._turned_at[name] = time.monotonic()
            if self._joined or name in ("registry", "outage"):
                self._guarded(name, work)
            if waker.wait(seconds if self._joined else 1.0) and waker is not self._stopping:
                waker.clear()

    def _guarded(self, name: str, work: Callable[[], None]) -> None:
        try:
            work()
        except StoreError as error:
            self._outage.report(error)
        except Exception:
            log(logging.ERROR, "internal_error", f"The {name} loop failed, and will be tried again.", trace=True)
            self._stopping.wait(5.0)

    def _adopt(self) -> None:
        specs = self._shared.specs = self._registry.specs
        self._dispatcher.addresses |= addresses_of((*specs.values(), *self._registry.roots))
        log(
            logging.INFO,
            "registry_loaded",
            f"Watching {plural(len(specs), 'dataset')} at site {self._site}.",
            datasets=len(specs),
        )
        if not self._dispatcher.smtp and any(map(is_mail, self._dispatcher.addresses.values())):
            message = (
                "The registry has mail addresses, but AUDITOR_SMTP_URL is not set. NO MAIL WILL BE SENT until it is."
            )
            log(logging.ERROR, "mail_not_configured", message)

    def _follow_registry(self) -> None:
        if forced := self._hangup.is_set():
            self._hangup.clear()
        if self._registry.reload(forced=forced):
            self._synced = False
            if self._registry.error:
                log(logging.ERROR, "registry_broken", f"The last good registry stays in use. {self._registry.error}")
            else:
                self._adopt()
        if not self._joined:
            with self._database.write() as connection:
                daemons.take_over(connection, self._site, self._host, _is_gone)
                daemons.beat(connection, self._name, self._site, self._host, os.getpid())
                outbox.retry_now(connection, self._site)
        self._mind_the_clock()
        if not self._synced:
            with self._database.write() as connection:
                wanted = watching.sync(connection, self._site, self._registry.location, self._registry.specs)
                reconciling.with_registry(connection, self._site, self._registry.error)
                former = announcements.readdress(connection, self._site, addresses_of(self._registry.roots))
            for recipient in former:
                message = f"{recipient} has left the registry, so what could not be sent to it was dropped."
                log(logging.WARNING, "alert_dropped", message, recipient=recipient)
            self._scheduler.replace(wanted)
        self._joined = self._synced = True
        self._scheduler.catch_up()

    def _mind_the_clock(self) -> None:
        """Reschedules after a clock jump. APScheduler would sleep through it, and a future slot blocks earlier ones."""
        before, self._clock_offset = self._clock_offset, time.time() - time.monotonic()
        if abs(self._clock_offset - before) > _JUMP_SECONDS:
            self._synced = False
        with self._database.read() as connection:
            ahead = schedules.ahead_of_the_clock(connection, self._site)
        for copy_id in ahead:
            self._synced = False
            with self._database.write() as connection:
                schedules.set_right(connection, copy_id)
        if ahead:
            message = (
                f"The clock was set back: {plural(len(ahead), 'dataset')} last ran in the future, and will run now."
            )
            log(logging.WARNING, "clock_set_back", message, datasets=len(ahead))

    def _alert(self) -> None:
        self._mounts.tick()  # first, since a message waits for the listings that this queues
        with self._database.write() as connection:
            reconciling.with_schedules(connection, self._site, self._shared.specs)
        with self._database.write() as connection:
            announcements.announce(connection, self._site, self._alerting)
        self._dispatcher.tick()

    def _tell_of_outage(self) -> None:
        """Notifies of a lasting database outage. No run can start during one, so silence would look like good news."""
        if self._outage.has_lasted(self._alerting.grace):
            self._shared.last_resort.of_outage(self._shared.specs.values(), self._outage.error)

    def _beat(self) -> None:
        with self._database.write() as connection:
            daemons.beat(connection, self._name, self._site, self._host, os.getpid())

    def _ping(self) -> None:
        """Pings the heartbeat URL, unless alerts might not arrive. Bad data does not stop it: alerts report that."""
        with self._database.read() as connection:
            stuck = outbox.is_stuck(connection, self._site)
            overdue = any(
                each.status == "overdue" and each.copy.site == self._site for each in overview.briefs(connection)
            )
        if not (stuck or overdue or self.trouble() or self._registry.error):
            try:
                webhook.request(str(self._heartbeat_url))
            except Undelivered as error:
                log(logging.WARNING, "heartbeat_failed", f"{error}.")

    def _prune(self) -> None:
        if removed := upkeep.prune(self._database, self._retention or 0):
            log(logging.INFO, "pruned", f"Removed {plural(removed, 'old run')}.", runs=removed)


def _is_gone(pid: int) -> bool:
    try:
        return pid == os.getpid() or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False
