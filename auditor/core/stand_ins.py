"""The numbers that writers put where they have no value."""

import re
from collections.abc import Sequence

_FAR_ABOVE = 5  # times the range of the other values, since 999 may be a price
_NINES = re.compile(r"-99(\.9+)?|-?9{3,}(\.9+)?|-(7{4,}|8{4,})")
_HUGE = re.compile(
    r"-?(1e\+(09|[1-9]\d+)|9\.96921e\+36|3\.40282e\+38|1\.79769e\+308|9\.22337e\+18)"
)  # netCDF's; types' limits
_LIMITS = frozenset({-(1 << 15), 1 - (1 << 15), (1 << 15) - 1, (1 << 16) - 1, -(1 << 31), (1 << 31) - 1, (1 << 32) - 1})


def stand_in(value: float) -> str | None:
    """The value as a message shows it, if it is all nines, a huge power of ten, or the limit of a type."""
    if abs(value) < 99:
        return None
    if value in _LIMITS:
        return str(int(value))
    if _HUGE.fullmatch(rough := f"{value:.6g}"):  # a float32 keeps only so many digits
        return rough
    return next(filter(_NINES.fullmatch, (rough, f"{value:.15g}")), None)


def is_far(value: float, usual: Sequence[float]) -> bool:
    """`usual` has the least and the greatest of the other values, if there are any."""
    if not usual:
        return False
    least, most = usual[0], usual[-1]
    if value > 0:
        return value - most > _FAR_ABOVE * (most - least)
    return least >= 0 or least - value > most - least
