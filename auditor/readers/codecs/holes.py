"""Finds zeroed disk blocks inside video packets. Zeros are valid codes, so decoders often report nothing."""

from collections.abc import Iterator

_HOLE = bytes(512)
_SLICES = {"h264": lambda head: 1 <= head & 31 <= 5, "hevc": lambda head: head >> 1 & 63 < 32}
_ARITHMETIC = ("vp8", "vp9", "libdav1d")  # even a flat picture gives only a few zeros in a row
CODECS = frozenset({*_SLICES, *_ARITHMETIC})


def _units(packet: bytes, has_lengths: bool) -> Iterator[bytes]:
    if not has_lengths:
        yield from packet.split(b"\0\0\1")
        return
    at = 0
    while at < len(packet):
        start, at = at + 4, at + 4 + int.from_bytes(packet[at : at + 4])
        yield packet[start:at]


def has_hole(packet: bytes, codec: str, setup: bytes | None) -> bool:
    """Whether a packet has a run of zeros besides end padding. H.264 and H.265 forbid even three within a slice."""
    if _HOLE not in packet:
        return False
    if codec in _ARITHMETIC:
        return _HOLE in packet.rstrip(b"\0")
    units = _units(packet, has_lengths=bool(setup and setup[0] == 1))
    return any(_HOLE in unit.rstrip(b"\0") and _SLICES[codec](unit[0]) for unit in units)
