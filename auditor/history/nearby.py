"""Finds other datasets that share files with a copy: at the same path, below it or above it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from auditor.core.vocabulary import Status
from auditor.history.database import copies
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy


def inside(path: str, folder: str) -> str | None:
    """The path relative to the folder: empty if they are equal, and None if it lies outside."""
    start = f"{folder.rstrip('/')}/"
    return f"{path}/".removeprefix(start).rstrip("/") if f"{path}/".startswith(start) else None


def overlap(one: str, other: str) -> bool:
    return inside(one, other) is not None or inside(other, one) is not None


class Nearby(NamedTuple):
    copy: Copy
    path: str
    own_path: str

    def own_name(self, name: str) -> str | None:
        """Converts the other copy's file name to ours; None if outside our path. A lone file keeps its basename."""
        if self.path == self.own_path:
            return name
        is_the_file = self.path.endswith(f"/{name}")
        own = inside(self.path if is_the_file else f"{self.path}/{name}", self.own_path)
        return self.own_path.rpartition("/")[2] if own == "" else own


def failed(connection: Connection, copy: Copy, aliases: Mapping[str, str] | None = None) -> Iterator[Nearby]:
    """Yields the failed copies whose paths overlap this one's. `aliases` maps links to their known targets."""
    for other in copies.at_site(connection, copy.site, status=Status.FAILED):
        path = (aliases or {}).get(other.path, other.path)
        if other.id != copy.id and overlap(path, copy.path):
            yield Nearby(other, path, copy.path)
