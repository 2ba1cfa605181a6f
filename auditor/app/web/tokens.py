"""The daemon's tokens, including a generated read token if none is set."""

import fcntl
import logging
import os
import secrets
from contextlib import suppress
from pathlib import Path

from auditor.app.config import settings
from auditor.app.daemon.logs import log
from auditor.core.errors import UsageError
from auditor.core.private import made_state_folder, state_folder

_FILE = "read-token"


def from_settings() -> tuple[str | None, str | None]:
    """The write token and the read token."""
    token, read_token = settings.text("TOKEN"), settings.text("READ_TOKEN")
    if token and token == read_token:
        raise UsageError("AUDITOR_READ_TOKEN is the same as AUDITOR_TOKEN, and so could write. Choose another.")
    return token, read_token


def _kept_in(file: Path) -> str:
    """Reads the token from the file, or generates it there. Daemons that start together get the same one."""
    with open(file, "a+", opener=lambda path, flags: os.open(path, flags | os.O_NOFOLLOW, 0o600)) as kept:
        os.fchmod(kept.fileno(), 0o600)
        with suppress(OSError):  # some file systems have no locks
            fcntl.flock(kept, fcntl.LOCK_EX)
        kept.seek(0)
        if not (token := kept.read().strip()):
            kept.write(f"{(token := secrets.token_urlsafe(24))}\n")
    return token


def made_read_token() -> str | None:
    """The generated read token, whose file is logged. None if it cannot be saved; audits and alerts still go on."""
    try:
        token = _kept_in(file := made_state_folder() / _FILE)
    except OSError as error:
        why = f"no token could be kept in {state_folder()}: {error.strerror}"
        log(logging.ERROR, "read_token", f"Nobody can read the dashboard, since {why}. Set AUDITOR_READ_TOKEN.")
        return None
    log(logging.INFO, "read_token", f"To sign in, paste the read token, which is in {file}", file=str(file))
    return token
