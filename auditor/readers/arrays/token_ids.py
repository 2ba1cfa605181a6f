"""Checks token ids for long runs of zeros, and against their vocabulary."""

from collections.abc import Callable
from typing import Any

import numpy as np

from auditor.core.damage import RESTORE
from auditor.core.finding import finding
from auditor.core.token_limit import Vocabulary
from auditor.core.vocabulary import Code
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import numbered

_MOST_ZEROS = 1 << 17  # more than any padding


def check(
    reading: Reading, file: str, ids: Any, vocabulary: Vocabulary | None, record_at: Callable[[Any], Any]
) -> None:
    """Checks a run of ids. `record_at` maps indices in `ids` to their records."""
    if len(ids) >= _MOST_ZEROS and not (ids[0] or ids[-1] or ids.any()):
        what = f"has {len(ids)} zeros in a row, as a copy that never finished has."
        reading.report(Code.FILE_CORRUPT, file, what, int(record_at(0)), advice=RESTORE)
    if not (vocabulary and len(ids)) or int(ids.max()) < vocabulary.size:
        return
    beyond = np.flatnonzero(ids >= vocabulary.size)
    records = np.unique(record_at(beyond))
    record, places = int(records[0]), numbered(file, records)
    fact = f"{file} record {record}: a token is {ids[beyond[0]]}, but {vocabulary.file} has only {vocabulary.size}."
    advice = "If the model has more tokens than that, declare their `max`."
    reading.add(
        finding(Code.VALUE_OUT_OF_RANGE, fact, advice, file=file, record=record, count=len(records), places=places)
    )
