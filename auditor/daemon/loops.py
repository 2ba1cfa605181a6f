"""The daemon: a few loops that each survive any error, around one registry and one database."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from auditor.auditing.oneshot import executor_for
from auditor.config import settings
from auditor.daemon.dispatcher import Dispatcher, addresses_of
from auditor.daemon.follow_ups import mount_is_down
from auditor.daemon.logs import Outage, log
from auditor.daemon.registry_watch import RegistryWatch
from auditor.daemon.runner import Runner
from auditor.daemon.scheduler import Scheduler
from auditor.engine.pool import Pool
from auditor.model.address import is_mail
from auditor.model.alert import Alerting
from auditor.model.errors import StoreError
from auditor.model.text import plural
from auditor.model.vocabulary import Depth
from auditor.notify import webhook
from auditor.notify.errors import Undelivered
from auditor.recording import announcements, reconciling
from auditor.store import copies, daemons, outbox, overview, queue, schedules, upkeep
from auditor.store.database import Database

_HUNG_SECONDS = 120.0


class Daemon:
    def __init__(self, registry: Path, database: Database, site: str, workers: int | None, cluster: str | None) -> None:
        self._database, self._site, self._host = database, site, socket.gethostname()
        self._name = f"{self._host}-{os.getpid()}-{uuid.uuid4().hex[:8]}"
        self._registry = RegistryWatch(registry)
        self._alerting = Alerting(settings.alert_grace(), settings.public_url())
        self._retention, self._heartbeat_url = settings.retention(), settings.heartbeat_url()
        self._dispatcher = Dispatcher(database, site, self._name, settings.smtp())
        self._outage = Outage("database_unavailable")
        self._stopping, self._hangup = threading.Event(), threading.Event()
        self._wakers = {name: threading.Event() for name in ("runs", "alerts")}
        self._turned_at: dict[str, float] = {}
        self._joined = self._synced = False
        self._executor = executor_for(Pool(workers, low_priority=True), cluster)
        self._runner = Runner(database, self._executor, site, self._name, self._alerting, self._outage, self._wake)
        self._scheduler = Scheduler(database, site, self._wakers["runs"].set, self._outage.report)

    def start(self) -> None:
        self._adopt()
        self._guarded(self._follow_registry)
        loops: list[tuple[str, float, Callable[[], None]]] = [
            ("registry", 1.0, self._follow_registry),
            ("runs", 0.5, self._run),
            ("alerts", 1.0, self._alert),
            ("presence", 10.0, self._beat),
            ("mounts", self._alerting.grace / 2, self._recheck_mounts),
        ]
        if self._heartbeat_url:
            loops.append(("heartbeat", 60.0, self._ping))
        if self._retention:
            loops.append(("retention", min(3600.0, self._retention), self._prune))
        for loop in loops:
            threading.Thread(target=self._repeat, args=loop, name=loop[0], daemon=True).start()

    def request_reload(self) -> None:
        self._hangup.set()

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
        self._wake()
        self._scheduler.stop()
        self._runner.stop(3.0)
        self._executor.close()
        self._dispatcher.wait(2.0)
        with suppress(StoreError), self._database.write() as connection:
            daemons.beat(connection, self._name, self._site, self._host, os.getpid(), stopped=True)

    def _wake(self) -> None:
        for waker in self._wakers.values():
            waker.set()

    def _repeat(self, name: str, seconds: float, work: Callable[[], None]) -> None:
        waker = self._wakers.get(name, self._stopping)
        while not self._stopping.is_set():
            self._turned_at[name] = time.monotonic()
            if self._joined or name == "registry":
                self._guarded(work)
            if waker.wait(seconds if self._joined else 1.0) and waker is not self._stopping:
                waker.clear()

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except StoreError as error:
            self._outage.report(error)
        except Exception:
            log(logging.ERROR, "internal_error", f"{work.__name__} failed, and will be tried again.", trace=True)
            self._stopping.wait(5.0)

    def _adopt(self) -> None:
        specs = self._runner.specs = self._registry.specs
        self._dispatcher.addresses |= addresses_of(specs.values())
        log(
            logging.INFO,
            "registry_loaded",
            f"Watching {plural(len(specs), 'dataset')} at site {self._site}.",
            datasets=len(specs),
        )
        if not self._dispatcher.smtp and any(is_mail(address) for spec in specs.values() for address in spec.notify):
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
        if not self._synced:
            with self._database.write() as connection:
                wanted = schedules.sync(connection, self._registry.specs.values(), self._site)
                reconciling.with_registry(connection, self._site, self._registry.error)
                former = announcements.readdress(connection, self._site)
            for recipient in former:
                message = f"{recipient} has left the registry, so what could not be sent to it was dropped."
                log(logging.WARNING, "alert_dropped", message, recipient=recipient)
            self._scheduler.replace(wanted)
        self._joined = self._synced = True
        self._scheduler.catch_up()

    def _run(self) -> None:
        self._runner.tick()

    def _alert(self) -> None:
        with self._database.write() as connection:
            reconciling.with_schedules(connection, self._site)
        with self._database.write() as connection:
            announcements.announce(connection, self._site, self._alerting)
        self._dispatcher.tick()

    def _beat(self) -> None:
        with self._database.write() as connection:
            daemons.beat(connection, self._name, self._site, self._host, os.getpid())

    def _recheck_mounts(self) -> None:
        """So that a mount that is back within the grace period causes no mail, whatever the schedule."""
        with self._database.read() as connection:
            known = (copies.at(connection, name, self._site) for name in self._registry.specs)
            down = [copy.id for copy in known if copy and mount_is_down(copy)]
        for copy_id in down:
            with self._database.write() as connection:
                queue.enqueue(connection, copy_id, Depth.STAT, "recheck")

    def _ping(self) -> None:
        """Bad data is reported by alerts. The ping stops when those could not be trusted to arrive."""
        with self._database.read() as connection:
            stuck = any(each["error"] for each in outbox.undelivered(connection, self._site))
            overdue = any(
                each["status"] == "overdue" and each["site"] == self._site for each in overview.datasets(connection)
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
