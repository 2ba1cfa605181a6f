"""Plans one shard for the tables beside media. Only their reader can tell which of them list files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from auditor.core import names
from auditor.core.file_selection import FileSelection
from auditor.core.globs import anywhere
from auditor.core.labels import Labels
from auditor.core.packed import Packed, column
from auditor.core.plan import Entry, Plan, Shard
from auditor.core.speakers import A_TURN
from auditor.core.spec import ListingSpec
from auditor.core.traits import Traits
from auditor.core.vocabulary import BYTES_ONLY, LISTINGS, Code
from auditor.plan import detection, roles
from auditor.plan.buckets import buckets
from auditor.plan.survey import Survey
from auditor.readers.codecs.kinds import ENDINGS, medium_of_file
from auditor.readers.file_types import Holds
from auditor.storage.locations import is_remote

_TABLE = re.compile(rf"\.(csv|tsv|json|jsonl|ndjson|parquet|txt|lst|list|scp)({names.COMPRESSED})?$", re.I)
_NO_PROMISE = re.compile(
    r"(?<![a-z])(bad|(black|block|deny)list|exclude|skip|fail|err|miss|broken|dup|invalid|ignore|reject|log|readme|licen"
    r"|notes?|todo|change|credit|source|url)"
    r"[^/]*\.(txt|lst|list)$",
    re.I,
)
_OUTSIDE = rf"""(/|\.\./)[^"'|,\n]{{0,500}}\.({"|".join(ENDINGS)})\b"""
_OUTSIDE_AS_A_STRING = re.compile(rf'(?<![\\"])"{_OUTSIDE}"', re.I)  # and not inside one, as in a web page
_OUTSIDE_IN_A_LINE = re.compile(rf"(^|['|,\s]){_OUTSIDE}", re.I)
_MEDIA_FIELD = re.compile(rf"""(image|video|audio)s?"\s*:[\s\[]*"[^":]*\.({"|".join(ENDINGS)})\"""", re.I)
_LOOKS, _LINES = 3, 100
_FEW_TABLES = 20


@dataclass(frozen=True)
class Beside:
    """The context of the listings shard: the dataset's files and the entry's settings."""

    files: Sequence[Entry]
    selection: FileSelection
    unreadable: tuple[str, ...]
    stated: tuple[ListingSpec, ...] | None
    root: str | None  # unless it is remote
    are_records: bool  # whether the tables are, so that their splits judge them


def with_tables(survey: Survey, plan: Plan, traits: Traits) -> Plan:
    stated = survey.spec.listings
    plain = [shard for shard in plan.supporting if shard.reader == BYTES_ONLY]
    records = _among_records(survey, plan) if stated is None else None
    if not (tables := records or _detected(survey, plan, plain) if stated is None else _stated(survey, plan, stated)):
        return plan
    files, unreadable = Packed.of_columns(Entry, survey.listing.entries), tuple(survey.listing.unreadable)
    root = None if is_remote(plan.root) else plan.root
    beside = Beside(files, survey.selection, unreadable, stated, root, bool(records))
    rest = [entry for shard in plain for entry in shard.files if entry not in tables]
    shard = Shard(tuple(sorted(tables)), reader=LISTINGS, context=beside)
    return replace(
        plan,
        supporting=(*plan.label_shards(), shard, *buckets(rest, reader=BYTES_ONLY)),
        traits={**plan.traits, LISTINGS: traits},
        labels=plan.labels or (None if plan.main_traits.medium == "image" else Labels()),
        repeats_files=plan.repeats_files or bool(stated or records),
    )


def _among_records(survey: Survey, plan: Plan) -> set[Entry]:
    """Tables of records that name media: conversations about what lies beside them, or paths that lead outside."""
    kind = survey.types.named(str(plan.reader))
    if plan.main_traits.medium or plan.label_shards():
        return set()
    if of_kaldi := {survey.files[each] for each in survey.ending_in("wav.scp") if not survey.selection.excludes(each)}:
        return {each for each in of_kaldi if each.kind == "file"}
    if not (kind and kind in survey.shares and kind.holds is Holds.ROWS):
        return set()
    tables = [shard.files[0] for split in plan.splits for shard in split.shards if shard.reader == kind.name]
    has_media = any(each and each.traits.medium for each in detection.sorting_of(survey).kinds)
    looked_at = () if is_remote(plan.root) else tables[:_LOOKS]
    heads = "\n".join(detection.some_text(survey, kind, each) for each in looked_at)
    names_media = _leads_outside(heads) or (A_TURN.search(heads) and _MEDIA_FIELD.search(heads))
    is_listing = names_media or (has_media and roles.has_conversations(survey, kind, tables))
    return {each for each in tables if _TABLE.search(each.name)} if is_listing else set()


def _leads_outside(heads: str) -> bool:
    """Listings are read a second time, so a corpus that merely mentions paths must not be taken for one."""
    lines = [each for each in heads.split("\n", _LINES)[:_LINES] if each and not each.startswith(("{", "["))]
    with_a_path = sum(bool(_OUTSIDE_IN_A_LINE.search(each)) for each in lines)
    return bool(_OUTSIDE_AS_A_STRING.search(heads)) or 2 * with_a_path >= len(lines) > 0


def _detected(survey: Survey, plan: Plan, plain: Sequence[Shard]) -> set[Entry]:
    """The tables that may list media. One named like a single image or recording is its sidecar, and is left out."""
    if not plan.main_traits.medium or plan.label_shards():
        return set()
    named = (entry for shard in plain for entry in shard.files if _TABLE.search(entry.name))
    tables = {entry for entry in named if not _NO_PROMISE.search(entry.name)}
    tables = {
        entry for entry in tables if not (names.is_leftover(names.base(entry.name)) or survey.is_opaque(entry.name))
    }
    if len(tables) <= _FEW_TABLES:
        return {each for each in tables if not any(f"{names.stem(each.name)}.{end}" in survey.files for end in ENDINGS)}
    stems = {names.stem(names.base(name)) for name in survey.files if medium_of_file(name)}
    return {entry for entry in tables if names.stem(names.base(entry.name)) not in stems}


def _stated(survey: Survey, plan: Plan, stated: Sequence[ListingSpec]) -> set[Entry]:
    tables = set[Entry]()
    parsed = {name for shard in plan.label_shards() for name in column(shard.files, "name")}
    for listing in stated:
        for pattern in listing.files:
            matched = [each for each in survey.candidates if anywhere((pattern,)).fullmatch(each.name)]
            if not (matched or survey.listing.unreadable):
                message = f"No file matches `{pattern}` in `listings`."
                survey.report(Code.FILE_MISSING, message, "Restore it, or correct the pattern.", file=pattern)
            tables |= {each for each in matched if each.kind == "file" and each.name not in parsed}
    return tables
