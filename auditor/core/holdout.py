"""Evaluation data on its way: as it was read, as it is looked for, and as it was found."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from auditor.core.finding import Finding
from auditor.core.limits import MAX_HELD_LETTERS, MAX_HELD_RECORDS
from auditor.core.packed import column
from auditor.core.plan import Plan, Shard
from auditor.core.spec import HoldoutSpec


class HeldText(NamedTuple):
    field: str
    letters: bytes
    is_a_word: bool  # as identifiers, labels and addresses are


class HeldRecord(NamedTuple):
    file: str
    record: int | None
    texts: Sequence[HeldText]
    pictures: Sequence[tuple[str, bytes]]  # a field, and a hash


def is_within(field: str, name: str) -> bool:
    """Whether `by` chooses the field with this name."""
    return f"/{name}/" in f"/{field}/"


class HeldSize:
    """Counts a holdout as it is read."""

    def __init__(self) -> None:
        self._records = self._letters = 0

    def add(self, records: Sequence[HeldRecord]) -> None:
        self._records += len(records)
        self._letters += sum(len(text.letters) for each in records for text in each.texts)

    @property
    def excess(self) -> str | None:
        if self._records > MAX_HELD_RECORDS:
            return f"a holdout may have at most {MAX_HELD_RECORDS:,} records"
        return f"a holdout may have at most {MAX_HELD_LETTERS:,} letters" if self._letters > MAX_HELD_LETTERS else None


@dataclass(frozen=True)
class Sought:
    """What readers look for. Its items are numbered: the texts, and then the pictures.

    Its `repr` is only the digest, and so ties cached results to the holdout's contents.
    """

    digest: str
    letters: bytes = field(repr=False, compare=False)
    texts: bytes = field(repr=False, compare=False)  # a table of where each lies in `letters`
    seeds: bytes = field(repr=False, compare=False)  # a bit for each letter: whether a window there is looked up
    pictures: bytes = field(repr=False, compare=False)  # their hashes


@dataclass(frozen=True)
class Holdout:
    """Without `sought`, its findings say why nothing can be looked for."""

    spec: HoldoutSpec
    sought: Sought | None = None
    owners: Sequence[Sequence[tuple[int, str]]] = ()  # for each item, the records that have it, with its field
    places: Sequence[tuple[str, int | None]] = ()  # of the records
    unjudged: frozenset[int] = frozenset()  # records of which a copy might not be recognised
    files: frozenset[str] = frozenset()  # whole paths
    findings: Sequence[Finding] = ()  # why it is not whole
    notes: Sequence[Finding] = ()

    def is_all_of(self, plan: Plan, shards: Sequence[Shard]) -> bool:
        """Whether these shards are the holdout itself, as a dataset's own test split may be."""
        return all(each in self.files for each in paths_of(plan, shards))

    def lies_in(self, plan: Plan) -> bool:
        return any(each.startswith(path_of(plan, "")) for each in islice(self.files, 1))


def path_of(plan: Plan, name: str) -> str:
    return f"{plan.root.rstrip('/')}/{name}"


def paths_of(plan: Plan, shards: Iterable[Shard]) -> Iterator[str]:
    return (path_of(plan, name) for shard in shards for name in column(shard.files, "name"))


def may_hold_data(plan: Plan) -> list[Shard]:
    """The supporting files, unless they may be the dataset's old versions, or are read as a split's records too."""
    if plan.tables or plan.version or plan.examples:
        return []
    counted = {shard.name for split in plan.splits for shard in split.shards}
    return [each for each in plan.supporting if each.name not in counted]


class Match(NamedTuple):
    digest: str  # of what was sought
    item: int
    file: str
    record: int | None
    score: float
    archive: str | None = None  # if the file is its member


@dataclass(frozen=True)
class Searched:
    """What a search of one shard has found."""

    has_text: bool = False
    has_pictures: bool = False
    matches: tuple[Match, ...] = ()
    has_more: bool = False  # but no other items
    skipped: int = 0  # files and members that could not be searched
    first_skipped: str = ""

    def has_the_like_of(self, sought: Sought) -> bool:
        return bool((self.has_text and sought.texts) or (self.has_pictures and sought.pictures))

    def with_skips(self, files: Sequence[str]) -> "Searched":
        return replace(self, skipped=len(files), first_skipped=files[0] if files else "")

    def thinned(self, more: Iterable[Match] = ()) -> "Searched":
        """With one match for each item, which is enough to count the held-out records."""
        every = (*self.matches, *more)
        kept = tuple({each[:2]: each for each in reversed(every)}.values())[::-1]
        return replace(self, matches=kept, has_more=self.has_more or len(kept) < len(every))
