"""Files through the check of their own type, in this process."""

from auditor.core.plan import Shard
from auditor.core.read_options import ReadOptions
from auditor.layouts.installed import FORMATS
from auditor.storage.locations import tree_at
from tests.support.writers import write


def checked(folder, contents, **options):
    tree = tree_at(str(folder))
    for name, content in contents.items():
        write(folder / name, content)
    shard = Shard(tuple(map(tree.stat, contents)), reader="files")
    reading = FORMATS.reading(tree, shard, ReadOptions(decode_media=True, **options))
    list(FORMATS.read(reading))
    seen = reading.observation()
    assert [each.name for each in seen.files] == list(contents), "each is digested once"
    return seen


def damaged(seen):
    return sorted({each.file for each in seen.findings if each.severity == "error"})


def verdict(folder, name, content):
    """The codes of a file's findings, or else the level that it reached."""
    seen = checked(folder, {name: content})
    return " ".join(sorted({each.code for each in seen.findings})) or seen.checked.get(name, "digested")


def holed(content, at, size=64):
    return content[:at] + bytes(size) + content[at + size :]


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1 :]
