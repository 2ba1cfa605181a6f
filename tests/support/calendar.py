"""The daemon's scheduling, runner and store on a calendar that a test turns."""

import json
import os
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from auditor.app.config.registry import read
from auditor.app.daemon.attempt import Shared
from auditor.app.daemon.last_resort import LastResort
from auditor.app.daemon.logs import Outage
from auditor.app.daemon.mount_sweeps import MountSweeps
from auditor.app.daemon.root_watch import RootWatch
from auditor.app.daemon.runner import Runner
from auditor.app.notify.announcements import announce
from auditor.core import text
from auditor.core.alert import Alerting
from auditor.history import watching
from auditor.history.database import queue, schedules
from auditor.history.database.database import Database
from tests.support.executors import InProcess
from tests.support.needs import eventually


class Calendar:
    def __init__(self, lab):
        self.ahead, self._lab = timedelta(), lab
        self._loaded, self._last_message = (None, None), 0

    def turn(self, **span):
        self.ahead += timedelta(**span)

    def turn_to(self, hour):
        """The next time that it is so late."""
        self.turn(minutes=1)
        moment = text.now()
        self.ahead += (moment.replace(hour=hour, minute=0, second=1) - moment) % timedelta(days=1)

    def stamp(self, *paths, **ago):
        """Dates files by the calendar."""
        for path in paths:
            os.utime(path, ((text.now() - timedelta(**ago)).timestamp(),) * 2)

    def _registry(self):
        if self._loaded[0] != (content := self._lab.registry.read_bytes()):
            self._loaded = content, read(self._lab.registry)
        return self._loaded[1]

    def messages(self):
        """Those that were queued since the last call."""
        rows = self._lab.sql(
            "SELECT id, recipient, message FROM outbox WHERE id > :id ORDER BY id", id=self._last_message
        )
        self._last_message = rows[-1][0] if rows else self._last_message
        return [json.loads(message) | {"to": recipient} for _, recipient, message in rows]

    def start_a_daemon(self, grace=0.0):
        """It runs what is due, and ends. Returns the names of the files that it read."""
        executor, (specs, roots) = InProcess(), self._registry()
        with Database(self._lab.location) as database:
            with database.write() as connection:
                for (name, depth), schedule in watching.sync(
                    connection, "local", str(self._lab.registry), specs
                ).items():
                    if slot := schedule.latest(text.now()):
                        schedules.fire(connection, name, "local", depth, slot)
            alerting, mounts = Alerting(grace, None, ()), MountSweeps(database, "local")
            last_resort = LastResort(database, "local", alerting, None)
            shared = Shared(database, executor, "local", alerting, Outage("down"), mounts, last_resort, specs)
            runner = Runner(shared, "one", lambda: None)

            def is_idle():
                runner.tick()
                with database.read() as connection:
                    return not queue.unfinished(connection)

            eventually(is_idle, pause=0.005)
            runner.stop(5)
            RootWatch(shared).tick(roots)
            with database.write() as connection:
                announce(connection, "local", alerting)
        return [entry.name for task in executor.reads for shard in task.shards for entry in shard.files]


@contextmanager
def calendar_of(lab):
    calendar = Calendar(lab)

    class Shifted:
        @staticmethod
        def now(_):
            return datetime.now(UTC) + calendar.ahead

    with patch.object(text, "datetime", Shifted):
        yield calendar
