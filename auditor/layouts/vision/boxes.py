"""Boxes in pixels. Trainers clip one that reaches over the edge, so only one that cannot belong is an error."""

from math import inf, isfinite

from auditor.layouts.label_report import LabelDamage

_ROUNDING = 0.05
_PIXELS_OF_GRACE = 2
_MOST_OVERSIZE = 1.1


EMPTY = LabelDamage("the box is empty")
OVER_THE_EDGE = LabelDamage("the box reaches over the image's edge")
REPEATED = LabelDamage("the same label is there twice")


def flaw_of(x: float, y: float, width: float, height: float, sides: tuple[float, float] | None) -> LabelDamage | None:
    across, down = sides or (inf, inf)
    if 0 <= x < x + width < across + _ROUNDING and 0 <= y < y + height < down + _ROUNDING:
        return None
    box = f"the box of {width:g}x{height:g} at ({x:g}, {y:g})"
    if not isfinite(x + y + width + height):
        return LabelDamage(f"{box} has a value that is no number", True)
    if width < 0 or height < 0:
        return LabelDamage(f"{box} has a negative size", True)
    if sides and not (_may_belong(x, width, across) and _may_belong(y, height, down)):
        return LabelDamage(f"{box} does not fit an image of {across:g}x{down:g}", True)
    if not (width and height):
        return EMPTY
    return OVER_THE_EDGE if max(-x, -y, x + width - across, y + height - down) >= _ROUNDING else None


def _may_belong(start: float, length: float, side: float) -> bool:
    grace = _PIXELS_OF_GRACE + side / 100
    return -grace <= start + length / 2 <= side + grace and length <= side * _MOST_OVERSIZE + _PIXELS_OF_GRACE
