"""One raw sweep, or its labels. Their sizes are judged in planning."""

from auditor.core import names
from auditor.core.damage import Damage
from auditor.core.vocabulary import Code
from auditor.readers.compression import unpacked
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream


def check_file(reading: Reading, stream: Stream) -> None:
    with unpacked(stream) as content:
        is_blank = names.extension(content.name) == "bin"  # labels may all be 0
        while piece := bytes(content.ahead(1)) if is_blank else b"":
            is_blank = piece == bytes(content.skip(len(piece)))
        if is_blank:
            raise Damage(Code.NOT_DATA, "holds only zeros, as a copy that never finished does.")
