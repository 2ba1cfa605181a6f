"""The table of formats. A reader's module, and its libraries, load on first use."""

from collections.abc import Generator
from importlib import import_module

from auditor.model.vocabulary import Format
from auditor.reading.shard import Reading
from auditor.records.blocks import Block

READERS = {
    Format.TFRECORD: "tfrecord.reader",
    Format.ARRAY_RECORD: "array_record.reader",
    Format.PARQUET: "parquet.reader",
    Format.ARROW: "arrow.reader",
    Format.WEBDATASET: "webdataset.reader",
    Format.IMAGEFOLDER: "imagefolder.reader",
    Format.CSV: "csv.reader",
    Format.JSONL: "jsonl.reader",
    Format.NUMPY: "numpy.reader",
    Format.IDX: "idx.reader",
    Format.FILES: "files",
}


def read(reading: Reading) -> Generator[Block, None, None]:
    """Reads the shard, reporting to `reading`. Yields its records only if the options ask for them."""
    blocks: Generator[Block, None, None] = import_module(f"auditor.formats.{READERS[reading.options.format]}").read(
        reading
    )
    return blocks
