"""Any tree: one opaque record for each file. Supporting files are read in this way too."""

from collections.abc import Iterator

from auditor.model.damage import too_large
from auditor.model.limits import MAX_RECORD_BYTES
from auditor.model.plan import Entry
from auditor.model.spec import FeatureSpec
from auditor.model.traits import Traits
from auditor.model.vocabulary import BYTES_ONLY
from auditor.planning.format import Format
from auditor.reading.impostors import HEAD_BYTES, impostor_among_files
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
    also_named = ("dcm", "nii", "ply", "obj", "pcd")

    def read(self, reading: Reading) -> Iterator[Block]:
        rows, options = Rows(reading.options.batch_size), reading.options
        for entry in reading.shard.files:
            record = _content(reading, entry)
            if record is not None and (digest := reading.files.digest_of(entry.name)):
                reading.records += 1
                record = record if options.contents else digest.encode()
                if options.records and rows.add({"record": record}, Position(entry.name, None, None), len(record)):
                    yield from rows.flush()
        yield from rows.flush()


def _content(reading: Reading, entry: Entry) -> bytes | None:
    """Empty where it is not wanted. None if the file does not count."""
    if record := reading.files.at_once(entry):
        if damage := impostor_among_files(entry.name, record[:HEAD_BYTES]):
            reading.damaged(entry.name, damage)
        return None if damage else record
    with reading.opened(entry) as stream:
        if stream and reading.options.records and reading.options.contents:
            if stream.size > MAX_RECORD_BYTES:
                raise too_large("a record", MAX_RECORD_BYTES, skipped=True)
            record = stream.read()
        elif stream:
            record = b""
    return record
