"""Files that a listing names outside the dataset. They are looked for, and never opened."""

from functools import cache
from posixpath import dirname, join, normpath

from auditor.core import names
from auditor.core.errors import Unreadable
from auditor.core.plan import Entry
from auditor.layouts.locating import Located, as_path
from auditor.storage.locations import tree_at
from auditor.storage.tree import Progress


class Outside:
    def __init__(self, root: str | None, progress: Progress) -> None:
        self._root, self._progress, self._tree = root, progress, tree_at("/")
        self._has_folder = cache(self._exists)
        self.consulted: Entry | None = None  # one of them, which no plan has: so a cached result never stands

    def _exists(self, path: str) -> bool:
        self._progress(0)
        self.consulted = Entry(path)
        try:
            return self._tree.stat(path.lstrip("/")).kind != "dangling"
        except Unreadable as error:
            raise Unreadable(f"it names {path}, which cannot be looked at: {error}") from None

    def located(self, written: str, table: str, inside: Located) -> Located | None:
        """None for a path that stays inside, or that may be another machine's."""
        if not (self._root and (path := as_path(written)).startswith(("/", "../"))):
            return None
        places = (normpath(join(self._root, start, path)) for start in (names.folder(table), ""))
        if not (outside := [each for each in places if not names.lies_in(each, self._root)]):
            return None
        if place := next((each for each in outside if dirname(each) != "/" and self._has_folder(dirname(each))), None):
            is_there = self._exists(place)
            return inside if is_there and inside.present else Located(place, is_there)
        is_beside_ours = dirname(self._root) != "/" and names.lies_in(outside[0], dirname(self._root))
        return Located(outside[0], False) if is_beside_ours and path.startswith("/") and not inside.present else None
