"""Depth maps. One may be smaller or larger than its image, but must have the same proportions."""

import io
from collections.abc import Mapping
from contextlib import suppress
from math import log, prod

from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.labels import Measure
from auditor.core.vocabulary import Code
from auditor.layouts.label_report import MEND, LabelReport
from auditor.readers.codecs import images, png
from auditor.readers.codecs.description import Undecoded, cut_short
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.reading import Reading
from auditor.storage.stream import read_head

_MOST_STRETCH = 0.02  # Ultralytics' limit for the logarithm of one aspect ratio over the other
_GREY_16 = bytes((16, 0))  # a PNG header's bit depth and colour type
_HEADER_BYTES = (1 << 16, 1 << 26)  # the first is nearly always enough


def read(report: LabelReport, image_of: Mapping[str, str]) -> None:
    reading = report.reading
    for entry in reading.shard.files:
        if not entry.size:  # an empty label file is a background, so no other check reports this
            reading.damaged(entry.name, Damage(Code.FILE_EMPTY, "is empty.", complete=True))
        if not (data := report.whole(entry)):
            continue
        try:
            height, width = _shape_of_npy(data) if entry.name.endswith(".npy") else _shape_of_png(reading, data)
            _check_proportions(width, height, image_of[entry.name], _measure(reading, image_of[entry.name]))
        except Damage as damage:
            reading.damaged(entry.name, damage)
        except Undecoded:
            reading.unparsed.append(entry.name)


def _invalid(what: str) -> Damage:
    return Damage(Code.ANNOTATION_INVALID, what, MEND, complete=True)


def _shape_of_png(reading: Reading, data: bytes) -> tuple[int, ...]:
    if images.image_type(data) != "PNG":
        raise reading.not_a("a PNG image", data[:HEAD_BYTES], offset=0, complete=True)
    picture = png.describe(data)
    if data[24:26] != _GREY_16:
        raise _invalid("is not a 16-bit greyscale PNG, as a depth map must be.")
    return picture.height, picture.width


def _shape_of_npy(data: bytes) -> tuple[int, ...]:
    from auditor.readers.arrays.npy_header import header_of

    shape, _, dtype = header_of(file := io.BytesIO(data))
    if len(shape) != 2 or 0 in shape or dtype.kind != "f":
        raise _invalid(f"holds {dtype.name} of the shape {list(shape)}, but a depth map is a 2D array of floats.")
    if len(data) < file.tell() + prod(shape) * dtype.itemsize:
        raise cut_short(len(data), "before the end of the array")
    return shape


def _measure(reading: Reading, name: str) -> Measure | None:
    """An image's size, from its header. None if that is damaged, which the image's own reader reports."""
    from auditor.readers.codecs import pillow

    with suppress(Unreadable):
        reading.consulted.append(image := reading.tree.stat(name))
        for size in _HEADER_BYTES if image.kind == "file" else ():
            head = read_head(reading.tree, image, size)
            if (kind := images.image_type(head)) and (measure := pillow.measure(head, kind)):
                return measure
    return None


def _check_proportions(width: int, height: int, name: str, image: Measure | None) -> None:
    if image and image.width and image.height:
        across, down = (image.height, image.width) if image.turned else (image.width, image.height)
        if abs(log(width * down / (height * across))) > _MOST_STRETCH:
            raise _invalid(f"is {width}x{height}, but {name} is {across}x{down}, which has other proportions.")
