"""The fields of a table that may name media files, with their values."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import inf, nan
from typing import Any

from auditor.core import names
from auditor.layouts.locating import as_path
from auditor.readers.codecs.kinds import ENDINGS, medium_of_file
from auditor.readers.text.table_rows import Cell, Row, cells_of

_SAMPLE_ROWS = 1000
_OF_A_LOADER = re.compile(r"(.*/)?(audio_filepath|sources/source)")  # NeMo and Lhotse
_OF_THE_HUB = re.compile(r"(.*[_/])?file_names?")
_ENDINGS = "|".join(rf"(?<=\.{each})" for each in ENDINGS)
_BETWEEN_FILES = re.compile(rf"(?=[ ,;|])(?:{_ENDINGS})[ ,;|]+(?=\S+\.\w+)", re.I)  # as in "a.jpg; b.jpg"


@dataclass(eq=False)
class Field:
    name: str
    texts: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    ends: list[float | None] = field(default_factory=list)  # in seconds

    def is_a_loaders(self, table: str) -> bool:
        """Whether a known loader (NeMo, Lhotse, Hugging Face) opens every value of this field as a file."""
        return bool(
            _OF_A_LOADER.fullmatch(self.name) or (names.is_hub_metadata(table) and _OF_THE_HUB.fullmatch(self.name))
        )


def has_media_ending(text: str) -> bool:
    return medium_of_file(as_path(text)) is not None


def gathered(rows: Iterator[Row], stated: Collection[str], is_stem: Callable[[str], bool], into: list[Field]) -> bool:
    """Collects fields in `into` as it reads, so that damage loses none so far. Returns whether there is a row."""
    sample = list[Row]()
    try:
        sample.extend(islice(rows, _SAMPLE_ROWS))
    finally:
        fields = {name: Field(name) for name in stated or _likely(sample, is_stem)}
        into += fields.values()
        _fill(fields, sample)
    if fields:
        _fill(fields, rows)
    return bool(sample)


def _fill(fields: Mapping[str, Field], rows: Iterable[Row]) -> None:
    for row in rows:
        for cell in cells_of(row.values):
            if own := fields.get(cell.field):
                for text in _BETWEEN_FILES.split(cell.text):
                    own.texts.append(text)
                    own.places.append(row.place)
                    own.ends.append(_end_of(cell))


def _likely(sample: Sequence[Row], is_stem: Callable[[str], bool]) -> list[str]:
    texts = defaultdict(list)
    for cell in (cell for row in sample for cell in cells_of(row.values)):
        texts[cell.field].append(cell.text)
    return [name for name, own in texts.items() if _may_name_files(own, is_stem)]


def _may_name_files(texts: Sequence[str], is_stem: Callable[[str], bool]) -> bool:
    return 2 * sum(map(has_media_ending, texts)) > len(texts) or any(is_stem(names.base(each)) for each in texts)


def _seconds(value: Any) -> float | None:
    """A duration in seconds: None if absent, NaN if invalid."""
    if value is None or value == "":
        return None
    try:
        return seconds if 0 <= (seconds := float(value)) < inf else nan
    except (TypeError, ValueError, OverflowError):
        return nan


def _end_of(cell: Cell) -> float | None:
    """When the cell's clip ends. Only Lhotse's `start` is surely in seconds, and its transforms change lengths."""
    ends = []
    for owner in cell.owners:
        if owner.get("transforms"):
            return None
        if "tracks" not in owner and (duration := _seconds(owner.get("duration"))) is not None:
            is_lhotse = "recording" in owner or "recording_id" in owner
            start = (
                "start" if is_lhotse else "onset" if "onset" in owner else "offset"
            )  # beside an onset, it is the end
            ends.append(duration + (_seconds(owner.get(start)) or 0))
    return max(ends, default=None)
