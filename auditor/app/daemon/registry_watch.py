"""Notices when the registry's files change."""

import os
from contextlib import suppress
from pathlib import Path

from auditor.app.config.registry import Registry, files_of, read
from auditor.app.config.targets import Targets
from auditor.core.errors import UsageError


class RegistryWatch:
    def __init__(self, location: Path) -> None:
        self._location, self.location = location, os.path.abspath(location)
        self._loaded = self._seen = self._signature()
        self.specs, self.roots = read(location)
        self.error: str | None = None

    def targets(self) -> Targets:
        """What names mean now: an edit counts at once, unless it breaks the registry."""
        targets = Targets(self._location)
        targets.registry = Registry(self.specs, self.roots)
        with suppress(UsageError, OSError):
            if self._signature() != self._loaded:
                targets.registry = read(self._location)
        return targets

    def _signature(self) -> object:
        try:
            stats = ((path, path.stat()) for path in files_of(self._location))
            return [(path, each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for path, each in stats]
        except (OSError, UsageError) as error:
            return str(error)

    def reload(self, *, forced: bool = False) -> bool:
        """Reloads once two polls agree, to skip half-written files. A broken registry changes only `error`."""
        previous, self._seen = self._seen, self._signature()
        if not forced and (self._seen == self._loaded or self._seen != previous):
            return False
        self._loaded = self._seen
        try:
            (self.specs, self.roots), self.error = read(self._location), None
        except (UsageError, OSError) as error:
            self.error = str(error)
        return True
