"""All that a plug-in may import. What is here is kept from release to release; docs/plugins.md explains it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from auditor.core.damage import Damage
from auditor.core.vocabulary import Code

if TYPE_CHECKING:
    from auditor.app.conformance import Conformance, Specimen

__all__ = ["Claim", "Code", "Conformance", "Damage", "File", "Folder", "Format", "Shard", "Specimen"]


class File(Protocol):
    """A file that is open for reading, decompressed if need be. Iterating gives its lines."""

    @property
    def name(self) -> str:
        """Relative to the dataset's path."""

    @property
    def companions(self) -> Sequence["File"]:
        """The other files of its shard."""

    def read(self, size: int | None = -1, /) -> bytes: ...

    def take(self, size: int, /) -> bytes:
        """Exactly so many bytes. Raises Damage if the file ends first, or if that is more than a record may have."""

    def at_end(self) -> bool: ...

    def tell(self) -> int: ...

    def seek(self, offset: int, whence: int = 0, /) -> int: ...

    def __iter__(self) -> Iterator[bytes]: ...

    def local_path(self) -> AbstractContextManager[str]:
        """For a library that takes only a path. A remote file is copied first."""


class Folder(Protocol):
    """A dataset's path."""

    @property
    def files(self) -> Collection[str]:
        """Their names from there, with `/` between folders."""

    @property
    def options(self) -> Any: ...

    def read(self, name: str, /) -> bytes:
        """A whole file of metadata. Raises Damage if it is absent."""

    def split_of(self, name: str, /) -> str:
        """The split that a file's name stands for. With no word for one, the only declared split, or `train`."""


@dataclass(frozen=True)
class Claim:
    """Whether a folder's metadata shows that it is a dataset of this format, and why or why not."""

    sure: bool
    why: str


@dataclass(frozen=True)
class Shard:
    """Files that are read together. With no `split`, they are checked but not counted."""

    split: str | None
    files: Sequence[str]
    records: int | None = None  # as the metadata promises
    reader: str | None = None  # the format of its files, if that is another one


class Format:
    """Name a subclass in the entry point group `auditor.formats`."""

    name: str
    record: str  # what one is, for `auditor formats`
    extensions: Sequence[str] = ()
    signature: bytes = b""
    files_are_records: bool = False
    options: type | None = None  # a dataclass of its registry keys
    requires: Sequence[str] = ()  # the modules that reading imports
    extra: str | None = None  # of the plug-in's package, which installs them

    def claim(self, folder: Folder) -> Claim | None:
        """None leaves it to `extensions` and `signature`."""
        return None

    def plan(self, folder: Folder) -> Iterable[Shard] | None:
        """None makes each file a shard, in the split that its name or the registry gives it."""
        return None

    def records(self, file: File, options: Any) -> Iterator[Mapping[str, Any] | Damage]:
        """Yields each record, or Damage in its place. Raises Damage where nothing more can be read."""
        raise NotImplementedError(f"{type(self).__name__} has no `records` method")


def __getattr__(name: str) -> Any:
    if name not in ("Conformance", "Specimen"):
        raise AttributeError(f"module 'auditor.plugin' has no attribute {name!r}")
    return getattr(import_module("auditor.app.conformance"), name)  # on use, since it needs the whole program
