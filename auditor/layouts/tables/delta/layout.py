"""The live files of each Delta table, with what the log promises of them."""

import posixpath
import re
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import unquote

from auditor.core import names
from auditor.core.plan import Entry, Plan, Shard
from auditor.core.text import brief, some
from auditor.core.versions import TableVersion
from auditor.layouts.tables import table_history
from auditor.layouts.tables.delta.columns import Column, columns_of, partition_value
from auditor.layouts.tables.delta.deletions import Vector, vector_of
from auditor.layouts.tables.delta.log import Added, Log, State
from auditor.plan import stores
from auditor.plan.survey import Survey, invalid, parsing, unsupported

_NEWEST_READER = 3
_READER_FEATURES = frozenset({
    "columnMapping", "deletionVectors", "domainMetadata", "timestampNtz", "typeWidening", "v2Checkpoint",
    "vacuumProtocolCheck", "variantShredding", "variantType",
})  # fmt: skip
_BOOKKEEPING = r"_delta_log/|(.*/)?deletion_vector_[^/]*\.bin$"
_SPLIT_PARTITION = re.compile(r"(?:^|/)(?:split|set|subset|fold|partition)=(?!__HIVE_DEFAULT)([^/]+)/", re.I)
_LOG = "the log"


class LiveFile(NamedTuple):
    """A shard's context: the schema, partition values and deletion vector of a live file."""

    columns: tuple[Column, ...]
    partitions: tuple[tuple[str, Any], ...] = ()
    vector: Vector | None = None
    vector_file: Entry | None = None


class _Part(NamedTuple):
    name: str
    size: int
    rows: int | None
    context: LiveFile


def _require_known_protocol(state: State) -> None:
    features = {each.removesuffix("-preview") for each in state.protocol.get("readerFeatures") or ()}
    if unknown := features - _READER_FEATURES:
        raise unsupported(state.file, f"is of a table that needs {some(sorted(unknown))}, which is unknown here")
    if state.protocol["minReaderVersion"] > _NEWEST_READER:
        raise unsupported(state.file, "is of a table that needs a newer reader")


def _name_of(survey: Survey, root: str, state: State, path: str) -> str:
    """The listing's name for a path in the log. Raises NoPlan if it lies outside the table, as in a shallow clone."""
    own = f"{survey.spec.shown_path}/{root}".partition("://")[::2]
    is_absolute = path.startswith("/") or ":/" in path
    if is_absolute and (inside := path.partition(own[1] or own[0])[2]):
        return root + inside
    if is_absolute or (name := posixpath.normpath(root + path)).startswith("../"):
        raise unsupported(state.file, f"is of a table with files elsewhere, such as {brief(path, 200)}")
    return name


def _part(survey: Survey, root: str, state: State, columns: tuple[Column, ...], added: Added) -> _Part:
    vector = vector_of(added.deletions) if added.deletions else None
    if vector and vector.path:
        vector = vector._replace(path=_name_of(survey, root, state, vector.path))
    partitions = tuple(
        (each.name, partition_value(each, added.partitions.get(each.stored_as)))
        for each in columns
        if each.is_partition
    )
    context = LiveFile(columns, partitions, vector, survey.files.get(vector.path) if vector else None)
    rows = None if added.rows is None else added.rows - (vector.rows if vector else 0)
    return _Part(_name_of(survey, root, state, added.path), added.size, rows, context)


def _parts(survey: Survey, root: str, state: State) -> list[_Part]:
    with parsing(state.file, "the log before it"):
        _require_known_protocol(state)
        columns = columns_of(state.metadata)
        parts = [_part(survey, root, state, columns, each) for each in state.live.values()]
    if len({each.name for each in parts}) < len(parts):
        raise invalid(state.file, "or the log before it adds one file twice, so its rows would be read twice")
    return sorted(parts, key=lambda each: each.name)


def _shards(survey: Survey, part: _Part, split: str | None) -> list[Shard]:
    vector = part.context.vector
    if vector and vector.path:
        stores.promised(survey, vector.path, _LOG, split)
    entry = stores.promised(survey, part.name, _LOG, split, part.size)
    return [Shard((entry,), promised=part.rows, context=part.context)] if entry else []


def _note_outdated(survey: Survey, root: str, parts: list[_Part]) -> None:
    vectors = {each.context.vector.path for each in parts if each.context.vector}
    for entry in stores.files_in(survey, root):
        is_vector = names.base(entry.name).startswith("deletion_vector_") and entry.name not in vectors
        is_own = entry.name.startswith(
            (f"{root}_change_data/", f"{root}_delta_index/", f"{root}_symlink_format_manifest/")
        )
        is_for_iceberg = entry.name.startswith(f"{root}metadata/") and entry.name.endswith((".avro", ".metadata.json"))
        if entry.name.endswith(".parquet") or is_vector or is_own or is_for_iceberg:
            survey.outdated.add(entry.name)


def _named_split(name: str) -> str | None:
    """The value of a partition such as `split=x`. Beside `split=train`, every other value is a split too."""
    return unquote(match[1]) if (match := _SPLIT_PARTITION.search(name)) else None


def plan(survey: Survey, roots: list[str]) -> Plan:
    states = {root: Log(survey, root).newest() for root in roots if stores.is_selected(survey, root)}
    live = {root: _parts(survey, root, state) for root, state in states.items()}
    placing = {root: [each.name for each in own] or [f"{root}_delta_log"] for root, own in live.items()}
    homes = stores.splits_of(survey, (name for own in placing.values() for name in own))
    if not survey.selection.patterns:
        homes |= {name: split for name, home in homes.items() if not home and (split := _named_split(name))}
    stores.require_one_table_each(survey, roots, homes)
    planned, tables = stores.Parts(survey), {}
    for root, state in states.items():
        for part in (each for each in live[root] if not survey.selection.excludes(each.name)):
            if planned.wants(split := homes[part.name]):
                planned.add(split, _shards(survey, part, split), part.rows)
        if not live[root]:
            planned.add(homes[placing[root][0]], (), 0)
        _note_outdated(survey, root, live[root])
        counts = [each.rows for each in live[root]]
        rows = None if survey.spec.feed else stores.total(counts)  # its newest partition may shrink
        splits = {homes[name] for name in placing[root]}
        if any(map(planned.wants, splits)):
            tables[root] = TableVersion(
                state.version,
                state.file,
                table_history.digest_of(survey, state.file),
                _BOOKKEEPING,
                rows,
                splits.pop() if len(splits) == 1 else None,
                str(state.metadata.get("id")),
                *state.last_loss,
                table_history.is_rewritten(survey, root),
                state.has_gap,
                tuple(each.name for each in columns_of(state.metadata)),
            )
    survey.outdated -= {each.name for own in live.values() for each in own}
    return replace(planned.layout(), tables=tables)
