"""Finds a stored state of a dataset by a run's id, a fingerprint or a date."""

import re
from datetime import timedelta

from auditor.core import user_input
from auditor.core.errors import UsageError
from auditor.core.text import moment, quoted, some
from auditor.history.database import history
from auditor.history.database.copies import NotFound
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_FINGERPRINT = re.compile(r"[0-9a-f]{8,}")
_RUN_ID = re.compile(r"[0-9]{1,18}")
_WHOLE_DAY = timedelta(days=1, microseconds=-1)


def run_meant(connection: Connection, copy: Copy, text: str, *, is_end: bool) -> int:
    """The id of a run that saw that state. A day counts whole: from its start, or with `is_end` to its end."""
    word = text.strip().lower()
    if _FINGERPRINT.fullmatch(word):
        found = history.with_fingerprint(connection, copy.dataset, word)
        if len(found) > 1:
            raise UsageError(f"several fingerprints start with {word}: {some(found, 3)}.")
        if found:
            return found.popitem()[1]
        if not _RUN_ID.fullmatch(word):
            raise NotFound(f"no stored run of `{copy.dataset}` has the fingerprint {word}.")
    if _RUN_ID.fullmatch(word):
        return _own_run(connection, copy, int(word))
    return _at(connection, copy, text.strip(), is_end)


def _own_run(connection: Connection, copy: Copy, run_id: int) -> int:
    row = history.row_of(connection, run_id)
    if row.dataset != copy.dataset:
        raise UsageError(f"run {run_id} is of `{row.dataset}`, not of `{copy.dataset}`.")
    if not (row.deep and row.fingerprint):
        raise UsageError(f"run {run_id} did not read all of `{copy.dataset}`. Name a deep run of all splits.")
    return run_id


def _at(connection: Connection, copy: Copy, text: str, is_end: bool) -> int:
    try:
        start = user_input.moment(text)
    except ValueError:
        raise UsageError(f"{quoted(text)} is no run id, fingerprint or date such as 2026-03-01.") from None
    end = start + _WHOLE_DAY if _DAY.fullmatch(text) else start
    if before := history.state_at(connection, copy.id, end if is_end else start):
        return before.id
    if (first := history.first_state(connection, copy.id)) and first.finished_at <= end:
        return first.id
    since = f" The first is run {first.id}, of {moment(first.finished_at)}." if first else ""
    raise NotFound(f"no state of `{copy.dataset}` is stored from {text} or before.{since}")
