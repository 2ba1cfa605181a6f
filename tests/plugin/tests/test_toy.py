import gzip
import struct
import zlib

from auditor.plugin import Conformance, Specimen


def toy_file(records):
    content = b"TOY1"
    for label, text in records:
        framed = struct.pack("<IB", 1 + len(text), label) + text
        content += framed + struct.pack("<I", zlib.crc32(framed))
    return content


SOUND = toy_file((number % 3, b"text %d" % number) for number in range(20))
EVERY_RECORD = range(4, len(SOUND))


class TestToy(Conformance):
    specimens = (
        Specimen("toy", "train.toy", SOUND, records=20, checksummed=EVERY_RECORD),
        Specimen("toy", "train.toy.gz", gzip.compress(SOUND), records=20),
        Specimen("toybox", "a.toy", SOUND, records=20, beside={"toybox.json": b'{"train": {"a.toy": 20}}'}),
    )
