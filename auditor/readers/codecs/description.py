"""The possible results of examining an image, a sound or a video."""

from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec

from auditor.core.damage import Damage
from auditor.core.limits import MAX_PIXELS, MAX_PIXELS_OF_ALL_FRAMES
from auditor.core.vocabulary import Code

CMYK = 4  # as a picture's `inks`
VARIED, CONSTANT, NOT_FINITE = range(3)  # as the `content` of a picture or a sound
P = ParamSpec("P")


class Picture(NamedTuple):
    height: int = 0
    width: int = 0
    inks: int = 0  # the components of a JPEG
    content: int = VARIED


class Recording(NamedTuple):
    """The properties of a sound or a video. Those that it lacks are 0."""

    seconds: float = 0.0
    sample_rate: int = 0
    decoded_rate: int = 0  # Opus notes the rate that it was made from, and always decodes at 48,000
    channels: int = 0
    frames: int = 0
    height: int = 0
    width: int = 0
    fps: float = 0.0
    changes_rate: bool = False  # the sample rate changes midway
    changes_size: bool = False
    content: int = VARIED


class Undecoded(Exception):
    """Names a kind of media that may be valid, but for which there is no decoder here."""


Outcome = Picture | Recording | Damage | Undecoded


def outcome_of(describe: Callable[P, Picture | Recording], *args: P.args, **kwargs: P.kwargs) -> Outcome:
    """The description, or the Damage or Undecoded that was raised instead."""
    try:
        return describe(*args, **kwargs)
    except (Damage, Undecoded) as outcome:
        return outcome.with_traceback(None)


def content_of(values: Any) -> int:
    """`values` is an array with a row for each pixel or sample."""
    import numpy as np

    if values.dtype.kind == "f" and not np.isfinite(values).all():
        return NOT_FINITE
    is_constant = values.size and all((part == values[:1]).all() for part in (values[:: len(values) // 64 + 1], values))
    return CONSTANT if is_constant else VARIED


def undecodable(what: str) -> Damage:
    return Damage(Code.RECORD_UNDECODABLE, what, complete=True)


def cut_short(size: int, where: str) -> Damage:
    return Damage(Code.FILE_TRUNCATED, f"ends at byte {size}, {where}.", offset=size, complete=True)


def corrupt(what: str, offset: int) -> Damage:
    return Damage(Code.FILE_CORRUPT, f"{what} at byte {offset}.", offset=offset, complete=True)


def check_pixels(pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise too_many_pixels(pixels)


def too_many_pixels(pixels: int) -> Damage:
    what = f"has {pixels} pixels, more than the limit of {MAX_PIXELS}, so it was not decoded."
    return Damage(Code.LIMIT_EXCEEDED, what, "Declare it as `type: bytes`, or set `format: files`.")


def too_many_frames() -> Undecoded:
    return Undecoded(f"an image whose frames have more than {MAX_PIXELS_OF_ALL_FRAMES} pixels together")
