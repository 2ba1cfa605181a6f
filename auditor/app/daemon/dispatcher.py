"""Delivers the outbox. Each recipient has a thread, so that one that hangs or refuses holds up no other."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from auditor.app.config.settings import Smtp
from auditor.app.daemon.logs import log
from auditor.app.notify.transports import deliver
from auditor.core.address import is_mail, label_of
from auditor.core.errors import StoreError, Undelivered
from auditor.core.spec import DatasetSpec, RootSpec
from auditor.core.text import now, plural
from auditor.history.database import outbox
from auditor.history.database.database import Connection, Database
from auditor.history.database.outbox import Letter

_MARKING_ATTEMPTS = 100  # a second apart: shorter than the claim on a message being sent
_RETIREMENT_RETRIED_FOR = timedelta(days=1)


def addresses_of(specs: Iterable[DatasetSpec | RootSpec]) -> dict[str, str]:
    """Maps each label to its address. The database knows a webhook only by its label."""
    return {label_of(address): address for spec in specs for address in spec.notify}


@dataclass
class Dispatcher:
    database: Database
    site: str
    name: str
    smtp: Smtp | None
    addresses: dict[str, str] = field(default_factory=dict)
    _threads: dict[str, threading.Thread] = field(default_factory=dict)

    def flush(self) -> None:
        """Tries every message once, for a command that is about to end."""
        tried: set[int] = set()
        while started := self.tick(tried):
            tried |= started
            self.wait(_MARKING_ATTEMPTS)

    def tick(self, leave_out: Collection[int] = ()) -> set[int]:
        """Starts sending the messages that are due, and returns their ids."""
        self._threads = {recipient: thread for recipient, thread in self._threads.items() if thread.is_alive()}
        waiting = defaultdict(list)
        with self.database.read() as connection:
            for letter in outbox.due(connection, self.site):
                if letter.id not in leave_out:
                    waiting[letter.recipient].append(letter)
        for recipient in waiting.keys() - self._threads.keys():
            self._threads[recipient] = threading.Thread(target=self._send_all, args=(waiting[recipient],), daemon=True)
            self._threads[recipient].start()
        return {letter.id for letters in waiting.values() for letter in letters}

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for thread in list(self._threads.values()):
            thread.join(max(0.0, deadline - time.monotonic()))

    def _send_all(self, letters: list[Letter]) -> None:
        held_back = set()
        for letter in (each for each in letters if each.thread not in held_back):
            try:
                with self.database.write() as connection:
                    is_ours = outbox.take(connection, letter, self.name)
            except StoreError:
                return
            failure = self._send(letter) if is_ours else None
            if is_ours:
                self._settle(letter, failure)
            if not is_ours or (failure and not failure.may_be_for_good):
                held_back.add(letter.thread)

    def _address_of(self, recipient: str) -> str | None:
        return recipient if is_mail(recipient) else self.addresses.get(recipient)

    def _send(self, letter: Letter) -> Undelivered | None:
        recipient, subject = letter.recipient, letter.message.subject
        try:
            if not (address := self._address_of(recipient)):
                raise Undelivered("its URL is no longer in the registry", permanent=True)
            deliver(address, letter.message, self.smtp)
        except Undelivered as error:
            return error
        log(logging.INFO, "alert_sent", f"To {recipient}: {subject}", recipient=recipient)
        return None

    def _should_give_up(self, letter: Letter, failure: Undelivered) -> bool:
        """Whether to give up on a retirement notice, whose retries no edit of the registry would ever stop."""
        is_old = now() - letter.message.created_at > _RETIREMENT_RETRIED_FOR
        return (
            letter.message.is_farewell
            and failure.may_be_for_good
            and (is_old or not self._address_of(letter.recipient))
        )

    def _mark(self, connection: Connection, letter: Letter, failure: Undelivered | None) -> None:
        to = letter.recipient
        if not failure:
            if outdated := outbox.mark_sent(connection, letter):
                message = f"To {to}: {plural(outdated, 'refused message')} dropped, since a later one has arrived."
                log(logging.WARNING, "alert_dropped", message, recipient=to)
        elif self._should_give_up(letter, failure):
            outbox.drop(connection, letter)
            log(
                logging.WARNING, "alert_dropped", f"To {to}: {failure}. Dropped: {letter.message.subject}", recipient=to
            )
        else:
            outbox.mark_failed(
                connection, letter, str(failure), permanent=failure.permanent, steps_aside=failure.may_be_for_good
            )
            log(logging.WARNING, "alert_undelivered", f"To {to}: {failure}. It will be tried again.", recipient=to)

    def _settle(self, letter: Letter, failure: Undelivered | None) -> None:
        for _ in range(_MARKING_ATTEMPTS):
            try:
                with self.database.write() as connection:
                    self._mark(connection, letter, failure)
                return
            except StoreError:
                time.sleep(1)
