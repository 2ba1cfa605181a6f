"""One file through its reader, in this process."""

from auditor.core.plan import Shard
from auditor.core.read_options import ReadOptions
from auditor.layouts.installed import FORMATS
from auditor.storage.locations import tree_at


def observe(folder, name, reader, *, records=False):
    tree = tree_at(str(folder))
    reading = FORMATS.reading(tree, Shard((tree.stat(name),), reader=reader), ReadOptions(records=records))
    handed_on = sum(map(len, FORMATS.read(reading)))
    seen = reading.observation()
    assert handed_on == (seen.records if records else 0)
    return seen
