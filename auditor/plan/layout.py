"""A layout says which files of a folder are the records, and what is promised of them."""

from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

from auditor.core import names
from auditor.core.plan import Plan
from auditor.core.rewrites import Rows
from auditor.core.spec import FeatureSpec
from auditor.plan import placement
from auditor.plan.survey import Survey
from auditor.readers.file_types import FileType
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream


class Claim(NamedTuple):
    """A layout's answer to whether a folder is in its format, with the reason."""

    sure: bool
    why: str
    marks_root: bool = False  # a dataset starts in this very folder, whether or not it is of this format
    failed: bool = False  # a plug-in failed to load or to answer
    rank: int = 0  # where a dataset is labelled in several formats, the lowest is read
    sign: str = ""  # the label file that the claim rests on
    beside: tuple[str, ...] = ()  # the roots of stores that lie beside other data


class OwnDecoder(Protocol):
    """A format's own way to make tensors of a serialized record."""

    keep_alive: Callable[[Any], Any]  # decodes all but the images, and returns a number that depends on every part

    @property
    def element_spec(self) -> Any: ...

    def specs(self) -> Iterator[FeatureSpec]: ...

    def decode(self, record: Any) -> Any: ...


class Layout:
    """By default, patterns and names give the splits, and each file of its type is a shard."""

    name: str  # of the format, and of the type that reads its shards unless they name another
    claims_files = False  # `claim` is asked of a path that is one file too
    follows_label_links = False  # its files are named through links such as `labels`, as trainers do
    counters: tuple[str, ...] = ()  # patterns for the metadata that its writers rewrite at each append
    caches: Mapping[str, str] = MappingProxyType({})  # cache folders beside its datasets, each with a description
    usual_folders: Mapping[str, tuple[str, ...]] = MappingProxyType({})  # where loaders put each catalog dataset

    def claim(self, survey: Survey) -> Claim | None:
        """Whether the folder's metadata shows this layout; None if not. The planner and discovery both call it."""
        return None

    def stands_for(self, survey: Survey) -> str:
        """The format that reads the dataset, where this one was stated or chosen."""
        return self.name

    def plan(self, survey: Survey) -> Plan:
        """Plans the splits and their metadata. The planner accounts for the remaining files."""
        own = self.file_type(survey)
        return placement.layout_of(survey, placement.plain_splits(survey, own, *placement.own_files(survey, own)))

    def file_type(self, survey: Survey) -> FileType:
        own = survey.types.named(self.name)
        assert own
        return own

    def rows(self, reading: Reading, stream: Stream, before: bytes | None, *, lists_records: bool) -> Rows:
        """Hashes the rows of a file that an append may rewrite, and compares them with `before`. Raises Damage."""
        from auditor.readers import row_hashes

        rows = row_hashes.rows_in(reading, stream, names.extension(stream.entry.name), lists_records=lists_records)
        return row_hashes.compared(rows, before)

    def own_decoder(self, description: str) -> OwnDecoder:
        """The decoder for a format whose plan has `OwnFeatures`."""
        raise NotImplementedError(f"{self.name} has no decoder of its own")


class Format(Layout, FileType):
    """A layout that has a reader of its own."""
