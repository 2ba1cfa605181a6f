"""What pyarrow, Spark and Dask make of a folder of Parquet files."""

import io
import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from auditor.core import names
from auditor.core.damage import library_errors
from auditor.core.globs import matcher
from auditor.core.plan import Plan, SplitPlan
from auditor.core.text import some
from auditor.core.vocabulary import Code
from auditor.layouts.tables import logged
from auditor.plan.layout import Claim, Layout
from auditor.plan.survey import Survey

_SUMMARY = "_metadata"


def _promises(survey: Survey, summary: str) -> Counter[str]:
    """The rows of each file. A summary that has only the schema names none."""
    import pyarrow.parquet as pq

    rows = Counter[str]()
    if (data := survey.read(summary)) is None:
        return rows
    with survey.parsing(summary), library_errors("its summary"):
        metadata = pq.read_metadata(io.BytesIO(data))
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            if group.num_columns and (path := group.column(0).file_path):
                rows[posixpath.normpath(posixpath.join(names.folder(summary), path))] += group.num_rows
    return rows


def with_promises(survey: Survey, splits: Sequence[SplitPlan]) -> list[SplitPlan]:
    homes = {name: split.name for split in splits for name in (entry.name for entry in split.files)}
    selection, promised = survey.selection, dict[str, int]()
    for summary in (name for name in survey.files if names.base(name) == _SUMMARY and not selection.excludes(name)):
        inside = summary.removesuffix(_SUMMARY)
        owners = {split for name, split in homes.items() if name.startswith(inside)}
        if not owners or survey.files[summary].kind != "file":
            continue
        promised |= (own := _promises(survey, summary))
        for name in own.keys() - survey.files.keys():
            if not selection.excludes(name) and (not selection.closed or matcher(selection.patterns).fullmatch(name)):
                survey.missing(name, summary, min(owners) if len(owners) == 1 else None)
        if own and (unlisted := [name for name in homes if name.startswith(inside) and name not in own]):
            message = f"{summary} does not list {some(unlisted)}, so loaders that use it will not read them."
            survey.report(Code.ODDITY, message, file=unlisted[0])
    return [
        replace(split, shards=tuple(replace(shard, promised=promised.get(shard.name)) for shard in split.shards))
        for split in splits
    ]


class ParquetLayout(Layout):
    name = "parquet"
    counters = ("_metadata",)

    def claim(self, survey: Survey) -> Claim | None:
        return logged.claim(survey)

    def plan(self, survey: Survey) -> Plan:
        logged.object_to(survey, is_meant=bool(survey.spec.format or survey.selection.patterns))
        return Plan(tuple(with_promises(survey, super().plan(survey).splits)))
