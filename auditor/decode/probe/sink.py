"""Where a pass over a dataset puts what it finds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from .structure import Parts

# How records raise: each by itself; only "in a batch"; "once", with none to blame; or their indices are each a "batch".
How = Literal["alone", "in a batch", "once", "batch"]


class Enough(Exception):
    """The pass has taken all its steps."""


class LimitPassed(ValueError):
    """The dataset went on past the limit."""


class Sink:
    """This one only counts, and lets errors through."""

    goes_on = False  # past records that raise, where that can be done

    def __init__(self, limit: int | None, steps: int | None = None) -> None:
        self.limit, self.steps = limit, steps
        self.records = self.elements = 0

    def begin(self, *, batched: bool, cardinality: int | str, **facts: Any) -> None:
        """`cardinality` is how many elements the dataset says that it has, or "unknown" or "infinite"."""
        if cardinality == "infinite":
            raise ValueError("the dataset is infinite, so it passes any limit. Count it before `repeat()`")

    def take(self, parts: Parts, size: int, indices: Sequence[int] | None) -> None:
        """`indices` are those that were asked of a map-style dataset."""
        self.records += size
        if self.limit is not None and self.records > self.limit:
            raise LimitPassed(f"the dataset has more than the limit of {self.limit} records")

    def suspects(self) -> list[list[int]]:
        """The batches in which the checks found something that they cannot put down to a record."""
        return []

    def take_alone(self, parts: Parts, size: int, index: int) -> None:
        """A batch that is made of one record only, to be checked but not counted."""

    def step(self, elements: int = 1) -> None:
        self.elements += elements
        if self.elements == self.steps:
            raise Enough

    def raised(self, error: Exception, indices: Sequence[int] | None, how: How = "alone") -> None:
        """Without `indices`, the pass has ended at the error."""
        raise error
