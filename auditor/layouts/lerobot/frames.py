"""Checks the rows of one table against the episodes that meta/ assigns to it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.core.finding import finding
from auditor.core.vocabulary import Code, Severity
from auditor.readers.reading import Reading
from auditor.readers.records.arrow_schema import is_list
from auditor.readers.records.blocks import Block, numbered
from auditor.readers.tables import parquet

_TOLERANCE = 1e-4  # in seconds, as the loader's
MUST_BE_FINITE = re.compile(r"action|state")
_INDICES = frozenset({"episode_index", "frame_index", "index", "timestamp", "task_index"})
_ADVICE = "Restore the file, or remove the episode with LeRobot's tools."


@dataclass(frozen=True)
class Expected:
    fps: float
    widths: Mapping[str, int | None]
    tasks: frozenset[int] | None
    has_video: bool
    episodes: tuple[tuple[int, int, int | None], ...]  # number, length, and first index


def read(reading: Reading) -> Iterator[Block]:
    return parquet.read(reading, _Frames(reading, reading.shard.context).check if reading.shard.context else None)


def _numbers(column: Any) -> tuple[Any, Any] | None:
    """A numeric column's flattened values, with NaN for null, and the row of each. None for other columns."""
    column, rows = getattr(column, "storage", column), np.arange(len(column))
    while is_list(column.type):
        rows = np.repeat(rows, pc.list_value_length(column).fill_null(0).to_numpy())
        column = column.flatten()
    if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
        return None
    return column.to_numpy(zero_copy_only=False), rows


class _Frames:
    """Checks frames. One finding stands for all the rows of a batch, since one slip shifts every later row."""

    def __init__(self, reading: Reading, expected: Expected) -> None:
        self._reading, self._expected, self._said = reading, expected, set[object]()
        numbers, lengths, firsts = zip(*expected.episodes, strict=True)
        self._numbers, self._ends = np.array(numbers), np.cumsum(lengths)
        self._starts, self._firsts = self._ends - lengths, None if None in firsts else np.array(firsts)
        self._last_time = -np.inf

    def _of_column(self, feature: str, what: str, severity: Severity | None = None) -> None:
        if feature not in self._said:
            self._said.add(feature)
            name, advice = self._reading.shard.name, None if severity else _ADVICE
            fact = f"{name}: `{feature}` {what}."
            self._reading.add(
                finding(Code.SCHEMA_MISMATCH, fact, advice, file=name, feature=feature, severity=severity)
            )

    def _report(self, code: Code, feature: str, rows: Any, what: str, severity: Severity | None = None) -> None:
        """`what` is said of the first of the rows."""
        name, row = self._reading.shard.name, int(rows[0])
        fact, advice = f"{name} record {row}: `{feature}` {what}.", None if severity else _ADVICE
        found = finding(code, fact, advice, file=name, record=row, feature=feature, severity=severity)
        self._reading.add(replace(found, count=len(rows), places=numbered(name, rows)))

    def check(self, batch: Any, first: int) -> None:
        columns = {}
        for name, width in self._expected.widths.items():
            if name not in batch.schema.names:
                self._of_column(name, "is in meta/info.json, but not in the file")
            elif width is None:
                continue
            elif numbers := _numbers(column := batch.column(batch.schema.names.index(name))):
                self._check_values(name, width, *numbers, batch.num_rows, first)
            elif "string" in str(column.type):
                self._of_column(name, "is text, but numbers in meta/info.json")
        for name in (each for each in batch.schema.names if each not in (*self._expected.widths, *_INDICES)):
            what = "is not in meta/info.json, and newer loaders refuse that"
            self._of_column(name, what, Severity.WARNING)
        for name in _INDICES.intersection(batch.schema.names):
            numbers = _numbers(batch.column(batch.schema.names.index(name)))
            if numbers and len(numbers[0]) == batch.num_rows:
                columns[name] = numbers[0][: max(0, self._ends[-1] - first)]  # more rows break the file's promise
        if columns and len(next(iter(columns.values()))):
            self._check_order(columns, first)

    def _check_values(self, name: str, width: int, values: Any, rows: Any, count: int, first: int) -> None:
        lengths = np.bincount(rows, minlength=count)
        if len(wrong := np.flatnonzero(lengths != width)):
            self._report(Code.SCHEMA_MISMATCH, name, first + wrong, f"has {lengths[wrong[0]]} values, not {width}")
        if MUST_BE_FINITE.search(name) and len(wrong := np.flatnonzero(~np.isfinite(values))):
            self._report(Code.VALUE_OUT_OF_RANGE, name, first + np.unique(rows[wrong]), f"holds {values[wrong[0]]}")

    def _check_order(self, columns: Mapping[str, Any], first: int) -> None:
        rows = first + np.arange(len(next(iter(columns.values()))))
        owners = np.searchsorted(self._ends, rows, side="right")
        steps = rows - self._starts[owners]
        wanted = {"episode_index": self._numbers[owners], "frame_index": steps}
        if self._firsts is not None:
            wanted["index"] = self._firsts[owners] + steps
        for name in (each for each in wanted if each in columns):
            if len(wrong := np.flatnonzero(columns[name] != wanted[name])):
                what = f"is {columns[name][wrong[0]]}, but meta/ puts {wanted[name][wrong[0]]} there"
                self._report(Code.ANNOTATION_INVALID, name, first + wrong, what)
        if "task_index" in columns and self._expected.tasks is not None:
            if len(wrong := np.flatnonzero(~np.isin(columns["task_index"], list(self._expected.tasks)))):
                what = f"is {columns['task_index'][wrong[0]]}, and meta/ has no such task"
                self._report(Code.ANNOTATION_INVALID, "task_index", first + wrong, what)
        if "timestamp" in columns:
            self._check_times(columns["timestamp"].astype(np.float64), steps, first)

    def _check_times(self, times: Any, steps: Any, first: int) -> None:
        """Checks that frames are a period apart. Under half a period off only warns: a tolerant loader copes."""
        period, gaps = 1 / self._expected.fps, np.diff(times, prepend=self._last_time)
        self._last_time = times[-1]
        off = np.where(steps > 0, np.abs(gaps - period), 0) + 0 * times
        rounding = _TOLERANCE + 2 * np.spacing(np.abs(times).astype(np.float32))
        is_near = off < period / 2
        for severity, is_off in ((None, ~is_near), (Severity.WARNING, (off > rounding) & is_near)):
            if len(wrong := np.flatnonzero(is_off)):
                at = wrong[0]
                what = f"is {times[at]:g}, {gaps[at]:g} s after the frame before, where `fps` gives {period:g}"
                self._report(Code.ANNOTATION_INVALID, "timestamp", first + wrong, what, severity)
        if self._expected.has_video:  # the loader seeks to the timestamp
            if len(wrong := np.flatnonzero(is_near & (np.abs(times - steps * period) >= period / 2))):
                what = f"is {times[wrong[0]]:g}, but the frame's picture is at {steps[wrong[0]] * period:g} s"
                self._report(Code.ANNOTATION_INVALID, "timestamp", first + wrong, what)
