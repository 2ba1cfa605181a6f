"""PNG without pixels, against TensorFlow's libpng."""

import random
import struct
import zlib

import pytest

from auditor.readers.codecs.description import Picture
from tests.readers.codecs import faults
from tests.readers.codecs.verdicts import is_damaged, outcome, tensorflow_size
from tests.support.media import saved, scene

KINDS = [(0, 1), (0, 4), (0, 16), (2, 8), (2, 16), (3, 2), (3, 8), (4, 8), (6, 8), (6, 16)]  # colour type, depth
SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
PASSES = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))


def assembled(chunks):
    framed = (struct.pack(">I", len(body)) + name + body + zlib.crc32(name + body).to_bytes(4) for name, body in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def rows(rng, colour, depth, width, height, interlaced):
    lines = b""
    for x, y, across, down in PASSES if interlaced else ((0, 0, 1, 1),):
        if size := (len(range(x, width, across)) * SAMPLES[colour] * depth + 7) // 8:
            lines += b"".join(bytes([rng.randrange(5)]) + rng.randbytes(size) for _ in range(y, height, down))
    return lines


def chunks_of(rng, colour=2, depth=8, width=9, height=7, interlaced=False, change=bytes):
    compressed = zlib.compress(change(rows(rng, colour, depth, width, height, interlaced)))
    split = rng.randrange(len(compressed))
    return [
        (b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced)),
        (b"tEXt", b"Title\0noise"),
        *([(b"PLTE", rng.randbytes(3 << depth))] if colour == 3 else []),
        (b"IDAT", compressed[:split]),
        (b"IDAT", compressed[split:]),
        (b"IEND", b""),
    ]


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("colour", "depth"), KINDS)
def test_every_kind_is_sound_at_every_size(colour, depth, interlaced):
    rng = random.Random(1)
    for width, height in ((1, 1), (2, 5), (8, 8), (9, 3), (33, 17)):
        data = assembled(chunks_of(rng, colour, depth, width, height, interlaced))
        assert outcome(data)[:2] == tensorflow_size(data) == (height, width)


def rearranged(rng, chunks):
    at, other = rng.randrange(len(chunks)), rng.randrange(len(chunks))
    name, body = chunks[at]
    match rng.randrange(6):
        case 0:
            del chunks[at]
        case 1:
            chunks.insert(other, chunks[at])
        case 2:
            chunks.insert(other, chunks.pop(at))
        case 3:
            chunks[at] = name, body and faults.flipped(body, rng)
        case 4:
            chunks[at] = faults.flipped(name, rng), body
        case 5:
            chunks[at] = name, body[: rng.randrange(len(body) + 1)] + rng.randbytes(rng.randrange(3))
    return chunks


@pytest.mark.parametrize(("colour", "depth"), KINDS)
def test_whatever_passes_with_mended_checksums_decodes_in_tensorflow(colour, depth):
    rng, passed = random.Random(f"{colour} {depth}"), 0
    changes = (
        bytes,
        bytes,
        lambda lines: faults.flipped(lines, rng),
        lambda lines: lines[:-1],
        lambda lines: lines * 2,
    )
    for _ in range(400):
        chunks = chunks_of(rng, colour, depth, interlaced=rng.random() < 0.3, change=rng.choice(changes))
        data = assembled(rearranged(rng, chunks))
        if isinstance(seen := outcome(data), Picture):
            assert tensorflow_size(data) == seen[:2], chunks
            passed += 1
    assert 40 < passed < 300


def test_every_cut_and_every_flip_of_the_picture_is_found():
    rng, data = random.Random(2), saved(scene(size=(16, 16)), "PNG")
    assert all(is_damaged(data[:length]) for length in range(len(data)))
    assert all(is_damaged(faults.flipped(data[:-12], rng) + data[-12:]) for _ in range(500))


def test_a_large_picture_is_inflated_to_its_last_row():
    rng = random.Random(3)
    assert outcome(assembled(chunks_of(rng, width=900, height=900))) == Picture(900, 900)
    last_filter = 899 * (1 + 3 * 900)
    for change in (lambda lines: lines[:-1], lambda lines: lines[:last_filter] + b"\5" + lines[last_filter + 1 :]):
        assert is_damaged(assembled(chunks_of(rng, width=900, height=900, change=change)))


def test_a_later_frame_of_an_animation_is_checked_too():
    data = saved(scene(0), "PNG", save_all=True, append_images=[scene(1), scene(2)])
    assert outcome(data) == Picture(64, 96)
    assert is_damaged(faults.flipped(data[:-40], random.Random(4), len(data) - 900) + data[-40:])
