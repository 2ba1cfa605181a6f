"""The table of formats. A reader's module, and its libraries, load on first use."""

from collections.abc import Generator
from importlib import import_module

from auditor.formats.blocks import Block
from auditor.formats.reading import Reading
from auditor.model.vocabulary import Format

READERS = {
    Format.TFRECORD: "tfrecord",
    Format.ARRAY_RECORD: "array_record",
    Format.PARQUET: "parquet",
    Format.ARROW: "arrow",
    Format.WEBDATASET: "webdataset",
    Format.IMAGEFOLDER: "imagefolder",
    Format.CSV: "delimited",
    Format.JSONL: "jsonl",
    Format.NUMPY: "npy",
    Format.IDX: "idx",
    Format.FILES: "files",
}


def read(reading: Reading) -> Generator[Block, None, None]:
    """Reads the shard, reporting to `reading`. Yields its records only if the options ask for them."""
    blocks: Generator[Block, None, None] = import_module(f"auditor.formats.{READERS[reading.options.format]}").read(
        reading
    )
    return blocks
