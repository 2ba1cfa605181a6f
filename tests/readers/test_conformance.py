"""What holds for every format."""

import random

import pytest

from auditor.plugin import Conformance
from tests.readers.reading import observe
from tests.readers.specimens import LABELLED, SPECIMENS
from tests.support.writers import framed, write

pytestmark = pytest.mark.slow


class TestBuiltInFormats(Conformance):
    specimens = (*SPECIMENS.values(), *LABELLED)


def test_only_formats_without_a_checksum_go_without_a_checksummed_specimen():
    of_one_file = {each.format for each in SPECIMENS.values()}
    without = of_one_file - {each.format for each in SPECIMENS.values() if each.checksummed}
    assert without == {"arrow", "files", "videofolder"}


@pytest.mark.parametrize("specimen", SPECIMENS.values(), ids=SPECIMENS)
def test_it_is_detected_without_its_extension(lab, specimen):
    write(lab.data / "part-0", specimen.content)
    assert lab.check("scan").format == specimen.format


def test_no_single_cut_or_flipped_byte_of_a_tfrecord_file_passes(data):
    rng = random.Random(5)
    content = framed(rng.randbytes(length) for length in (0, 1, 30, 0, 105, 900))
    for at in range(len(content)):
        flipped = content[:at] + bytes([content[at] ^ rng.randrange(1, 256)]) + content[at + 1 :]
        write(data / "flipped", flipped)
        assert any(fault.severity == "error" for fault in observe(data, "flipped", "tfrecord").findings), at
        write(data / "cut", content[:at])
        assert observe(data, "cut", "tfrecord").records < 6, at
