"""Every file in a tar archive."""

from collections.abc import Iterator

from auditor.core.limits import MAX_RECORD_BYTES
from auditor.readers.archives import tar
from auditor.readers.archives.members import Members, is_litter
from auditor.readers.codecs.kinds import medium_of_file
from auditor.readers.compression import content_of
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import MAX_BLOCK_BYTES, Block
from auditor.storage.stream import Stream


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    def is_needed(name: str, size: int) -> bool:
        return size <= (MAX_RECORD_BYTES if reading.options.contents or medium_of_file(name) else MAX_BLOCK_BYTES)

    members = Members(reading)
    for member in tar.members(reading, content_of(stream), is_needed):
        if member.whole and not (member.link or is_litter(member.name)):
            place = f"{reading.shard.name} {member.offset}".encode(errors="replace")  # unique to this member
            content = place if member.data is None else member.data
            yield from members.add(member.name, member.size, [content], member.offset, medium_of_file(member.name))


def check_file(reading: Reading, stream: Stream) -> None:
    for _ in tar.members(reading, content_of(stream), lambda *_: False):
        pass
