"""A finding on a partition that is there."""

from collections.abc import Sequence
from typing import NamedTuple

from auditor.core.finding import Finding


class PartitionFinding(NamedTuple):
    key: str  # by which it is known once it has been accepted. Baselines store it, so its form must not change
    finding: Finding
    files: Sequence[str]  # that would have to be replaced
    period: int = 0
