"""The other files of a split, to which an HDF5 file may link."""

from typing import NamedTuple

from auditor.core import names
from auditor.core.globs import matcher


class Surroundings(NamedTuple):
    """What the reader needs to know of a file's split. By default, a file stands alone."""

    patterns: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    is_alone: bool = True
    record_is_stated: bool = False

    def share_a_split(self, own: str, other: str) -> bool:
        """Whether both files are in one split. If so, rows behind a link to the other file are counted there."""
        if self.is_alone or other.startswith(("../", "/")) or names.extension(other) != names.extension(own):
            return False
        if self.patterns:
            return bool(matcher(self.patterns).fullmatch(other))
        return names.split_of(other, self.words) == names.split_of(own, self.words)
