"""Detects the type of a sound or video, and chooses the code that checks it."""

import re
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from auditor.readers.codecs.container import Container, Length
from auditor.readers.codecs.description import Recording, Undecoded
from auditor.readers.codecs.framing import asf, boxes, ebml, flac, frames, ogg, riff
from auditor.readers.codecs.framing.source import Source
from auditor.storage.tree import Progress

SOUND_EXTENSIONS = (
    "wav", "flac", "mp3", "ogg", "oga", "opus", "m4a", "aac", "mka", "sph", "aif", "aiff", "au", "caf", "wma", "amr",
)  # fmt: skip
VIDEO_EXTENSIONS = ("mp4", "m4v", "mov", "3gp", "mkv", "webm", "avi", "ogv", "mpg", "mpeg", "flv", "wmv")


def _always(source: Source) -> bool:
    return True


def _has_mark(mark: bytes) -> Callable[[Source], bool]:
    return lambda source: bool(re.search(mark, source.at(0, 8192), re.S))


_STILLS = rb"avi[fs]|hei[cxms]|hev[cx]|m[is]f1|crx |jp[2x] |jxl "  # images in MP4's boxes
_SIGNED = {
    rb"(?:RIF[FX]|RF64|BW64)....WAVE": Container("WAV", "wav", check=riff.check_wav, is_open_ended=_always),
    rb"fLaC[\0\x80]": Container("FLAC", "flac", Length.EXACT, flac.check),
    rb"OggS\0": Container(
        "Ogg", "ogg", check=ogg.check, has_picture=ogg.has_picture, lacks_end_mark=ogg.lacks_end_mark
    ),
    rb"\0...(?:ftyp(?!%b)|moov|wide|free|skip)|....mdat" % _STILLS: Container(
        "MP4", "mov", Length.ROUGH, boxes.check, boxes.has_picture
    ),
    rb"\x1aE\xdf\xa3": Container("Matroska", "matroska", Length.ROUGH, ebml.check, ebml.has_picture),
    rb"RIFF....AVI ": Container("AVI", "avi", check=riff.check_avi, has_picture=riff.avi_has_picture, cuts_frames=True),
    rb"NIST_1A\n": Container("NIST SPHERE", "nistsphere", Length.EXACT),
    rb"FORM....AIF[FC]": Container("AIFF", "aiff", Length.EXACT, is_open_ended=_has_mark(rb"\AFORM\x7f\0\0")),
    rb"\.snd\0": Container("AU", "au", Length.EXACT),
    rb"caff\0\x01": Container("CAF", "caf", Length.ROUGH, is_open_ended=_has_mark(rb"data\xff{8}")),
    rb"riff\x2e\x91\xcf\x11": Container("Wave64", "w64", Length.EXACT),
    rb"#!AMR(?:-WB)?\n": Container("AMR", "amr"),
    rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11": Container("ASF", "asf", Length.ROUGH, asf.check, asf.has_picture),
    rb"FLV\x01": Container("FLV", "flv", Length.ROUGH, has_picture=_always),
    rb"\0\0\x01\xba[\x21-\x7f]": Container("MPEG", "mpeg", has_picture=_always, cuts_frames=True),
    rb"\0\0\x01\xb0.\0\0\x01": Container("MPEG-4", "m4v", has_picture=_always),
    rb"G@[\0\x11](?:.{185}G..){2}": Container("MPEG-TS", "mpegts", has_picture=_always, cuts_frames=True),
}
_SIGNATURES, _CONTAINERS = re.compile(b"|".join(b"(%b)" % each for each in _SIGNED), re.S), tuple(_SIGNED.values())
_SIGNATURE_BYTES = 512
_BARE = {
    frames.mp3_length: Container("MP3", "mp3", check=partial(frames.check, frames.mp3_length), cuts_frames=True),
    frames.aac_length: Container("AAC", "aac", check=partial(frames.check, frames.aac_length), cuts_frames=True),
}
_UNREAD = Container("free-format MP3 or ADIF", "")
_UNREAD_SIGNATURE = re.compile(rb"ADIF|\xff[\xe2\xe3\xf2\xf3\xfa\xfb][\0-\x0b]")


class Found(NamedTuple):
    container: Container
    start: int  # behind the tags


def find(source: Source, *, expected: bool = False) -> Found | None:
    """Detects the container and its start. If a recording is `expected`, weaker signs are enough."""
    start = frames.past_tags(source, 0)
    head = source.at(start, _SIGNATURE_BYTES)
    if signed := _SIGNATURES.match(head):
        return Found(_CONTAINERS[int(signed.lastindex or 0) - 1], start)
    for length_of, container in _BARE.items():
        if frames.starts_frames(source, start, length_of):
            return Found(container, start)
    if not (expected or start):
        return None
    for length_of, container in _BARE.items():
        if (first := frames.first_frame(source, start, length_of)) is not None:
            return Found(container, first)
    return Found(_UNREAD, start) if _UNREAD_SIGNATURE.match(head) else None


def medium_of(data: bytes, *, expected: bool = False) -> Literal["audio", "video"] | None:
    """Whether a recording, or its first bytes, is "audio" or "video". Other data is unlikely to match."""
    source = Source.of(data)
    if found := find(source, expected=expected):
        return "video" if found.container.has_picture(source) else "audio"
    return "audio" if frames.past_tags(source, 0) else None


def outline(source: Source, found: Found) -> Recording | None:
    """Checks what can be checked without decoding, which for plain samples is all. Raises Damage."""
    return found.container.check(source, found.start)


def decode(source: Source, found: Found, progress: Progress, *, threads: int = 1) -> Recording:
    """Raises Damage or Undecoded. Only one thread of a process may ask for more threads."""
    if found.container is _UNREAD:
        raise Undecoded(f"{_UNREAD.name}, which FFmpeg does not read")
    from auditor.readers.codecs import ffmpeg

    return ffmpeg.decode(source, found.container, progress, threads)
