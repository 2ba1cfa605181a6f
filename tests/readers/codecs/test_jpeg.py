"""The Huffman walk against libjpeg-turbo and TensorFlow. `.ci/run` also runs this file under AddressSanitizer."""

import random
import re
import subprocess
from functools import cache

import pytest
import simplejpeg
from PIL import Image

from auditor.core.damage import Damage
from auditor.readers.codecs import jpeg
from auditor.readers.codecs.description import Picture, Undecoded
from tests.readers.codecs import faults
from tests.readers.codecs.verdicts import is_damaged, outcome, tensorflow_size
from tests.support.media import photo, saved, scene
from tests.support.needs import need, program

USUAL = ("1x1", "2x1", "1x2", "2x2", "4x1", "1x4")
RARE = ("4x2", "2x4", "3x1", "1x3", "3x2", "2x2,2x1,1x1", "1x1,2x2,2x2")  # which simplejpeg refuses
BASELINE = [
    *(f"-sample {each}" for each in (*USUAL, *RARE)),
    "-grayscale",
    "-grayscale -sample 2x2",
    "-rgb",
    "-optimize",
    "-restart 1",
    "-restart 3B -sample 4x2",
    "-quality 100 -sample 1x1",
    "-quality 5",  # its quantizers need 16 bits
]
OTHERS = ["-progressive", "-progressive -restart 2", "-arithmetic"]
END = b"\xff\xd9"


@cache
def made(options, size=(203, 157)):
    command = [program("cjpeg"), "-quality", "90", *options.split()]
    return subprocess.run(command, input=saved(scene(1, size), "PPM"), capture_output=True, check=True).stdout


def scan_start(data):
    return data.index(b"\xff\xda") + 14


def complaint_of_libjpeg(data, options):
    if not any(each in options for each in RARE):
        try:
            simplejpeg.decode_jpeg(data, "GRAY", min_height=1, min_width=1)
        except ValueError as error:
            return str(error)
        return ""
    return subprocess.run([program("djpeg"), "-scale", "1/8"], input=data, capture_output=True).stderr.decode()


@pytest.fixture
def kernel():
    need(hasattr(jpeg, "_walk"), "the native scanner")
    return jpeg.walk


@pytest.fixture(params=["kernel", "no kernel"])
def _either(request, monkeypatch):
    if request.param == "no kernel":
        monkeypatch.setattr(jpeg, "walk", jpeg._without_the_kernel)
        monkeypatch.setattr(jpeg, "_header", jpeg._without_the_kernel)


@pytest.mark.parametrize("options", BASELINE)
def test_the_kernel_vouches_for_sound_files_of_every_sampling(kernel, options):
    for width, height in ((1, 1), (8, 8), (17, 33), (203, 157), (640, 480)):
        data = made(options, (width, height))
        assert kernel(data)[:3] == (jpeg.SOUND, height, width)
        assert tensorflow_size(data) == (height, width)


@pytest.mark.parametrize("options", BASELINE)
def test_the_kernel_and_libjpeg_agree_on_damaged_codes(kernel, options):
    rng, sound, verdicts = random.Random(options), made(options), set()
    for _ in range(12):
        for data in (
            faults.flipped(sound[:-2], rng, scan_start(sound)),
            faults.holed(sound[:-2], rng, scan_start(sound), 64),
            faults.shortened(sound[:-2], rng, scan_start(sound), 100),
            faults.cut(sound[:-2], rng, scan_start(sound)),
        ):
            verdict, complaint = kernel(data + END)[0], complaint_of_libjpeg(data + END, options)
            verdicts.add(verdict)
            if verdict == jpeg.SOUND:  # only a few spare bytes are forgiven
                assert not complaint or re.search(r" [1-4] extraneous bytes", complaint), complaint
    assert {jpeg.SOUND, jpeg.BROKEN} <= verdicts


@pytest.mark.usefixtures("_either")
@pytest.mark.parametrize("options", [*BASELINE, *OTHERS])
def test_whatever_passes_decodes_in_tensorflow(options):
    rng, sound, passed = random.Random(options), made(options, (61, 43)), 0
    start = scan_start(sound)
    for _ in range(100):
        header = bytearray(sound[:start])
        header[rng.randrange(2, start)] = rng.choice([0, 1, 2, 3, 4, 0x11, 0x22, 0xFF, rng.randrange(256)])
        for data in (
            header + sound[start:],
            faults.flipped(sound[:start], rng) + sound[start:],
            faults.flipped(sound, rng),
        ):
            if isinstance(seen := outcome(bytes(data)), Picture | Undecoded):
                size = tensorflow_size(bytes(data))
                assert size == seen[:2] if isinstance(seen, Picture) else size or "12-bit" in str(seen)
                passed += 1
    assert 30 < passed < 290


@pytest.mark.usefixtures("_either")
@pytest.mark.parametrize(
    "options", ["-sample 2x2", "-sample 1x1", "-grayscale", "-optimize", "-restart 1", "-progressive"]
)
def test_holes_lost_pieces_and_closed_cuts_are_found(options):
    rng, sound = random.Random(options), made(options, (500, 375))
    for _ in range(25):
        assert is_damaged(faults.holed(sound, rng))
        assert is_damaged(faults.cut(sound, rng))
        if "progressive" not in options:  # the codes of a refining scan may swallow the loss
            assert is_damaged(faults.shortened(sound, rng, scan_start(sound)))
        assert is_damaged(faults.cut(sound[:-200], rng) + END)


def before(data, marker, inserted):
    return data.replace(marker, inserted + marker, 1)


def padded_restarts(data):
    start = scan_start(data)
    return data[:start] + re.sub(rb"(?=\xff[\xd0-\xd7])", b"\xff\xff", data[start:])


UNUSUAL = {
    "zeros before the end marker": lambda: photo()[:-2] + bytes(5000) + END,
    "fill bytes before the end marker": lambda: photo()[:-2] + b"\xff" * 300 + END,
    "fill bytes before restarts": lambda: padded_restarts(photo(restart_marker_rows=1)),
    "a progressive file with padding": lambda: photo(progressive=True)[:-2] + bytes(700) + END,
    "junk in the header": lambda: before(photo(), b"\xff\xdb", b"\0\0\0"),
    "a trailer": lambda: photo() + b"\0\0Image_UTC_Data" + bytes(9000),
    "a second picture": lambda: photo() + photo(1, (64, 48)),
    "a second picture that is cut": lambda: photo() + photo(1, (64, 48))[:700],
    "an MPO": lambda: saved(scene(0, (320, 240)), "MPO", save_all=True, append_images=[scene(1)]),
    "a thumbnail": lambda: photo(exif=b"Exif\0\0" + photo(1, (32, 24))),
    "CMYK": lambda: saved(scene(0, (320, 240)).convert("CMYK")),
    "progressive CMYK": lambda: saved(scene(0, (320, 240)).convert("CMYK"), progressive=True),
    "an unknown JFIF version": lambda: photo().replace(b"JFIF\0\1", b"JFIF\0\2", 1),
    "a phone's scan header": lambda: photo().replace(b"\x11\0\x3f\0", b"\x11\0\0\0", 1),
    "flat black": lambda: saved(Image.new("RGB", (320, 240)), optimize=True),
    "flat grey": lambda: saved(Image.new("L", (320, 240), 128), optimize=True),
    "flat and progressive": lambda: saved(Image.new("RGB", (320, 240)), progressive=True),
}


@pytest.mark.usefixtures("_either")
@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_files_are_sound(name):
    data = UNUSUAL[name]()
    assert outcome(data)[:2] == tensorflow_size(data) == (240, 320)


@pytest.mark.usefixtures("_either")
def test_a_harmless_warning_in_the_header_hides_no_hole():
    assert is_damaged(faults.holed(UNUSUAL["junk in the header"](), random.Random(1), 2000))


@pytest.mark.usefixtures("_either")
def test_a_cut_file_is_not_saved_by_the_end_of_its_thumbnail():
    seen = outcome(UNUSUAL["a thumbnail"]()[:9000])
    assert isinstance(seen, Damage)
    assert seen.code == "file_truncated"


@pytest.mark.usefixtures("_either")
def test_a_huge_header_is_refused_before_any_decoding():
    data = photo()
    at = data.index(b"\xff\xc0") + 5
    assert outcome(data[:at] + b"\xf0\0\xf0\0" + data[at + 4 :]).code == "limit_exceeded"


def test_without_the_kernel_a_rare_sampling_is_not_called_verified(monkeypatch):
    monkeypatch.setattr(jpeg, "walk", jpeg._without_the_kernel)
    assert "rare sampling" in str(outcome(made("-sample 3x1")))
