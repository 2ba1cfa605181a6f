"""Describes the exceptions that a plug-in raises by mistake. They say nothing about the data."""

import os
import traceback
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from auditor.core.text import quoted, without_credentials

T = TypeVar("T")
PLUGIN_FAILURES = (Exception, SystemExit)


def described_failure(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = place.filename.startswith((os.path.dirname(__file__), "<"))
    where = "" if is_ours else f" ({os.path.basename(place.filename)}:{place.lineno})"
    return f"{type(error).__name__}: {quoted(without_credentials(str(error)), 200)}{where}"


def report_to(source: str) -> str:
    return f"That is a fault in {source}, and says nothing of the data. Upgrade it, or tell its authors."


def yielded_by(method: str, items: Iterable[T]) -> Iterator[T]:
    """Iterates, and rejects a return value: Damage that is returned instead of raised would let bad data pass."""
    source: Any = items
    if (returned := (yield from source)) is not None:
        raise TypeError(f"`{method}` returned a {type(returned).__name__}, which it must raise or yield")
