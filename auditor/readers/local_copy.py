"""Local copies of remote files, for libraries that take only a path."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from auditor.core.errors import Unreadable
from auditor.core.plan import Entry
from auditor.core.scratch import scratch_folder
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import BLOCK_BYTES
from auditor.storage.stream import Stream, open_stream
from auditor.storage.tree import Progress, Tree, unwatched


def _no_room(error: OSError) -> Unreadable:
    return Unreadable(f"no room to spool it in {tempfile.gettempdir()}: {error.strerror}")


@contextmanager
def on_disk(reading: Reading, stream: Stream) -> Iterator[str]:
    """Yields a local path: the file itself, digested in a pass of its own, or a temporary copy of a remote one."""
    if path := reading.tree.local_path(stream.entry.name):
        if not reading.options.sampling:
            stream.finish()
        yield path
        return
    with scratch_folder() as folder, Path(folder, "spool").open("wb") as spool:
        try:
            position = stream.tell()
            stream.seek(0)
            shutil.copyfileobj(stream, spool, BLOCK_BYTES)
            stream.seek(position)
            spool.flush()
        except OSError as error:
            raise _no_room(error) from None
        yield spool.name


@contextmanager
def folder_on_disk(tree: Tree, root: str, needed: Iterable[Entry], progress: Progress = unwatched) -> Iterator[str]:
    """A folder of the tree itself or, for a remote one, a temporary folder that has only the files that are needed."""
    if path := tree.local_path(root):
        yield path
        return
    with scratch_folder() as folder:
        for entry in needed:
            copy = Path(folder, entry.name.removeprefix(root))
            try:
                if not copy.resolve().is_relative_to(Path(folder).resolve()):
                    raise Unreadable(f"{entry.name} lies outside its folder")
                copy.parent.mkdir(parents=True, exist_ok=True)
                with open_stream(tree, entry, lambda _: progress(0)) as stream, copy.open("wb") as out:
                    shutil.copyfileobj(stream, out, BLOCK_BYTES)
            except OSError as error:
                raise _no_room(error) from None
        yield folder
