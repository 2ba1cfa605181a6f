"""Label files. An error is what makes Ultralytics drop the image, which it does with only a line in its log."""

import codecs
from collections import Counter
from collections.abc import Sequence
from math import isfinite

from auditor.core.limits import MAX_CLASSES
from auditor.core.text import plural, quoted
from auditor.layouts.label_report import LabelDamage, LabelReport
from auditor.layouts.vision.boxes import EMPTY, OVER_THE_EDGE, REPEATED
from auditor.layouts.vision.labelled_images import decoded, numbered_lines
from auditor.layouts.vision.yolo import depth
from auditor.layouts.vision.yolo.config import Config
from auditor.readers.reading import Reading

_LEAST, _MOST = -0.01, 1.01
_ROUNDING = 1e-4
_BOX = 4  # numbers
_UTF16 = LabelDamage("it is in UTF-16, so Ultralytics drops the image")
_ONLY_BOXES = LabelDamage("it has boxes where most files have polygons, so Ultralytics cannot train to segment")


def read(reading: Reading) -> None:
    report, (config, images) = LabelReport(reading), reading.shard.context
    if not config:
        depth.read(report, images)
        return
    report.labels.counts["boxes"], report.labels.labelled = Counter(dict.fromkeys(config.classes or (), 0)), 0
    for entry in reading.shard.files:
        if lines := numbered_lines(decoded(data := report.whole(entry) or b"")):
            if config.is_yaml and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                report.add(entry.name, f"for {images[entry.name]}", _UTF16)
            _check(report, config, entry.name, images[entry.name], lines)
            report.labels.labelled += 1


def _check(report: LabelReport, config: Config, name: str, image: str, lines: Sequence[tuple[int, str]]) -> None:
    rows, errors, counts = set[tuple[float, ...]](), list[tuple[int, str]](), report.labels.counts["boxes"]
    first_is_box = None
    for number, line in lines:
        try:
            row = tuple(map(float, line.split()))
        except ValueError:
            errors.append((number, f"{quoted(line, 60)} is not numbers with spaces between them"))
            continue
        damage = _of_class(row, config) or _of_shape(row[1:], config) or (REPEATED if row in rows else None)
        if damage and damage.is_error:
            errors.append((number, damage.what))
            continue
        if damage:
            report.add(name, f"line {number}, for {image}", damage)
        is_box = len(row) == 1 + _BOX
        if first_is_box is None:
            first_is_box = is_box
        elif first_is_box != is_box:
            errors.append((number, "the file mixes boxes and polygons, so trainers drop or misread it"))
        rows.add(row)
        counts[config.classes[int(row[0])] if config.classes else str(int(row[0]))] += 1
    if first_is_box and config.has_polygons and not errors:
        report.add(name, f"for {image}", _ONLY_BOXES)
    if errors:
        report.invalid(name, f"line {errors[0][0]}, for {image}", errors[0][1], len(errors))


def _of_class(row: Sequence[float], config: Config) -> LabelDamage | None:
    if not isfinite(sum(row)):
        return LabelDamage("a value is NaN or infinite", True)
    if row[0] < 0 or row[0] % 1:
        return LabelDamage(f"the class {row[0]:g} is no whole number from 0", True)
    if config.classes and row[0] >= len(config.classes):
        return LabelDamage(
            f"the class is {row[0]:g}, but {config.file} has {plural(len(config.classes), 'class')}", True
        )
    return (
        LabelDamage(f"the class {row[0]:g} is past the limit of {MAX_CLASSES}", True) if row[0] > MAX_CLASSES else None
    )


def _of_shape(values: Sequence[float], config: Config) -> LabelDamage | None:
    if config.keypoints:
        count, numbers = config.keypoints
        if len(values) != _BOX + count * numbers:
            wanted = 1 + _BOX + count * numbers
            return LabelDamage(
                f"it has {len(values) + 1} numbers, but `kpt_shape` in {config.file} needs {wanted}", True
            )
        return _of_pose(values, numbers)
    if len(values) == _BOX:
        return _of_box(values)
    extra = values[_BOX:]
    if not config.is_yaml and extra and len(extra) % 3 == 0 and set(extra[2::3]) <= {0, 1, 2}:
        return _of_pose(values, 3)
    if len(values) < 6 or len(values) % 2:
        return LabelDamage(f"it has {len(values) + 1} numbers, where a box has 5, and a polygon 7, 9 and so on", True)
    return _of_polygon(values[::2], values[1::2])


def _of_polygon(xs: Sequence[float], ys: Sequence[float]) -> LabelDamage | None:
    """Checks a polygon. Trainers require only its bounding box to fit the image, not each point."""
    left, right, top, bottom = min(xs), max(xs), min(ys), max(ys)
    if not (damage := _of_points((left, right, top, bottom))):
        return None
    of_box = _of_points(((left + right) / 2, (top + bottom) / 2, right - left, bottom - top))
    return (
        damage
        if damage.is_error and of_box and of_box.is_error
        else LabelDamage("the polygon reaches over the image's edge")
    )


def _of_points(values: Sequence[float]) -> LabelDamage | None:
    least, most = min(values, default=0), max(values, default=0)
    if least < _LEAST or most > _MOST:
        return LabelDamage(f"the coordinate {most if most > _MOST else least:g} is not between 0 and 1", True)
    return (
        LabelDamage("a point lies just over the image's edge") if least < -_ROUNDING or most > 1 + _ROUNDING else None
    )


def _of_box(values: Sequence[float]) -> LabelDamage | None:
    x, y, width, height = values
    if (damage := _of_points(values)) and damage.is_error:
        return damage
    if width < 0 or height < 0:
        return LabelDamage("the box has a negative size", True)
    if not (width and height):
        return EMPTY
    return OVER_THE_EDGE if max(abs(x - 0.5) + width / 2, abs(y - 0.5) + height / 2) > 0.5 + _ROUNDING else None


def _of_pose(values: Sequence[float], numbers: int) -> LabelDamage | None:
    points = values[_BOX:]
    damages = [_of_box(values[:_BOX]), _of_points([*points[::numbers], *points[1::numbers]])]
    return max(filter(None, damages), key=lambda damage: damage.is_error, default=None)
