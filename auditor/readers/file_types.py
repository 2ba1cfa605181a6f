"""A type of file: how one is known, by its name, its first bytes or its first lines, and how it is read."""

import importlib.util
import re
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property, lru_cache

from auditor.core import names
from auditor.core.damage import Damage
from auditor.core.finding import Finding, finding
from auditor.core.options import NoOptions, Settings
from auditor.core.plan import Entry
from auditor.core.spec import Medium
from auditor.core.text import some
from auditor.core.traits import Traits
from auditor.core.vocabulary import Code
from auditor.readers.codecs.description import Undecoded
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import OUTCOME, Block, Table
from auditor.storage.stream import Stream


class Holds(Enum):
    """What is in one file."""

    SAMPLES = auto()  # whole training samples, so a table beside it is only their metadata
    ROWS = auto()  # of a table; files are grouped by their columns
    ARRAYS = auto()


BUILT_IN = "built-in"


class FileType:
    """A type of file. Every audit imports every type, so a reader and its libraries wait until they are needed."""

    name: str
    record: str  # what one record is, in words
    module: str  # has `read_file(reading, stream)` or, where a shard may have several files, `read(reading)`
    checker = ""  # a module with `check_file`, if `module` would be too strict for a file that holds no records
    called = ""  # one of its files, in a message
    aliases: tuple[str, ...] = ()
    options: type = NoOptions
    traits = Traits()
    holds = Holds.SAMPLES

    ending: str | None = None  # a pattern for the end of a file's name, in lower case
    also_named: tuple[str, ...] = ()  # extensions that its files may have, but that do not identify it
    checked_ending: str | None = None  # like `ending`, but it says nothing of where the records are
    signature: re.Pattern[bytes] | None = None
    has_weak_signature = False  # other files start like its own by chance
    compressible = True  # .gz and the like may follow the ending
    unpacks = False  # its reader takes compressed files
    on_the_hub = False  # Hugging Face's names for shards apply
    is_archive = False  # it may be the download that the files beside it came from
    decodes = False  # `pipeline` depth looks at its values, even where it holds no records
    often_unnamed = False  # its files may have no ending, or a number for one
    also_reads: str | None = None  # another type, where this one is the stated format

    requires: tuple[str, ...] = ()  # the modules that its reader needs
    extra: str | None = None  # the package extra that installs them
    is_plugin = False
    source = BUILT_IN
    version = ""  # of a plug-in and its code
    loaded = True  # if not, its options are unknown

    def starts_like(self, head: bytes) -> bool:
        return bool(self.signature and self.signature.match(head))

    def reads_like(self, text: str, name: str) -> bool:
        """Whether the text looks like this type. Used when neither the name nor a signature identifies a file."""
        return False

    def columns(self, stream: Stream, settings: Settings) -> frozenset[str] | None:
        """A table's column names, from as few bytes as possible. Raises Damage."""
        return None

    def some_paths(self, stream: Stream) -> list[str]:
        """A few values that start as paths do, of a binary table without a column of bytes. Raises Damage."""
        return []

    def loaded_among(self, entries: list[Entry]) -> list[Entry]:
        """The files that this type's usual loaders would not skip."""
        return entries

    def describe(self, head: bytes) -> str:
        return self.called or f"a file of the format `{self.name}`"

    def read(self, reading: Reading) -> Iterator[Block]:
        """Reads a shard, reporting to `reading`. Yields its records only if it has any, and they are asked for."""
        if hasattr(module := importlib.import_module(self.module), "read"):
            yield from module.read(reading) or ()
        else:
            yield from reading.through(module.read_file)

    def starts_as_one(self, head: bytes) -> bool:
        """Whether a file that holds no records is to be checked as this type. `head` is unpacked."""
        return self.starts_like(head[:HEAD_BYTES])

    def fits_its_name(self, head: bytes) -> bool:
        """Like `starts_as_one`, for a file that is named as this type."""
        return self.starts_as_one(head)

    def check(self, reading: Reading) -> None:
        """Checks a file that holds no records, reporting to `reading`. The caller keeps only the damage."""
        for block in (
            reading.through(importlib.import_module(self.checker).check_file) if self.checker else self.read(reading)
        ):
            for outcome in block.columns[OUTCOME] if isinstance(block, Table) else ():
                if isinstance(outcome, Damage):
                    reading.damaged(reading.shard.name, outcome)
                elif isinstance(outcome, Undecoded):
                    reading.unparsed.append(reading.shard.name)

    def dialect(self, readings: Sequence[Reading], *, thorough: bool) -> Settings:
        """Detects the options named in `traits.dialect` from the files of one split."""
        return {}

    def problem(self) -> Finding | None:
        """Why this type cannot be read here."""
        if not (lacking := [each for each in self.requires if not importlib.util.find_spec(each.partition(".")[0])]):
            return None
        package = "dataset-auditor" if self.source == BUILT_IN else self.source
        remedy = f"Install {package}'s `{self.extra}` extra" if self.extra else "Install that"
        fact = f"The format {self.name} needs {some(f'`{each}`' for each in lacking)}, which is not installed."
        return finding(Code.READER_FAILED, fact, f"{remedy} where dataset-auditor runs.")


class CheckedType(FileType):
    """A type that is no format. Its files are checked wherever they lie, and `files` counts each as one record."""

    name = "checked"
    unpacks = True
    weak_signature: re.Pattern[bytes] | None = None  # enough only together with the name

    def starts_like(self, head: bytes) -> bool:
        return False  # it holds no records

    def starts_as_one(self, head: bytes) -> bool:
        return bool(self.signature and self.signature.match(head, 0, HEAD_BYTES))

    def fits_its_name(self, head: bytes) -> bool:
        return self.starts_as_one(head) or bool(self.weak_signature and self.weak_signature.match(head))


class FileTypes:
    """Looks up a type by file name, signature or text. If several fit, the first wins."""

    def __init__(self, types: Sequence[FileType]) -> None:
        self.every = types
        self._by_group = {f"type{at}": each for at, each in enumerate(types) if each.ending}
        endings = (
            f"(?P<{group}>(?:{each.ending})(?:{names.COMPRESSED if each.compressible else ''})?)$"
            for group, each in self._by_group.items()
        )
        self._endings = re.compile(rf"(?=[-._])(?:{'|'.join(endings)})")
        checked = (f"(?P<type{at}>{each.checked_ending})" for at, each in enumerate(types) if each.checked_ending)
        self._checked_endings = re.compile(rf"(?=[./])(?:{'|'.join(checked)})(?:{names.COMPRESSED})?$")
        self._media_ending = lru_cache(maxsize=256)(self._medium_by_ending)  # they come by the million

    @cached_property
    def opaque(self) -> FileType:
        return next(each for each in self.every if each.traits.opaque)

    def in_order(self, kinds: Collection[FileType | None]) -> list[FileType]:
        return [each for each in self.every if each in kinds]

    def named(self, name: str | None) -> FileType | None:
        return next((each for each in self.every if each.name == name), None)

    def of_medium(self, medium: Medium) -> FileType:
        return next(each for each in self.every if each.traits.medium == medium)

    def by_name(self, name: str) -> FileType | None:
        base = names.base(name)
        return self._media_ending(base.partition(".")[2]) or self._search(base)

    def checked_by_name(self, name: str) -> FileType | None:
        match = self._checked_endings.search(f"/{name.lower()}")
        return self.every[int(str(match.lastgroup).removeprefix("type"))] if match else None

    def _medium_by_ending(self, ending: str) -> FileType | None:
        found = self._search(f".{ending}")
        return found if found and found.traits.medium else None

    def _search(self, base: str) -> FileType | None:
        match = self._endings.search(base.lower())
        return self._by_group[str(match.lastgroup)] if match else None

    def by_head(self, head: bytes, named: FileType | None = None) -> FileType | None:
        """The type whose signature fits. If several do, `named` (the type that the name suggests) wins."""
        return next((each for each in (named, *self.every) if each and each.starts_like(head)), None)

    def by_text(self, text: str, name: str) -> FileType | None:
        return next((each for each in self.every if each.reads_like(text, name)), None)

    def describe(self, head: bytes) -> str | None:
        found = self.by_head(head)
        return found.describe(head) if found else None


Typed = dict[FileType | None, Sequence[Entry]]
"""Files by their type."""
