"""Sends alerts directly, without the outbox, while the database cannot be written."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

from blake3 import blake3

from auditor.app.config.settings import Smtp
from auditor.app.daemon.logs import log
from auditor.app.notify.transports import deliver
from auditor.app.report import alert
from auditor.core.address import label_of
from auditor.core.alert import Alerting, Case, Envelope, Event, IncidentKind, Message, Told
from auditor.core.errors import StoreError, Undelivered
from auditor.core.private import made_state_folder, state_folder
from auditor.core.run import Run
from auditor.core.spec import DatasetSpec
from auditor.core.summary import headline
from auditor.core.text import now
from auditor.core.vocabulary import Severity, Status
from auditor.history.database import copies
from auditor.history.database.database import Database
from auditor.rules.announcing import REMINDER_AFTER

_RETRY_AFTER = timedelta(minutes=1)


def _digest(*values: object) -> str:
    return blake3(ascii(values).encode()).hexdigest(8)


@dataclass
class LastResort:
    """Sends each alert once per outage, or daily. Empty marker files record that, since they fit on a full disk."""

    database: Database
    site: str
    alerting: Alerting
    smtp: Smtp | None
    _quiet_until: dict[str, float] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def of_failure(self, spec: DatasetSpec, run: Run, told: Told) -> None:
        """Notifies of the run if it failed, and adds the recipients that were reached to `told`."""
        if run.status is not Status.FAILED or self._is_paused(spec):
            return
        envelope = Envelope(self.site, self.alerting, now(), message_id=told.message_id)
        case = Case(
            None, run.dataset, run.path, headline(run, Status.FAILED), run.finished_at, run=run, cause=run.cause
        )
        message = alert.compose(IncidentKind.FAILURE, Event.OPENED, [case], envelope)
        for recipient in self._send(spec.notify, message, run):
            told.recipients.add(recipient)
            self._remember(self._key(recipient, None))  # the message mentions the outage too

    def of_outage(self, specs: Iterable[DatasetSpec], error: object) -> None:
        message = alert.outage(f"{str(error)[0].upper()}{str(error)[1:]}", Envelope(self.site, self.alerting, now()))
        self._send({address for spec in specs for address in spec.notify}, message, None)

    def has_told(self, spec: DatasetSpec, run: Run) -> set[str]:
        """The recipients that were already notified of this failure."""
        recipients = map(label_of, spec.notify) if run.status is Status.FAILED else ()
        return {each for each in recipients if self._is_marked(self._key(each, run))}

    def forget(self, run: Run) -> None:
        """Clears the markers of the dataset and of the outage, once the run has been recorded."""
        starts = (self._start_of_keys(run), self._start_of_keys(None))
        with self._lock, suppress(OSError):
            self._quiet_until = {key: at for key, at in self._quiet_until.items() if not key.startswith(starts)}
            for name in os.listdir(state_folder()):
                if name.startswith(starts):
                    (state_folder() / name).unlink()

    def _is_paused(self, spec: DatasetSpec) -> bool:
        with suppress(StoreError), self.database.read() as connection:
            copy = copies.at(connection, spec.name, self.site)
            return bool(copy and copy.paused_until and copy.paused_until > now())
        return False

    def _start_of_keys(self, run: Run | None) -> str:
        return f"told-{_digest(self.database.shown, self.site, run and run.dataset)}"

    def _key(self, recipient: str, run: Run | None) -> str:
        """The name of the marker file for a run's failure or, without a run, for the outage."""
        errors = (each for each in run.findings if each.severity is Severity.ERROR) if run else ()
        return self._start_of_keys(run) + _digest(recipient, sorted({(each.code, each.file or "") for each in errors}))

    def _is_marked(self, key: str) -> bool:
        with suppress(OSError):
            return abs(time.time() - (state_folder() / key).stat().st_mtime) < REMINDER_AFTER.total_seconds()
        return False

    def _claim(self, key: str) -> bool:
        with self._lock:
            if self._is_marked(key):
                return False
            if is_due := time.monotonic() >= self._quiet_until.get(key, 0):
                self._quiet_until[key] = time.monotonic() + _RETRY_AFTER.total_seconds()
            return is_due

    def _remember(self, key: str) -> None:
        self._quiet_until[key] = time.monotonic() + REMINDER_AFTER.total_seconds()
        with suppress(OSError):
            (made_state_folder() / key).touch()

    def _send(self, addresses: Iterable[str], message: Message, run: Run | None) -> set[str]:
        reached = set()
        for address in addresses:
            if not self._claim(key := self._key(to := label_of(address), run)):
                continue
            try:
                deliver(address, message, self.smtp)
            except Undelivered as error:
                log(logging.WARNING, "alert_undelivered", f"To {to}: {error}.", recipient=to)
                continue
            log(logging.INFO, "alert_sent", f"To {to}: {message.subject}", recipient=to)
            self._remember(key)
            reached.add(to)
        return reached
