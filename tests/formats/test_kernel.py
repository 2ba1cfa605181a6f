"""The C scanner against the Python one. `.ci/run` also runs this file under AddressSanitizer."""

import random

import pytest

from auditor.formats import frames
from tests.support.needs import need
from tests.support.writers import framed, header


def damaged_buffers(rng):
    for _ in range(1500):
        content = bytearray(
            framed(
                rng.randbytes(rng.choice([0, 1, 7, 8, 105, 767, 768, 769, 1536, 5000])) for _ in range(rng.randrange(6))
            )
        )
        at = rng.randrange(len(content) + 1)
        match rng.randrange(5):
            case 0:
                del content[at:]
            case 1 if at < len(content):
                content[at] ^= 1 << rng.randrange(8)
            case 2:
                content += header(rng.choice([0, 5, 1 << 31, 1 << 63, (1 << 64) - 1, (1 << 64) - 16])) + rng.randbytes(
                    rng.randrange(9)
                )
            case 3:
                content[at:at] = rng.randbytes(3)
        yield bytes(content)


@pytest.fixture(params=["scan", "scan_portable"])
def scan(request):
    need(frames.SCANNER != "python", "the native scanner")
    return getattr(frames._kernel, request.param)


def test_c_and_python_agree_on_damaged_input(scan):
    rng, counted = random.Random(8), 0
    for content in damaged_buffers(rng):
        skew = rng.randrange(9)
        buffer = bytes(skew) + content
        for end, locate in ((len(buffer), True), (rng.randint(skew, len(buffer)), False)):
            result = scan(buffer, skew, end, locate)
            assert result == frames.scan_in_python(buffer, skew, end, locate)
            counted += result[0]
    assert counted > 3000


@pytest.mark.parametrize(("start", "end"), [(-1, 4), (3, 2), (0, 5)])
def test_a_range_outside_the_buffer_is_refused(scan, start, end):
    with pytest.raises(ValueError, match="outside"):
        scan(b"1234", start, end, True)
