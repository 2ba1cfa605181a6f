"""A finding on a partition that is present."""

from collections.abc import Sequence
from typing import NamedTuple

from auditor.core.finding import Finding


class PartitionFinding(NamedTuple):
    key: str  # identifies an accepted finding. Baselines store it, so its form must not change
    finding: Finding
    files: Sequence[str]  # the files that would have to be replaced
    period: int = 0
