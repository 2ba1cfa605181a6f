"""Any tree: one opaque record for each file. Supporting files are read in this way too."""

from collections.abc import Iterator

from auditor.model.damage import too_large
from auditor.model.limits import MAX_RECORD_BYTES
from auditor.model.spec import FeatureSpec
from auditor.model.traits import Traits
from auditor.model.vocabulary import BYTES_ONLY
from auditor.planning.format import Format
from auditor.reading.shard import Reading
from auditor.records.blocks import Block, Position, Rows


class AnyTree(Format):
    name = BYTES_ONLY
    record = "a file"
    traits = Traits(
        files_are_records=True,
        opaque=True,
        may_be_empty=True,
        features=(FeatureSpec("record", "bytes", declared=False),),
    )
    also_named = (
        "wav", "flac", "mp3", "ogg", "opus", "m4a", "aac", "sph", "mp4", "mkv", "avi", "mov", "webm", "dcm", "nii",
        "h5", "hdf5", "ply", "obj", "pcd",
    )  # fmt: skip

    def read(self, reading: Reading) -> Iterator[Block]:
        rows, options = Rows(reading.options.batch_size), reading.options
        for entry in reading.shard.files:
            record = None
            with reading.opened(entry) as stream:
                if stream and options.records and options.contents:
                    if stream.size > MAX_RECORD_BYTES:
                        raise too_large("a record", MAX_RECORD_BYTES, skipped=True)
                    record = stream.read()
                elif stream:
                    record = b""
            if record is not None and (digest := reading.files.digest_of(entry.name)):
                reading.records += 1
                record = record if options.contents else digest.encode()
                if options.records and rows.add({"record": record}, Position(entry.name, None, None), len(record)):
                    yield from rows.flush()
        yield from rows.flush()
