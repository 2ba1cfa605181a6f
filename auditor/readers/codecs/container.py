"""One type of sound or video file."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from auditor.readers.codecs.description import Recording
from auditor.readers.codecs.framing.source import Source


class Length(Enum):
    """How reliable the duration is that FFmpeg takes from the header."""

    EXACT = auto()
    ROUGH = auto()
    GUESSED = auto()  # or the framing check has verified it already


class Container(NamedTuple):
    name: str
    demuxer: str  # FFmpeg is never left to choose, since it has some that follow playlists
    length: Length = Length.GUESSED
    check: Callable[[Source, int], Recording | None] = lambda source, start: None  # its framing
    has_picture: Callable[[Source], bool] = lambda source: False
    is_open_ended: Callable[[Source], bool] = lambda source: False  # may be shorter than stated, if piped
    lacks_end_mark: Callable[[Source], bool] = lambda source: False  # it may or may not be truncated
    cuts_frames: bool = False  # its sound is a run of bytes, which may start and end inside a frame
