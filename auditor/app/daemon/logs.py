"""The daemon's log. Each line has a stable event name and plain fields."""

import json
import logging
import sys
import threading
import time
from datetime import UTC, datetime

from auditor.core.text import printable, storable

_LOG = logging.getLogger("auditor")
_REPEAT_SECONDS = 60.0


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        moment = f"{datetime.fromtimestamp(record.created, UTC):%Y-%m-%dT%H:%M:%S}Z"
        event, fields = getattr(record, "event", record.name), getattr(record, "fields", {})
        message = record.getMessage() + (f"\n{self.formatException(record.exc_info)}" if record.exc_info else "")
        if self._as_json:
            entry = {"time": moment, "level": record.levelname.lower(), "event": event, "message": storable(message)}
            return json.dumps(
                entry | {name: storable(each) if isinstance(each, str) else each for name, each in fields.items()}
            )
        return printable(f"{moment} {record.levelname:7} {event}: {message}")


def configure(as_json: bool) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.raiseExceptions = False  # a full disk under the log must not matter
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    _LOG.setLevel(logging.INFO)


def log(level: int, event: str, message: str, *, trace: bool = False, **fields: object) -> None:
    _LOG.log(level, "%s", message, extra={"event": event, "fields": fields}, exc_info=trace)


class Outage:
    """Logs a lasting error once a minute, however many threads run into it."""

    def __init__(self, event: str) -> None:
        self._event, self._lock = event, threading.Lock()
        self._logged_at: float | None = None
        self._began_at = self._seen_at = -_REPEAT_SECONDS
        self.error: Exception | None = None

    def report(self, error: Exception) -> None:
        with self._lock:
            if time.monotonic() - self._seen_at >= _REPEAT_SECONDS:
                self._began_at = time.monotonic()
            self._seen_at, self.error = time.monotonic(), error
            if self._logged_at is None or self._seen_at - self._logged_at >= _REPEAT_SECONDS:
                self._logged_at = self._seen_at
                log(logging.ERROR, self._event, f"{error}. Work waits, and is tried again.")

    @property
    def ongoing(self) -> bool:
        return time.monotonic() - self._seen_at < 5

    def has_lasted(self, seconds: float) -> bool:
        return self.ongoing and self._seen_at - self._began_at >= seconds

    def note_success(self) -> None:
        """A write went through, so `has_lasted` counts from now."""
        self._began_at = time.monotonic()
