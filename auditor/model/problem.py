"""What stays on record of a run that did not pass, until another run settles it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from auditor.model.run import Scope
from auditor.model.vocabulary import Code, Depth, Status


@dataclass(frozen=True)
class Problem:
    """What one run found wrong with one split, or with the whole dataset."""

    split: str | None
    depth: Depth
    status: Status
    codes: tuple[str, ...]
    run_id: int
    seen_at: datetime

    @property
    def is_of_listing(self) -> bool:
        """The path is absent or hangs, so any run that lists it shows that it is back."""
        return self.split is None and set(self.codes) <= {Code.PATH_UNAVAILABLE, Code.TIMEOUT}


class Account(NamedTuple):
    """Of the run that found a problem."""

    scope: Scope
    damaged: Sequence[str]
