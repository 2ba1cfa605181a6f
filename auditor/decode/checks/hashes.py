"""Hashes of 128 bits, for many values at once. Each is a row of two numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest

Hashes = np.ndarray[Any, Any]

_MULTIPLIERS = np.array([[0xBF58476D1CE4E5B9, 0xFF51AFD7ED558CCD], [0x94D049BB133111EB, 0xC4CEB9FE1A85EC53]], np.uint64)


def of_digests(digests: Iterable[bytes]) -> Hashes:
    return np.frombuffer(b"".join(digests), "<u8").reshape(-1, 2)


def of_bytes(values: Iterable[bytes]) -> Hashes:
    return of_digests(map(xxh3_128_digest, values))


def mixed(hashes: Hashes, key: Hashes) -> Hashes:
    """Rehashes with a key, so that the results can be summed. Uses the finalizers of SplitMix64 and MurmurHash3."""
    halves = []
    for half in (0, 1):
        state: Any = hashes[:, half] ^ key[:, half]
        for multiplier in _MULTIPLIERS[:, half]:
            state ^= state >> 31
            state *= multiplier
        halves.append(state ^ state >> 31)
    return np.stack(halves, axis=1)


def of_words(words: Any, kind: bytes) -> Hashes:
    """Hashes 64-bit values."""
    return mixed(np.broadcast_to(words.view(np.uint64)[:, None], (len(words), 2)), of_bytes([kind]))


def changes(values: Any) -> Any:
    """Which values differ from the one before."""
    return np.concatenate([np.ones(len(values[:1]), bool), values[1:] != values[:-1]])
