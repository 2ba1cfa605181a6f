"""Whether an annotation's box, outline and keypoints are well formed."""

from math import isfinite
from typing import Any

from auditor.layouts.label_report import LabelDamage
from auditor.layouts.vision.boxes import flaw_of

Sides = tuple[int, int] | None
_NO_AREA = LabelDamage("a polygon has fewer than three points")
_BAD_OUTLINE = LabelDamage("its `segmentation` is neither lists of numbers nor a run-length mask", True)


def _are_numbers(values: Any) -> bool:
    try:
        return type(values) is list and isfinite(sum(values, 0.0))
    except (TypeError, OverflowError):
        return False


def of_box(box: Any, sides: Sides) -> LabelDamage | None:
    if not _are_numbers(box) or len(box) != 4:
        return LabelDamage("its `bbox` is not four numbers", True)
    return flaw_of(box[0], box[1], box[2], box[3], sides)


def of_outline(outline: Any, sides: Sides) -> LabelDamage | None:
    if isinstance(outline, dict):
        return _of_runs(outline.get("counts"), outline.get("size"), sides)
    if not isinstance(outline, list):
        return _BAD_OUTLINE
    damage = None
    for polygon in outline:
        if not _are_numbers(polygon):
            return _BAD_OUTLINE
        if len(polygon) % 2:
            return LabelDamage(f"a polygon has {len(polygon)} numbers, which are no pairs", True)
        if len(polygon) < 6:
            damage = _NO_AREA
        elif sides and _lies_outside(polygon, *sides):
            return LabelDamage("a polygon lies wholly outside its image", len(outline) == 1)
    return damage


def _lies_outside(polygon: list[float], width: int, height: int) -> bool:
    if not (width and height) or (polygon[0] <= width and polygon[1] <= height):  # spares nearly all the search
        return False
    return min(polygon[::2]) > width + 1 or min(polygon[1::2]) > height + 1


def _of_runs(counts: Any, size: Any, sides: Sides) -> LabelDamage | None:
    if not (_are_numbers(size) and len(size) == 2 and (isinstance(counts, str) or _are_numbers(counts))):
        return _BAD_OUTLINE
    height, width = size
    if sides and sides != (width, height):
        return LabelDamage(f"its run-length mask is {width}x{height}, but the image is {sides[0]}x{sides[1]}", True)
    if isinstance(counts, list) and sum(counts) != height * width:
        return LabelDamage(f"its run-length mask covers {sum(counts)} pixels of {height * width}", True)
    return None


def of_keypoints(keypoints: Any) -> LabelDamage | None:
    if not _are_numbers(keypoints) or len(keypoints) % 3:
        return LabelDamage("its `keypoints` are not triples of numbers", True)
    return None
