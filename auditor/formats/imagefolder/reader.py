"""Image folders: one record for each file."""

from collections.abc import Iterator

from auditor.media.images import EXTENSIONS, image_type, outline_of
from auditor.model.damage import too_large
from auditor.model.limits import MAX_RECORD_BYTES
from auditor.model.vocabulary import Code
from auditor.reading.impostors import HEAD_BYTES
from auditor.reading.shard import Reading
from auditor.records.blocks import Block, Position, Rows
from auditor.storage.stream import Stream


def read(reading: Reading) -> Iterator[Block]:
    rows = Rows(reading.options.batch_size)
    for entry in reading.shard.files:
        image = None
        with reading.opened(entry) as stream:
            if stream:
                image = _checked(reading, stream)
        if image and reading.files.digest_of(entry.name):
            reading.records += 1
            row = {"image": image, "label": reading.shard.label}
            if reading.options.records and rows.add(row, Position(entry.name, None, None), len(image)):
                yield from rows.flush()
    yield from rows.flush()


def _checked(reading: Reading, stream: Stream) -> bytes:
    name = stream.entry.name
    if stream.size > MAX_RECORD_BYTES:
        raise too_large("an image", MAX_RECORD_BYTES, skipped=True)
    data = stream.read()
    if not (kind := image_type(data[:HEAD_BYTES])):
        raise reading.not_a("an image", data[:HEAD_BYTES], offset=0, complete=True)
    if outline_of(data, kind).cmyk:
        reading.fault(Code.ODDITY, name, "is a CMYK JPEG, which some loaders get wrong.")
    extension = name.rpartition(".")[2]
    if EXTENSIONS.get(extension.lower(), kind) != kind:
        reading.fault(
            Code.ODDITY, name, f"is a {kind} image named .{extension}.", advice="Loaders that trust the name will fail."
        )
    return data
