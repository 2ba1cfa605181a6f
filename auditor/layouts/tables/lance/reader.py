"""Reads one Lance fragment. Every column is decoded, since the library's row count just repeats the manifest."""

from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import Any, cast

from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.plan import Entry
from auditor.core.vocabulary import Code
from auditor.layouts.tables.lance.library import Fragment, lance_errors, opened
from auditor.readers.local_copy import folder_on_disk
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import BLOCK_BYTES, Block
from auditor.readers.tables.arrow_batches import Batches, verified

_MAGIC = b"LANC"
_BATCH_BYTES = 4 * BLOCK_BYTES
_MOST_ROWS = 1 << 14
_CHANGED = Damage(Code.CHANGED_WHILE_READING, "changed or vanished during the audit.", "Run it again.")


def read(reading: Reading) -> Iterator[Block]:
    context: Fragment | None = reading.shard.context
    sound = [_looks_sound(reading, entry) for entry in reading.shard.files]
    if not (context and all(sound)):  # the cause is already reported
        reading.complete = False
        return
    needed = (context.manifest, *reading.shard.files)
    try:
        with folder_on_disk(reading.tree, context.root, needed, reading.progress) as folder:
            yield from _blocks(reading, folder, context)
    except Unreadable as error:
        reading.damaged(reading.shard.name, Damage(Code.UNREADABLE, f"cannot be read: {error}.", None))
    except Damage as damage:
        damage.record = reading.records
        is_steady = all(reading.tree.stat(each.name) == each for each in needed)
        reading.damaged(_culprit(reading, damage), damage if is_steady else _CHANGED)


def _looks_sound(reading: Reading, entry: Entry) -> bool:
    """Checks a file's footer and digests it, since the library's own reads bypass our digests."""
    whole = False
    with reading.opened(entry) as stream:
        if stream and entry.name.endswith(".lance"):
            stream.seek(max(0, stream.size - len(_MAGIC)))
            if stream.read() != _MAGIC:
                raise Damage(
                    Code.FILE_TRUNCATED, f"ends at byte {stream.size} without a Lance footer.", offset=stream.size
                )
        whole = stream is not None
    return whole and entry.name not in reading.files.void


def _culprit(reading: Reading, damage: Damage) -> str:
    names = [each.name for each in reading.shard.files]
    if "its list of deleted rows" in damage.what:
        return next(name for name in names if "_deletions/" in name)
    return next((name for name in names if name.rpartition("/")[2] in damage.what), names[0])


@lru_cache(maxsize=1)
def _dataset(tree: Hashable, folder: str, version: int) -> Any:
    """Opens a table once per task, keyed by its tree. A later task must not see what the library has cached."""
    return opened(folder, version)


def _blocks(reading: Reading, folder: str, context: Fragment) -> Iterator[Block]:
    with lance_errors("its table's manifest"):
        fragment = _dataset(cast(Hashable, reading.tree), folder, context.version).get_fragment(context.number)
    if fragment.metadata.deletion_file:
        with lance_errors("its list of deleted rows"):
            fragment.to_table(columns=[], with_row_address=True, limit=1)
    with lance_errors("its pages"):
        rows = max(1, min(_MOST_ROWS, _BATCH_BYTES * fragment.physical_rows // reading.shard.size))
        options = {"batch_readahead": 1, "io_buffer_size": 8 * _BATCH_BYTES, "blob_handling": "all_binary"}
        decoded = iter(fragment.to_batches(batch_size=rows, **options))
    batches = Batches(reading)
    while True:
        with lance_errors("its pages"):
            batch = next(decoded, None)
        if batch is None:
            return
        reading.progress(0)
        yield from batches.blocks(verified(batch, "its pages"), reading.records)
