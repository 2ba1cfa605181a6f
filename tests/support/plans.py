"""The plan of a folder, made in this process and without reading its records."""

from auditor.core.spec import DatasetSpec, SplitSpec
from auditor.layouts.installed import FORMATS
from auditor.plan.planner import plan
from auditor.storage.tree import unwatched
from tests.support.writers import write


def planned(folder, files=(), splits=(), **entry):
    for name, content in dict(files).items():
        write(folder / name, content)
    return plan(DatasetSpec("toy", str(folder), splits=tuple(map(SplitSpec, splits)), **entry), FORMATS, unwatched)


def outline(made):
    """Each split's format and number of files."""
    return {split.name: (made.format_of(split), len(split.files)) for split in made.splits}


def uncounted(made):
    return sorted(each.name for shard in (*made.strays, *made.supporting) for each in shard.files)
