"""A format: one object that owns its names, detection, layout, options and reader."""

import importlib.util
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from auditor.media.description import Undecoded
from auditor.model.damage import Damage
from auditor.model.options import NoOptions, Settings
from auditor.model.plan import Layout
from auditor.model.rewrites import Rows
from auditor.model.text import some
from auditor.planning import names, placement
from auditor.planning.file_types import FileType
from auditor.planning.survey import Survey
from auditor.reading.impostors import HEAD_BYTES
from auditor.reading.shard import Reading
from auditor.records.blocks import OUTCOME, Block, Table
from auditor.records.schema import OwnDecoder
from auditor.storage.stream import Stream

BUILT_IN = "built-in"


class Claim(NamedTuple):
    """What a folder's metadata says for a format. If it is not `sure`, `why` says what the folder lacks."""

    sure: bool
    why: str
    marks_root: bool = False  # a dataset starts in this very folder, whether or not it is of this format
    failed: bool = False  # the format could not be asked
    rank: int = 0  # where a dataset is labelled in several formats, the lowest is read
    sign: str = ""  # the label file that shows it


class Unusable(NamedTuple):
    """Why a format cannot be used here, and the remedy."""

    fact: str
    advice: str


class Format(FileType):
    """Making one imports no library: `read` imports the reader."""

    record: str  # what one is
    aliases: tuple[str, ...] = ()
    options: type = NoOptions
    requires: tuple[str, ...] = ()  # modules
    extra: str | None = None  # that installs them
    claims_files = False  # `claim` is asked of a path that is one file too
    unpacks = False  # its reader takes compressed files
    has_weak_signature = False  # other files start like its own by chance
    source = BUILT_IN
    version = ""  # of a plug-in and its code
    loaded = True  # if not, its options are unknown
    counters: tuple[str, ...] = ()  # patterns for the metadata that its writers make anew at each append
    caches: Mapping[str, str] = MappingProxyType({})  # folders beside its datasets that hold none, and what they are
    usual_folders: Mapping[str, tuple[str, ...]] = MappingProxyType({})  # in which loaders put the catalog's datasets

    def claim(self, survey: Survey) -> Claim | None:
        """None for a format that is known by its files alone. The planner and discovery both ask."""
        return None

    def stands_for(self, survey: Survey) -> str:
        """The format that reads the dataset, where this one was stated or chosen."""
        return self.name

    def plan(self, survey: Survey) -> Layout:
        """By default, patterns and names give the splits, and each file is a shard."""
        matched, rest = placement.own_files(survey, self)
        return placement.layout_of(survey, placement.plain_splits(survey, self, matched, rest))

    def read(self, reading: Reading) -> Iterator[Block]:
        """Reads a shard, reporting to `reading`. Yields its records only if the options ask for them."""
        raise NotImplementedError(f"{self.name} is a layout: its shards name their readers")

    def starts_as_one(self, head: bytes) -> bool:
        """Whether a file that holds no records is to be checked as this type. `head` is unpacked."""
        return self.starts_like(head[:HEAD_BYTES])

    def check(self, reading: Reading) -> None:
        """Reads a file that holds no records, reporting to `reading`. Only damage is kept of that."""
        for block in self.read(reading):
            for outcome in block.columns[OUTCOME] if isinstance(block, Table) else ():
                if isinstance(outcome, Damage):
                    reading.damaged(reading.shard.name, outcome)
                elif isinstance(outcome, Undecoded):
                    reading.unparsed.append(reading.shard.name)

    def dialect(self, readings: Sequence[Reading], *, thorough: bool) -> Settings:
        """The options in `traits.dialect`, as the files of one split have them."""
        return {}

    def rows(self, reading: Reading, stream: Stream, before: bytes | None, *, lists_records: bool) -> Rows:
        """Of a file that an append may write again, held against the hashes that it had. Raises Damage."""
        from auditor.reading import row_hashes

        rows = row_hashes.rows_in(reading, stream, names.extension(stream.entry.name), lists_records=lists_records)
        return row_hashes.compared(rows, before)

    def own_decoder(self, description: str) -> OwnDecoder:
        """For a format whose layout has `OwnFeatures`."""
        raise NotImplementedError(f"{self.name} has no decoder of its own")

    def problem(self) -> Unusable | None:
        if not (lacking := [each for each in self.requires if not importlib.util.find_spec(each.partition(".")[0])]):
            return None
        package = "dataset-auditor" if self.source == BUILT_IN else self.source
        remedy = f"Install {package}'s `{self.extra}` extra" if self.extra else "Install that"
        fact = f"The format {self.name} needs {some(f'`{each}`' for each in lacking)}, which is not installed."
        return Unusable(fact, f"{remedy} where dataset-auditor runs.")
