"""The public Python functions."""

import atexit
import os
from contextlib import nullcontext
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, Any

from auditor.app.config import settings
from auditor.app.config.targets import PathLike, Targets
from auditor.app.operations.oneshot import audit_once
from auditor.core import user_input
from auditor.core.errors import UsageError
from auditor.core.run import Gate, Run
from auditor.core.vocabulary import Depth
from auditor.run.engine.pool import Pool

if TYPE_CHECKING:
    from auditor.history.database.database import Database
    from auditor.run.splits import Split


@cache
def _pool(owner: int) -> Pool:
    """Shared by the calls of one process, so that TensorFlow starts once. Idle workers leave by themselves."""
    pool = Pool(settings.workers())
    atexit.register(lambda: pool.close() if os.getpid() == owner else None)
    return pool


def _depth(name: str) -> Depth:
    if name not in list(Depth):
        raise UsageError(f"`{name}` is not a depth. Choose from: {', '.join(Depth)}.")
    return Depth(name)


def _database(location: PathLike | None, *, read_only: bool = False) -> "Database":
    from auditor.history.database.database import Database

    return Database(settings.database(location), read_only=read_only)


def audit(
    target: PathLike,
    *,
    registry: PathLike | None = None,
    depth: str = "pipeline",
    db: PathLike | None = None,
    changed: bool = False,
) -> Run:
    """Audits a registered dataset or a path, and returns the run whatever its status.

    With `db`, the run is compared with the baseline and recorded, and `changed` makes it read only files that are
    new, changed or were last found bad. Raises ValueError for wrong arguments or a broken registry, and RuntimeError if
    the run cannot be recorded; that error's `run` attribute has the result.
    """
    spec, chosen = Targets(registry).resolve(target), _depth(depth)
    with nullcontext() if db is None else _database(db) as database:
        run, error = audit_once(spec, chosen, _pool(os.getpid()), settings.site(), database, changed=changed)
    if error:
        error.run = run
        raise error
    return run


def evaluate_size(dataset: Any, *, batched: bool = False, limit: int | None = None) -> int:
    """Counts the records of a tf.data.Dataset, a loader or any other iterable by going through it.

    With `batched`, the sizes of its elements are summed; a PyTorch DataLoader says by itself whether it has batches.
    Raises ValueError once the count passes `limit`, and at once for a dataset that says it is infinite.
    """
    from auditor.decode.probe.passes import count

    return count(dataset, batched=batched, limit=limit)


def open_split(
    target: PathLike, split: str, *, registry: PathLike | None = None, batch_size: int | None = None
) -> "Split":
    """One split as a tf.data pipeline of decoded batches, which raises at the first damage that it meets."""
    from auditor.run.splits import Split

    return Split(Targets(registry).resolve(target), split, batch_size)


def gate(
    target: PathLike,
    *more: PathLike,
    max_age: str | timedelta | float | None = None,
    depth: str = "scan",
    registry: PathLike | None = None,
    db: PathLike | None = None,
) -> Gate:
    """Says whether training may start, from stored results and a fresh listing. It starts no audit.

    Several targets get the worst answer of all. `max_age` is a duration such as "7d", a timedelta, or seconds.
    Without `db`, AUDITOR_DB or the default is read.
    """
    from auditor.app.operations.gate import Question
    from auditor.app.operations.path_gate import gate_each, worst_of

    age = user_input.seconds(max_age) if isinstance(max_age, str) else max_age
    seconds = age.total_seconds() if isinstance(age, timedelta) else age
    with _database(db, read_only=True) as database:
        question = Question(_depth(depth), seconds, database, settings.named_site(), _pool(os.getpid()))
        return worst_of(gate_each(Targets(registry), (target, *more), question))
