"""What a TARGET on the command line means: a registered name, or a path."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from auditor.core.errors import UsageError
from auditor.core.spec import DatasetSpec, Published
from auditor.core.text import storable, suggestion, without_credentials
from auditor.storage.locations import absolute, is_remote

if TYPE_CHECKING:
    from auditor.app.config.registry import Registry

PathLike = str | os.PathLike[str]


def bare(path: str, published: Published | None = None) -> DatasetSpec:
    location = absolute(os.path.expanduser(path))
    features = published.features if published else ()
    return DatasetSpec(
        storable(without_credentials(location)), location, registered=False, catalog=published, features=features
    )


class Targets:
    def __init__(self, registry: PathLike | None) -> None:
        named = registry or os.environ.get("AUDITOR_REGISTRY")
        self.location = Path(named or "registry.yaml").expanduser()
        self._required = bool(named)

    @cached_property
    def registry(self) -> "Registry":
        from auditor.app.config.registry import read  # pydantic is slow to import, and a bare path needs none of it

        return read(self.location)

    @property
    def datasets(self) -> Mapping[str, DatasetSpec]:
        return self.registry.datasets

    @property
    def has_registry(self) -> bool:
        return self._required or self.location.exists()

    @property
    def registered(self) -> Mapping[str, DatasetSpec]:
        """The datasets, for commands that also work without a registry."""
        return self.datasets if self.has_registry else {}

    def resolve(self, target: PathLike) -> DatasetSpec:
        text = os.fspath(target)
        looks_like_a_path = os.path.expanduser(text).startswith(("/", "./", "../")) or "://" in text
        if isinstance(target, os.PathLike) or looks_like_a_path:
            return bare(text)
        if text in self.registered:
            return self.registered[text]
        if text and ("/" in text or os.path.lexists(text)):
            return bare(text)
        where = (
            f"in the registry {self.location}" if self.has_registry else "registered (there is no registry.yaml here)"
        )
        raise UsageError(f"`{text}` is not {where}, and no such path exists.{suggestion(text, self.registered)}")

    def resolve_from(self, folder: str | None, text: str) -> DatasetSpec:
        """For a caller on another machine, whose relative paths start at `folder`. It touches no path."""
        if text in self.registered:
            return self.registered[text]
        if text.startswith("/") or is_remote(text) or (folder and text):
            return bare(absolute(text, folder or ""))
        raise UsageError(
            f"`{text}` is not in the daemon's registry, and is no path.{suggestion(text, self.registered)}"
        )
