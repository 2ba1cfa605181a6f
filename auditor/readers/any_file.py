"""Reads each file as one record, and checks it as its own type. Supporting files are read this way too."""

from collections.abc import Iterator

from auditor.core.damage import too_large
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.plan import Entry
from auditor.core.spec import FeatureSpec
from auditor.core.traits import Traits
from auditor.core.vocabulary import BYTES_ONLY
from auditor.readers.file_checks import Checks
from auditor.readers.file_types import FileType, FileTypes
from auditor.readers.impostors import HEAD_BYTES, impostor_among_files
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Position, Rows


class AnyTree(FileType):
    name = BYTES_ONLY
    record = "a file"
    traits = Traits(
        files_are_records=True,
        opaque=True,
        may_be_empty=True,
        features=(FeatureSpec("record", "bytes", declared=False),),
    )
    also_named = ("dcm", "nii", "ply", "obj", "pcd")

    def __init__(self, types: FileTypes) -> None:
        self._types = types

    def read(self, reading: Reading) -> Iterator[Block]:
        checks = Checks(reading, self._types)
        rows, options = Rows(reading.options.batch_size), reading.options
        for entry in reading.shard.files:
            record = _content(reading, entry, checks)
            if record is not None and (digest := reading.files.digest_of(entry.name)):
                reading.records += 1
                record = record if options.contents else digest.encode()
                if options.records:
                    yield from rows.add({"record": record}, Position(entry.name, None, None), len(record))
        checks.finish()
        yield from rows.flush()


def _content(reading: Reading, entry: Entry, checks: Checks) -> bytes | None:
    """Checks a file and returns its bytes: maybe empty if they are not needed, and None if the file does not count."""
    if record := reading.files.at_once(entry):
        if damage := impostor_among_files(entry.name, record[:HEAD_BYTES]):
            reading.damaged(entry.name, damage)
            return None
        checks.check(entry, record)
        return record
    is_wanted = reading.options.records and reading.options.contents
    if checks.check(entry, digest=not is_wanted):
        return b""
    with reading.opened(entry) as stream:
        if stream and is_wanted:
            if stream.size > MAX_RECORD_BYTES:
                raise too_large("a record", MAX_RECORD_BYTES, skipped=True)
            record = stream.read()
        elif stream:
            record = b""
    return record
