"""Parts of an array."""

from collections.abc import Iterator, Sequence

Region = tuple[slice, ...]


def pieces(bounds: Sequence[tuple[int, int]], steps: Sequence[int]) -> Iterator[Region]:
    """Cuts at every multiple of each step. Not itertools.product, which would hold every position along each axis."""
    if not bounds:
        yield ()
        return
    (low, high), step = bounds[0], steps[0]
    for at in range(low - low % step, high, step):
        for rest in pieces(bounds[1:], steps[1:]):
            yield slice(max(at, low), min(at + step, high)), *rest
