"""The count, sum and extremes of numbers."""

from typing import Any

import numpy as np

from auditor.core.limits import MAX_CLASSES
from auditor.core.observation import Summary


def summary_of_numbers(values: Any) -> Summary:
    if not len(values):
        return Summary()
    least, most = values.min(), values.max()
    if not (np.isfinite(least) and np.isfinite(most)):
        finite = summary_of_numbers(values[np.isfinite(values)])
        finite.not_finite = len(values) - finite.count
        return finite
    fits = values.dtype.kind == "f" or max(-int(least), int(most)) * len(values) < 1 << 63
    with np.errstate(over="ignore", invalid="ignore"):
        total = float(values.sum()) if fits else np.inf  # pairwise, so float32 is precise enough
        total = total if np.isfinite(total) else float(values.sum(dtype=np.float64))
    return Summary(len(values), total, least.item(), most.item())


def counted(values: Any) -> tuple[Any, Any]:
    """The distinct numbers in rising order, and how often each occurs."""
    if values.dtype.kind != "i" or not len(values) or int(values.max()) - (least := int(values.min())) > MAX_CLASSES:
        return np.unique(values, return_counts=True)
    counts = np.bincount(values.astype(np.int64, copy=False) - least)  # which needs no sorting
    distinct = np.flatnonzero(counts)
    return distinct + least, counts[distinct]
