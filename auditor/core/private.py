"""File permissions for results, which quote records and must be hidden from accounts that may not read the data."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser() / "dataset-auditor"


def _withdraw(path: Path, rights: int) -> None:
    with suppress(OSError):  # only its owner may, and some file systems have no modes
        if (mode := path.stat().st_mode) & rights and (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            path.chmod(stat.S_IMODE(mode) & ~rights)


def made_state_folder() -> Path:
    (folder := state_folder()).mkdir(0o700, parents=True, exist_ok=True)
    _withdraw(folder, stat.S_IRWXG | stat.S_IRWXO)
    return folder


def keep_to_its_group(file: Path) -> None:
    _withdraw(file, stat.S_IRWXO)
