"""Measures the sizes and durations that labels are checked against."""

from auditor.core.labels import Measure
from auditor.readers.codecs.description import Picture, Recording

_EXIF_MARKS = {"JPEG": b"Exif\0\0", "PNG": b"eXIf"}
_MOST_HEADER_BYTES = 1 << 18


def of_image(data: bytes, kind: str, picture: Picture) -> Measure | None:
    """An image's size. Pillow is used only if our outline is not enough, since it doubles the cost of a scan."""
    if picture.width and kind in _EXIF_MARKS and data.find(_EXIF_MARKS[kind], 0, _MOST_HEADER_BYTES) < 0:
        return Measure(picture.width, picture.height)
    from auditor.readers.codecs import pillow

    return pillow.measure(data, kind) or (Measure(picture.width, picture.height) if picture.width else None)


def with_values(measure: Measure, data: bytes, kind: str) -> Measure:
    from auditor.readers.codecs import pillow

    return measure._replace(values=pillow.mask_values(data, kind))


def of_recording(recording: Recording) -> Measure:
    """A recording's size and duration. A video's duration is that of its frames, even if its sound goes on."""
    seconds = recording.frames / recording.fps if recording.fps else recording.seconds
    return Measure(recording.width, recording.height, seconds=seconds, fps=recording.fps or 0)
