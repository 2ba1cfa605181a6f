"""Where a run keeps the hashes of its records. The name follows from the run, so that a restart finds them."""

import os
import shutil
import tempfile
import zlib

from auditor.core import scratch
from auditor.history.database import queue
from auditor.history.database.database import Database


def _prefix(database: Database) -> str:
    return f"auditor-hashes-{os.getuid()}-{zlib.crc32(os.fsencode(database.shown)):x}-"


def make(database: Database, run_id: int) -> str | None:
    try:
        folder = os.path.join(tempfile.gettempdir(), f"{_prefix(database)}{run_id}")
        os.makedirs(folder, mode=0o700, exist_ok=True)
    except OSError:  # the audit makes its own folder, and reports any error
        return None
    return folder if os.lstat(folder).st_uid == os.getuid() and not os.path.islink(folder) else None


def sweep(database: Database) -> None:
    """Removes the hash folders of dropped or finished runs, and the scratch folders of killed commands."""
    scratch.sweep()
    if folders := scratch.own_folders(prefix := _prefix(database)):  # listed first, or a new run's could be removed
        with database.read() as connection:
            needed = {f"{prefix}{row.id}" for row in queue.unfinished(connection)}
        for folder in folders:
            if folder.name not in needed:
                shutil.rmtree(folder, ignore_errors=True)
