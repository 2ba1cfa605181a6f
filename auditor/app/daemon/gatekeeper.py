"""Answers the gate's questions at this daemon's site, whichever server they reached."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from auditor.app.config.targets import Targets
from auditor.app.daemon.logs import log
from auditor.app.daemon.sharing import Sharing
from auditor.app.operations.gate import Question
from auditor.app.operations.path_gate import gate
from auditor.core.errors import Cancelled, StoreError, UsageError
from auditor.core.plain import from_plain, to_plain
from auditor.core.run import Gate
from auditor.core.vocabulary import Depth
from auditor.history.database import gate_requests
from auditor.history.database.database import Database
from auditor.run.engine.pool import Pool

_LISTINGS_ON_A_MOUNT = 4


class Asked(NamedTuple):
    target: str
    folder: str | None  # where a relative path starts
    max_age: float | None
    depth: str


class Gatekeeper:
    def __init__(self, database: Database, site: str, targets: Callable[[], Targets]) -> None:
        self.site, self._database, self._targets = site, database, targets
        self._sharing = Sharing()
        self._pool = Pool(tasks_on_a_mount=_LISTINGS_ON_A_MOUNT)  # its own, since audits run at a low priority

    def ask(self, asked: Asked) -> Future[tuple[str, Gate]]:
        """The target's name and answer. Raises UsageError."""
        return self._sharing.submit(asked, partial(self._answer, asked))

    def _answer(self, asked: Asked) -> tuple[str, Gate]:
        targets = self._targets()
        spec = targets.resolve_from(asked.folder, asked.target)
        question = Question(
            Depth(asked.depth), asked.max_age, self._database, self.site, self._pool, self._sharing.call
        )
        try:
            answer = gate(targets, spec, question)
        except Cancelled:
            answer = Gate("unknown", "The daemon is stopping.")
        log(logging.INFO, "gate", f"{answer.answer}: {spec.name}.", dataset=spec.name, answer=answer.answer)
        return spec.name, answer

    def tick(self) -> None:
        """Takes the questions that other servers left in the database."""
        with self._database.read() as connection:
            waiting = gate_requests.waiting(connection, self.site)
        for request_id, question in waiting.items():
            with self._database.write() as connection:
                is_ours = gate_requests.take(connection, request_id)
            if is_ours:
                self.ask(from_plain(Asked, question)).add_done_callback(partial(self._reply, request_id))

    def _reply(self, request_id: str, done: Future[tuple[str, Gate]]) -> None:
        with suppress(StoreError):  # the asker then says unknown
            try:
                reply = dict(zip(("dataset", "gate"), to_plain(done.result()), strict=True))
            except UsageError as error:
                reply = {"error": str(error)}
            with self._database.write() as connection:
                gate_requests.give_reply(connection, request_id, reply)

    def close(self) -> None:
        self._pool.close()
