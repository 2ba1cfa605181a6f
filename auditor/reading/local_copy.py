"""For libraries that take only a path."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from auditor.model.errors import Unreadable
from auditor.reading.shard import Reading
from auditor.records.blocks import BLOCK_BYTES
from auditor.storage.stream import Stream


@contextmanager
def on_disk(reading: Reading, stream: Stream) -> Iterator[str]:
    """The file itself, digested in a pass of its own, or a temporary copy of a remote one."""
    if path := reading.tree.local_path(stream.entry.name):
        if not reading.options.sampling:
            stream.finish()
        yield path
        return
    with tempfile.NamedTemporaryFile(prefix="auditor-spool-") as spool:
        try:
            position = stream.tell()
            stream.seek(0)
            shutil.copyfileobj(stream, spool, BLOCK_BYTES)
            stream.seek(position)
            spool.flush()
        except OSError as error:
            raise Unreadable(f"no room to spool it in {tempfile.gettempdir()}: {error.strerror}") from None
        yield spool.name
