"""The numbers that writers put where they have no value."""

import re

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
