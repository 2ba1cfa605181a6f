"""The checksums that publishers use."""

import hashlib
from typing import Any

from blake3 import blake3

from auditor.core.snapshot import DIGEST

GIT_BLOB, DVC_TEXT = "git-sha1", "md5-dos2unix"
_DVC_PIECE, _DVC_SAMPLE = 1 << 20, 512
_OF_TEXT = bytes(range(32, 127)) + b"\n\r\t\f\b"
_XXHASH = ("xxh32", "xxh64", "xxh128", "xxh3_64", "xxh3_128")
# By the number of hex digits, the most usual first.
_BY_LENGTH = {
    32: ("md5", "blake2b_128"),
    40: ("sha1", "blake2b_160", "ripemd160"),
    56: ("sha224", "sha3_224", "sha512_224", "blake2b_224"),
    64: ("sha256", DIGEST, "sha3_256", "blake2b_256", "blake2s", "sha512_256", "sm3"),
    96: ("sha384", "sha3_384", "blake2b_384"),
    128: ("sha512", "blake2b", "sha3_512"),
}


class _DvcText:
    """The MD5 of DVC before version 3, which took CRLF for LF within each MiB of a file that starts like text."""

    def __init__(self) -> None:
        self._digest, self._rest = hashlib.md5(usedforsecurity=False), bytearray()
        self._is_text: bool | None = None

    def update(self, data: bytes) -> None:
        self._rest += data
        while len(self._rest) >= _DVC_PIECE:
            self._take_a_piece()

    def _take_a_piece(self) -> None:
        piece, sample = self._rest[:_DVC_PIECE], self._rest[:_DVC_SAMPLE]
        if self._is_text is None:
            self._is_text = 0 not in sample and len(sample.translate(None, _OF_TEXT)) <= 0.3 * len(sample)
        self._digest.update(piece.replace(b"\r\n", b"\n") if self._is_text else piece)
        del self._rest[:_DVC_PIECE]

    def hexdigest(self) -> str:
        self._take_a_piece()
        return self._digest.hexdigest()


def algorithms_of_length(digits: int) -> tuple[str, ...]:
    """The algorithms with this many hex digits that this machine can compute."""
    known = (*hashlib.algorithms_available, DIGEST)
    return tuple(name for name in _BY_LENGTH.get(digits, ()) if name in known or name.startswith("blake2b_"))


def can_compute(algorithm: str) -> bool:
    return algorithm in _XXHASH or (algorithm in hashlib.algorithms_available and not algorithm.startswith("shake"))


def new_digest(algorithm: str, size: int) -> Any:
    """Returns a new hash object. `size` is the file's size, which a Git blob hash includes."""
    if algorithm == GIT_BLOB:
        return hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
    if algorithm == DVC_TEXT:
        return _DvcText()
    if algorithm in _XXHASH:
        import xxhash

        return getattr(xxhash, algorithm)()
    if algorithm == DIGEST:
        return blake3()
    if algorithm.startswith("blake2b_"):
        return hashlib.blake2b(digest_size=int(algorithm.removeprefix("blake2b_")) // 8)
    return hashlib.new(algorithm, usedforsecurity=False)
