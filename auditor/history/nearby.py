"""The same files under other names: at the same path, in a folder of it, or in one that holds it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from auditor.core.vocabulary import Status
from auditor.history.database import copies
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy


def inside(path: str, folder: str) -> str | None:
    """The way from the folder to the path, which is empty if they are one."""
    start = f"{folder.rstrip('/')}/"
    return f"{path}/".removeprefix(start).rstrip("/") if f"{path}/".startswith(start) else None


def overlap(one: str, other: str) -> bool:
    return inside(one, other) is not None or inside(other, one) is not None


class Nearby(NamedTuple):
    copy: Copy
    path: str
    own_path: str

    def own_name(self, name: str) -> str | None:
        """Of one of its files, if that lies at our path. A path that is a file gives that file its name."""
        if self.path == self.own_path:
            return name
        is_the_file = self.path.endswith(f"/{name}")
        own = inside(self.path if is_the_file else f"{self.path}/{name}", self.own_path)
        return self.own_path.rpartition("/")[2] if own == "" else own


def failed(connection: Connection, copy: Copy, aliases: Mapping[str, str] | None = None) -> Iterator[Nearby]:
    """`aliases` has the paths that links are known to stand for."""
    for other in copies.with_status(connection, copy.site, Status.FAILED):
        path = (aliases or {}).get(other.path, other.path)
        if other.id != copy.id and overlap(path, copy.path):
            yield Nearby(other, path, copy.path)
