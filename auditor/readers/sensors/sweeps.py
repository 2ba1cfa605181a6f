"""One raw sweep, or its labels. The planner holds their sizes against each other."""

from auditor.core import names
from auditor.core.damage import Damage
from auditor.core.vocabulary import Code
from auditor.readers.compression import unpacked
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream

_VALUE_BYTES = 4


def check_file(reading: Reading, stream: Stream) -> None:
    with unpacked(stream) as content:
        is_blank = names.extension(content.name) == "bin"  # labels may all be 0
        while piece := bytes(content.ahead(1)) if is_blank else b"":
            is_blank = piece == bytes(content.skip(len(piece)))
        if is_blank:
            raise Damage(Code.NOT_DATA, "holds only zeros, as a copy that never finished does.")
    if not content.codec and stream.size % _VALUE_BYTES:
        raise Damage(Code.FILE_TRUNCATED, f"ends at byte {stream.size}, inside a point.", offset=stream.size)
