"""WAV and AVI: chunks that state their lengths."""

import re
import struct
from typing import Literal

from auditor.readers.codecs.description import CONSTANT, NOT_FINITE, VARIED, Recording, corrupt, cut_short, undecodable
from auditor.readers.codecs.framing.source import Source

_NAME = re.compile(rb"[ -~]{4}")
# What programs that write to a pipe put for a length: FFmpeg, arecord, SoX and eSpeak, GStreamer, and others.
_UNKNOWN_LENGTHS = (0xFFFFFFFF, 0x80000000, 0x7FFFF000, 0x7FFF0000, 0x7FFFFFFF, 0)
_EXTENSIBLE = 0xFFFE
_INTEGERS, _FLOATS = 1, 3
_PLAIN_DEPTHS = {_INTEGERS: (8, 16, 24, 32), _FLOATS: (32, 64)}
_FIRST_LOOK, _LONGEST_LOOK = 256, 1 << 20


def _is_unknown(length: int, block: int = 1) -> bool:
    """Whether a length is a placeholder for "unknown". SoX rounds its placeholder down to whole samples."""
    return any(length in (each, each - each % block) for each in _UNKNOWN_LENGTHS)


def check_wav(source: Source, start: int) -> Recording | None:
    """Checks the chunks. Returns a description if the samples are plain PCM, which needs no decoding."""
    head = source.at(start, 36)
    order: Literal["little", "big"] = "big" if head.startswith(b"RIFX") else "little"
    at, description = start + 12, b""
    while not (chunk := source.at(at, 8)).startswith(b"data") or len(chunk) < 8:
        length = int.from_bytes(chunk[4:], order)
        if len(chunk) < 8 or (_NAME.match(chunk) and at + 8 + length > source.size):
            raise cut_short(source.size, "before its sound begins")
        if not _NAME.match(chunk):
            raise corrupt("has no WAV chunk", at)
        if chunk.startswith(b"fmt "):
            description = source.at(at + 8, min(length, 26))
        at += 8 + length + length % 2
    if len(description) < 14:
        raise corrupt("does not say how its sound is stored, before that begins", at)
    layout = f"{'>' if order == 'big' else '<'}HHI4xHH8xH"
    coding, channels, rate, block, bits, true_coding = struct.unpack(layout, description.ljust(26, b"\0"))
    stated, present = int.from_bytes(chunk[4:], order), source.size - at - 8
    if head[12:16] == b"ds64":
        stated = int.from_bytes(head[28:36], order)
    is_whole = start + 8 + int.from_bytes(head[4:8], order) == source.size  # some put the file's length for both
    if _is_unknown(stated, block or 1) and (stated or not is_whole):
        stated = present
    if stated > present and not (is_whole and stated <= source.size):
        raise cut_short(source.size, f"{stated - present} bytes before the end of its sound")
    if not min(stated, present):
        raise undecodable("has a header, but no sound.")
    coding, samples = true_coding if coding == _EXTENSIBLE else coding, min(stated, present) // (block or 1)
    if not (bits in _PLAIN_DEPTHS.get(coding, ()) and rate and block and block == channels * bits // 8):
        return None
    span = at + 8, at + 8 + samples * block
    has_nan = coding == _FLOATS and _has_nan(source, *span, f"{layout[0]}f{bits // 8}")
    content = NOT_FINITE if has_nan else CONSTANT if _is_constant(source, *span, block) else VARIED
    return Recording(samples / rate, rate, rate, channels, content=content)


def _has_nan(source: Source, start: int, end: int, dtype: str) -> bool:
    import numpy as np

    return not all(np.isfinite(np.frombuffer(each, dtype)).all() for each in source.pieces(start, end))


def _is_constant(source: Source, start: int, end: int, block: int) -> bool:
    """Each piece must equal the one that starts a sample earlier. The first is short, as most sounds differ in it."""
    size = _FIRST_LOOK
    while start + block < end:
        piece = source.at(start, min(size + block, end - start))
        if piece[block:] != piece[:-block]:
            return False
        start, size = start + size, min(8 * size, _LONGEST_LOOK)
    return True


def check_avi(source: Source, start: int) -> None:
    """Walks every chunk, inside lists too, so that each frame is visited. FFmpeg skips a hole silently."""
    at = end = start
    while at < end or source.at(at, 4) == b"RIFF":  # a long film has several
        chunk = source.at(at, 8)
        name, length = chunk[:4], int.from_bytes(chunk[4:], "little")
        if len(chunk) < 8:
            raise cut_short(source.size, "inside a chunk")
        if not _NAME.match(name):
            raise corrupt("has no AVI chunk", at)
        is_list = name in (b"RIFF", b"LIST")
        stop = source.size if is_list and _is_unknown(length) else at + 8 + length
        if stop > source.size:
            raise cut_short(source.size, f"{stop - source.size} bytes before the end of a chunk")
        if name == b"RIFF":
            end = stop
        at = at + 12 if is_list else stop + length % 2


def avi_has_picture(source: Source) -> bool:
    return b"vids" in source.at(0, 1 << 16)
