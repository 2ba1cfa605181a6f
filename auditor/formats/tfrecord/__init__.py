"""TFRecord files."""

from collections.abc import Iterator

from auditor.formats.tfrecord.frames import length_at
from auditor.model.traits import Traits
from auditor.planning.format import Format
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class TFRecord(Format):
    name = "tfrecord"
    record = "a payload: Example, SequenceExample or opaque"
    aliases = ("tfrecords",)
    traits = Traits(serialized=True, may_be_empty=True)
    ending = r"[._](tfrecords?|tfrec|tfr|record)([-_]\d+(-of-\d+)?)?"
    unpacks = True

    def starts_like(self, head: bytes) -> bool:
        return length_at(head, 0) is not None

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.tfrecord import reader

        return reader.read(reading)
