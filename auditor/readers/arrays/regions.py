"""Parts of an array."""

from collections.abc import Iterator, Sequence

Region = tuple[slice, ...]


def pieces(bounds: Sequence[tuple[int, int]], steps: Sequence[int]) -> Iterator[Region]:
    """Cuts the bounds at every multiple of each step. itertools.product would hold every position in memory."""
    if not bounds:
        yield ()
        return
    (low, high), step = bounds[0], steps[0]
    for at in range(low - low % step, high, step):
        for rest in pieces(bounds[1:], steps[1:]):
            yield slice(max(at, low), min(at + step, high)), *rest
