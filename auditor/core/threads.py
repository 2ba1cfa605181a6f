"""Threads inside one worker, for libraries that release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from auditor.core.machine import cores

A = TypeVar("A")
B = TypeVar("B")
MOST_THREADS = 16
LEAST_BYTES_FOR_A_THREAD = 256 << 10


@cache
def _pool_of(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(cores(), MOST_THREADS))


def thread_pool() -> ThreadPoolExecutor:
    """One pool for each process, since a fork inherits no threads."""
    return _pool_of(os.getpid())


def in_order(work: Callable[[A], B], items: Iterable[A], threads: int) -> Iterator[B]:
    """Like `map`, with a few items in work at once. Only the caller's thread takes items."""
    if threads < 2:
        yield from map(work, items)
        return
    pending = deque[Future[B]]()
    for item in items:
        pending.append(thread_pool().submit(work, item))
        if len(pending) > threads:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
