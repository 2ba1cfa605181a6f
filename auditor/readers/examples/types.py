"""Files of whole training examples: TFRecord, ArrayRecord and WebDataset."""

import re

from auditor.core.traits import Traits
from auditor.readers.examples.tfrecord.frames import length_at
from auditor.readers.file_types import FileType


class TFRecord(FileType):
    name = "tfrecord"
    record = "a payload: Example, SequenceExample or opaque"
    aliases = ("tfrecords",)
    traits = Traits(serialized=True, may_be_empty=True)
    ending = r"[._](tfrecords?|tfrec|tfr|record)([-_]\d+(-of-\d+)?)?"
    unpacks = True
    module = "auditor.readers.examples.tfrecord.reader"

    def starts_like(self, head: bytes) -> bool:
        return length_at(head, 0) is not None


class ArrayRecord(FileType):
    name = "array_record"
    record = "a payload"
    traits = Traits(serialized=True)
    ending = r"\.array_?record([-_]\d+(-of-\d+)?)?"
    signature = re.compile(rb"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f")
    requires = ("array_record",)
    module = "auditor.readers.examples.array_record"


class WebDataset(FileType):
    name = "webdataset"
    record = "neighbouring tar members of one name"
    aliases = ("wds",)
    ending = r"\.(tar|tgz|tbz2?|txz)"
    signature = re.compile(rb".{257}ustar", re.S)
    on_the_hub = True
    is_archive = True
    unpacks = True
    module = "auditor.readers.examples.webdataset"
    called = "a tar archive"
    checker = "auditor.readers.archives.tar_files"
