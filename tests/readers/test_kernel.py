"""The C code against its Python twins. `.ci/run` also runs this file under AddressSanitizer."""

import random

import pytest

from auditor.decode.checks import record_hashes
from auditor.readers.examples.tfrecord import frames
from auditor.readers.records import census
from auditor.readers.records.blocks import Payloads
from tests.support.needs import need
from tests.support.writers import example, framed, header, picture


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


VALUES = [[], [1, -5], 0.5, b"", b"text", [picture(kind) for kind in ("PNG", "GIF")], picture("BMP"), b"BMW" * 9]
VALUES += [start + bytes(length) for start in (b"RIFF", b"\xff\xfb", b"\xff\xff", b"\0\0\0 ftyp") for length in (9, 70)]


def random_examples(rng, names):
    return [
        example(**{name: rng.choice(VALUES) for name in rng.sample(names, rng.randrange(4))})
        for _ in range(rng.randrange(1, 9))
    ]


def test_c_and_python_tally_the_same_fields():
    need(frames.SCANNER != "python", "the native scanner")
    rng, kinds = random.Random(9), set()
    for _ in range(300):
        block = Payloads.of("a", 0, random_examples(rng, ["a", "é", "image/encoded", "x" * 200]))
        assert sorted(census.of_payloads(block)) == sorted(census.of_payloads_in_python(block))
        kinds |= {each.kind for each in census.of_payloads(block)}
    assert len(kinds) == 6


def test_the_tally_stays_inside_damaged_records():
    rng = random.Random(10)
    for _ in range(3000):
        content = bytearray(rng.choice(random_examples(rng, ["a", "b", "c"])))
        for _ in range(3):
            at = rng.randrange(min(len(content), 40) + 1)
            content[at : at + rng.randrange(3)] = rng.choice([rng.randbytes(1), b"\xff" * 11, b"\x12", b""])
        block = Payloads.of("a", 0, [bytes(content[: rng.choice([None, 9, 30])])])
        assert all(each.rows == 1 for each in census.of_payloads(block))
        assert all(record_hashes.forms_of(block, ()))


@pytest.mark.parametrize("names", [(), ("a", "é")])
def test_c_and_python_put_features_in_the_same_order(names):
    need(frames.SCANNER != "python", "the native scanner")
    from auditor.readers.records import _fields

    rng, in_c = random.Random(11), 0
    unpacked = b"\n\x0d\n\x0b\n\x01a\x12\x06\x1a\x04\x08\x01\x08\x02"
    steps = b"\x12\x0e\n\x0c\n\x01a\x12\x07\n\x05\x1a\x03\n\x01\x07"
    for _ in range(300):
        payloads = random_examples(rng, ["a", "ab", "é", "x" * 200])
        payloads += [payloads[0] + payloads[-1], unpacked, payloads[0] + steps, payloads[0][:-1], b"junk"]
        block = Payloads.of("a", 0, payloads)
        assert record_hashes.forms_of(block, names) == [record_hashes.form_in_python(each, names) for each in payloads]
        in_c += sum(each is not None for each in _fields.forms(block.buffer, *block.spans(), ()))
    assert in_c > 1000
    assert record_hashes.form_in_python(unpacked, names) == record_hashes.form_in_python(example(a=[1, 2]), names)


def test_an_image_is_found_among_more_fields_than_are_tallied():
    block = Payloads.of("a", 0, [*(example(**{f"f{at}": 1}) for at in range(9000)), example(late=picture())])
    assert [each.name for each in census.of_payloads(block) if each.kind == census.IMAGE] == ["late"]
