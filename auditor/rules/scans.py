"""Rules for what was measured of medical scans: the slices of a series, and masks on their volumes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from posixpath import dirname

from auditor.core.finding import Finding, finding
from auditor.core.labels import Measure, StatedSize
from auditor.core.text import plural
from auditor.core.vocabulary import Code

_GAP = 1.5  # times the steps on both sides
_MOST_SHIFT = 0.25  # of a voxel, at any corner of the volume


def of_series(measures: Mapping[str, Measure]) -> Iterator[Finding]:
    stacks = defaultdict[tuple[str, str], dict[str, Measure]](dict)
    for name, measure in measures.items():
        if measure.series:
            stacks[dirname(name), measure.series][name] = measure
    for slices in stacks.values():
        bare = [name for name, each in slices.items() if not each.width]
        for name in bare if 2 * len(bare) < len(slices) else ():
            fact = f"{name} ends before its pixels, which the other slices of its series have."
            yield finding(Code.FILE_TRUNCATED, fact, "Restore it from a good copy.", file=name)
        if gaps := list(_gaps(slices)):
            more = f" It has {plural(len(gaps) - 1, 'more gap')}." if gaps[1:] else ""
            name, fact = gaps[0]
            yield finding(
                Code.ODDITY, fact + more, "Restore the slices, if there were more.", file=name, count=len(gaps)
            )


def _gaps(slices: Mapping[str, Measure]) -> Iterator[tuple[str, str]]:
    """A step that is longer than both beside it, so a series may change its spacing. Or a place with too few slices."""
    places = defaultdict[float, list[str]](list)
    for name, each in sorted(slices.items()):
        places[round(each.position, 1)].append(name)
    stack = sorted(places.values(), key=lambda names: slices[names[0]].position)
    steps = [slices[high[0]].position - slices[low[0]].position for low, high in pairwise(stack)]
    for at, step in enumerate(steps if len(steps) > 2 else ()):
        if step > _GAP * (usual := max(*steps[max(0, at - 1) : at], *steps[at + 1 : at + 2], 0)):
            before, after, lost = stack[at][0], stack[at + 1][0], plural(round(step / usual) - 1, "slice")
            yield after, f"The series has a gap of {lost} between {before} and {after}."
    usual, count = Counter(map(len, stack)).most_common(1)[0]
    for names in stack if 2 * count > len(stack) else ():
        if len(names) < usual:
            yield (
                names[0],
                f"The series has {usual} slices at most places, but {len(names)} at that of {names[0]}.",
            )


def misfit(stated: StatedSize, measures: Mapping[str, Measure]) -> str | None:
    """Says how one volume does not lie on another."""
    own, other = measures[stated.file], measures[stated.media]
    if _shape(own) != _shape(other):
        shapes = ["x".join(map(str, _shape(each))) for each in (own, other)]
        return f"{stated.file} is {shapes[0]}, but {stated.media} is {shapes[1]}."
    if not (own.placement and other.placement):
        return None
    corners = product(*((0, side - 1) for side in _shape(own)))
    shift = max(math.dist(_place(own.placement, each), _place(other.placement, each)) for each in corners)
    voxel = min(math.hypot(*other.placement[axis::4]) for axis in range(3))
    if shift <= _MOST_SHIFT * voxel:
        return None
    return f"{stated.file} is up to {shift:.3g} mm away from {stated.media}: its origin, spacing or direction differs."


def _shape(volume: Measure) -> tuple[int, int, int]:
    return volume.width, volume.height, volume.depth


def _place(matrix: Sequence[float], voxel: Sequence[int]) -> list[float]:
    return [sum(a * b for a, b in zip(matrix[row : row + 4], (*voxel, 1), strict=True)) for row in (0, 4, 8)]
