"""The fragments of each Lance table, with what its manifest promises of them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from blake3 import blake3

from auditor.core import names
from auditor.core.damage import Damage
from auditor.core.plan import Entry, Plan, Shard
from auditor.core.versions import TableVersion
from auditor.core.vocabulary import Code
from auditor.layouts.tables import table_history
from auditor.layouts.tables.lance.library import Fragment, indices_of, lance_errors, opened
from auditor.plan import stores
from auditor.plan.survey import MALFORMED, NoPlan, Survey, parsing
from auditor.readers.local_copy import folder_on_disk

_MANIFEST = re.compile(r"_versions/(\d{1,20})\.manifest")
_HINT = "_versions/latest_version_hint.json"
_HIGHEST = (1 << 64) - 1  # newer names count down from it, so that the newest is listed first
_OWN_FOLDERS = ("data/", "_deletions/", "_versions/", "_transactions/", "_indices/", "_latest.manifest")
_BOOKKEEPING = r"_(versions|indices|refs)/"
_LOSSES = ("Overwrite", "Restore", "Project", "DataReplacement")
_PROMISER = "the manifest"


class _Part(NamedTuple):
    number: int
    files: dict[str, int | None]  # with their sizes
    rows: int | None
    makeup: str


class _Table(NamedTuple):
    manifest: Entry
    version: TableVersion
    parts: list[_Part]
    indices: list[tuple[str, int | None]]


def _manifests(survey: Survey, root: str) -> dict[int, Entry]:
    matches = ((_MANIFEST.fullmatch(each.name[len(root) :]), each) for each in survey.inside(f"{root}_versions"))
    return {min(int(match[1]), abs(_HIGHEST - int(match[1]))): each for match, each in matches if match}


def _newest(survey: Survey, root: str) -> tuple[int, Entry]:
    versions, hinted = _manifests(survey, root), 1
    with suppress(NoPlan, *MALFORMED):  # the library does without it
        hinted = int(json.loads(stores.required(survey, root + _HINT, guarded=False))["version"])
    if (newest := max(versions, default=0)) < hinted:
        if survey.listing.hides(f"{root}_versions"):
            raise NoPlan(Code.UNREADABLE, f"{root}_versions cannot be listed.", "Check its permissions.")
        fact = (
            f"{root}_versions has no manifest of version {hinted}." if versions else f"{root}_versions has no manifest."
        )
        raise NoPlan(Code.FILE_MISSING, fact, "Restore it from a good copy.", f"{root}_versions")
    return newest, versions[newest]


def _part(root: str, fragment: Any, schema: bytes) -> _Part:
    described, deletions = fragment.metadata, fragment.metadata.deletion_file
    if any(getattr(each, "base_id", None) is not None for each in (*described.files, deletions)):
        raise NotImplementedError("files in another table's folder")
    files = {f"{root}data/{each.path}": each.file_size_bytes or None for each in described.files}
    if deletions and (path := fragment.deletion_file()):
        files[root + path] = None
    gone = deletions.num_deleted_rows if deletions else 0
    known = described.physical_rows is not None and gone is not None
    columns = [(each.path, each.fields, each.column_indices) for each in described.files]
    makeup = blake3(schema + ascii((described.id, columns)).encode()).hexdigest(16)
    return _Part(described.id, files, described.physical_rows - gone if known else None, makeup)


def _takes_rows(operation: Any) -> bool:
    """Whether an operation removes or replaces data. An insert-only merge is also called an update, but does not."""
    if (name := type(operation).__name__) in ("Update", "Delete"):
        touched = ("updated_fragments", "removed_fragment_ids", "deleted_fragment_ids")
        return any(getattr(operation, each, None) for each in touched)
    return name in _LOSSES


def _last_loss(survey: Survey, root: str, dataset: Any) -> tuple[tuple[int, str], bool]:
    """The last version and operation that lost rows, and whether cleanup has removed any version's transaction."""
    unread = len(versions := [each for each in table_history.unseen(survey, root, dataset.version) if each > 1])
    for version in versions:
        survey.progress(0)
        with suppress(Damage), lance_errors("a transaction"):
            if (done := dataset.read_transaction(version)) and _takes_rows(done.operation):
                return (version, type(done.operation).__name__), False
            unread -= bool(done)
    return (-1, ""), unread > 0


def _history(survey: Survey, root: str, newest: int) -> list[Entry]:
    """The files that say what happened since the last pass."""
    unseen = table_history.unseen(survey, root, newest)
    steps = ((names.base(each.name).partition("-")[0], each) for each in survey.inside(f"{root}_transactions"))
    later = [each for number, each in _manifests(survey, root).items() if number in unseen and number != newest]
    return later + [each for before, each in steps if before.isdecimal() and int(before) + 1 in unseen]


def _table(survey: Survey, root: str, split: str | None) -> _Table:
    number, manifest = _newest(survey, root)
    stores.required(survey, manifest.name)
    needed = [manifest, *_history(survey, root, number)]
    with (
        parsing(manifest.name),
        folder_on_disk(survey.tree, root, needed, survey.progress) as folder,
        lance_errors("it"),
    ):
        dataset = opened(folder, number)
        schema = dataset.schema.serialize().to_pybytes()
        parts = [_part(root, each, schema) for each in dataset.get_fragments()]
        (loss, has_gap), columns = _last_loss(survey, root, dataset), tuple(dataset.schema.names)
        indices = list(indices_of(dataset))
    counts = [each.rows for each in parts]
    rows, digest = stores.total(counts), table_history.digest_of(survey, manifest.name)
    is_rewritten = table_history.is_rewritten(survey, root)
    version = TableVersion(
        number, manifest.name, digest, _BOOKKEEPING, rows, split, "", *loss, is_rewritten, has_gap, columns
    )
    return _Table(manifest, version, parts, indices)


def _index_files(survey: Survey, root: str, table: _Table, split: str | None) -> Iterator[str]:
    for name, size in table.indices:
        files = survey.inside(folder := f"{root}_indices/{name}")
        if not files:
            stores.promised(survey, folder, _PROMISER, split)
        elif size and (found := sum(each.size for each in files)) < size:
            message = f"The index {folder} has {found} bytes, but {_PROMISER} says {size}."
            survey.report(Code.FILE_TRUNCATED, message, "Restore it, or build it again.", split=split, file=folder)
        yield from (each.name for each in files)


def _shards(survey: Survey, root: str, table: _Table, part: _Part, split: str | None) -> list[Shard]:
    present = [
        entry for name, size in part.files.items() if (entry := stores.promised(survey, name, _PROMISER, split, size))
    ]
    blobs = [each for name in part.files for each in survey.inside(name.removesuffix(".lance"))]
    is_whole = len(present) == len(part.files) and all(each.kind == "file" for each in present)
    context = Fragment(root, table.manifest, table.version.number, part.number, part.makeup) if is_whole else None
    return [Shard((*present, *blobs), promised=part.rows, context=context)] if present else []


def plan(survey: Survey, roots: list[str]) -> Plan:
    homes = stores.splits_of(survey, (f"{root}data/" for root in roots))
    stores.require_one_table_each(survey, roots, homes)
    planned, versions = stores.Parts(survey), {}
    for root in roots:
        if not planned.wants(split := homes[f"{root}data/"]):
            continue
        table = _table(survey, root, split)
        shards = [each for part in table.parts for each in _shards(survey, root, table, part, split)]
        planned.add(split, shards, table.version.rows)
        versions[root] = table.version
        own = (each.name for each in stores.files_in(survey, root) if each.name[len(root) :].startswith(_OWN_FOLDERS))
        survey.outdated |= set(own).difference(_index_files(survey, root, table, split))
    return replace(planned.layout(), tables=versions)
