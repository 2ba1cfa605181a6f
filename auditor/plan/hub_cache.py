"""What Hugging Face's downloads leave: snapshots of a repository, and the publisher's hash of each file."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from auditor.core.errors import Unreadable
from auditor.core.file_selection import FileSelection
from auditor.core.globs import matcher
from auditor.core.listing import Listing, span_of
from auditor.core.plan import Entry, OwnChecksum, Plan
from auditor.core.spec import DatasetSpec
from auditor.core.text import brief, some, with_query_apart
from auditor.core.vocabulary import BYTES_ONLY, Code, Severity
from auditor.plan.survey import MALFORMED, NoPlan, Survey
from auditor.storage.digests import GIT_BLOB
from auditor.storage.locations import tree_at
from auditor.storage.stream import read_head
from auditor.storage.tree import Tree

SHARED_BLOBS = ".huggingface-shared-blobs"  # marks a folder of blobs that several repositories link to
_MAIN = "refs/main"
_SNAPSHOT = re.compile(r"snapshots/[0-9a-f]{40}")
_IN_A_SNAPSHOT = re.compile(r"/snapshots/[0-9a-f]{40}(/|$)")
_REPOSITORY = re.compile(r"((?:hub/)?(?:dataset|model|space)s--[^/]+)/snapshots")
_BLOB = re.compile(r"(?:^|/)blobs/([0-9a-f]{40}|[0-9a-f]{64})$")
_RECORDS = ".cache/huggingface/download/"
_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_CLOCK_SLACK = 1.0  # as the Hub's client allows
_RECORD_BYTES = 300
_MOST_LEVELS = 4
_DOWNLOAD = "Download it again."


def snapshots_in(listing: Listing) -> list[str]:
    """The snapshot folders, if the path is a repository's folder in the hub cache."""
    found = list(filter(_SNAPSHOT.fullmatch, listing.folders[span_of("snapshots", listing.folders)]))
    return found if found and {"blobs", "refs"}.intersection(listing.folders) else []


def is_repository(listing: Listing) -> bool:
    """Whether the path is a repository's folder in the hub cache, even one that has lost its snapshots."""
    has_main = "blobs" in listing.folders and bool(listing.entries.named(_MAIN))
    return has_main or bool(snapshots_in(listing))


def without_data(listing: Listing, folder: str) -> NoPlan:
    """The error for a snapshot that holds only side files."""
    if unfinished := [each.name for each in listing.entries if each.name.endswith(".incomplete")]:
        fact = f"The download never finished: {folder} holds no data, and {some(unfinished, 1)} is unfinished."
        return NoPlan(Code.INCOMPLETE, fact, _DOWNLOAD, unfinished[0])
    fact = f"{folder} holds no data: only side files were fetched of this revision, or a copy has lost its links."
    return NoPlan(Code.AMBIGUOUS, fact, "Download it, or set `path` to another snapshot.")


def _is_taken_whole(spec: DatasetSpec, listing: Listing) -> bool:
    """Whether the entry audits the whole repository folder: by `format: files`, or by patterns that start there."""
    if spec.format == BYTES_ONLY:
        return True
    patterns = tuple(each for each in FileSelection.of(spec).patterns if not each.startswith("**"))
    inside = (entry.name for entry in listing.entries)
    return bool(patterns) and any(map(matcher(patterns).fullmatch, inside))


def _refuse_several(listing: Listing) -> None:
    if repositories := [match[1] for match in map(_REPOSITORY.fullmatch, listing.folders) if match]:
        advice = f"Set `path` to one of: {some(repositories)}. `auditor discover` writes an entry for each."
        raise NoPlan(Code.AMBIGUOUS, "The path holds repositories of the hub cache.", advice)


def chosen_snapshot(spec: DatasetSpec, listing: Listing) -> str | None:
    """The snapshot folder to audit instead of the path, if any. Raises NoPlan."""
    if not is_repository(listing):
        if not (spec.format or FileSelection.of(spec).patterns):
            _refuse_several(listing)
        return None
    if _is_taken_whole(spec, listing):
        return None
    snapshots = snapshots_in(listing)
    if not (main := listing.entries.named(_MAIN)):
        if len(snapshots) == 1:
            return snapshots[0]
        fact = f"The cache holds several revisions, and no {_MAIN} says which is meant."
        raise NoPlan(Code.AMBIGUOUS, fact, f"Set `path` to one of: {some(snapshots)}.")
    try:
        revision = read_head(tree_at(spec.path), main, 100).decode(errors="replace").strip()
    except Unreadable as error:
        raise NoPlan(Code.UNREADABLE, f"{_MAIN} cannot be read: {error}.", "Check its permissions.", _MAIN) from None
    if not _SNAPSHOT.fullmatch(wanted := f"snapshots/{revision}"):
        raise NoPlan(Code.METADATA_INVALID, f"{_MAIN} holds `{brief(revision, 50)}`, not a commit.", _DOWNLOAD, _MAIN)
    if wanted in listing.unreadable:
        fact = f"{wanted} cannot be listed: {listing.unreadable[wanted]}."
        raise NoPlan(Code.UNREADABLE, fact, "Check its permissions.", wanted)
    if wanted not in snapshots:
        raise NoPlan(Code.FILE_MISSING, f"{wanted} is missing, although {_MAIN} names it.", _DOWNLOAD, wanted)
    return wanted


def is_in_snapshot(spec: DatasetSpec) -> bool:
    return bool(_IN_A_SNAPSHOT.search(spec.shown_path))


def _checksum(value: str, source: str) -> OwnChecksum:
    return OwnChecksum(GIT_BLOB if len(value) == 40 else "sha256", value, source)


def _of_blobs(survey: Survey) -> Iterator[tuple[str, OwnChecksum]]:
    """Checksums from link targets: a snapshot's files link to blobs, which are named by their hash."""
    for name in survey.files:
        target = name
        if path := survey.tree.local_path(name):
            survey.progress(0)
            with suppress(OSError):
                target = os.readlink(path)
        if blob := _BLOB.search(target):
            yield name, _checksum(blob[1], "its blob is named by")


def _of_tree(survey: Survey) -> Iterator[tuple[str, OwnChecksum]]:
    """Checksums from the repository listing that newer clients save. It helps when a copy has lost the links."""
    base, query = with_query_apart(survey.spec.path)
    repository, _, revision = base.rpartition("/snapshots/")
    with suppress(Unreadable, *MALFORMED):  # the client does without it too
        tree = tree_at(f"{repository}/trees{query}")
        if (entry := tree.stat(f"{revision}.json")).kind == "file":
            for name, facts in json.loads(read_head(tree, entry, entry.size))["files"].items():
                if name in survey.files and _HASH.fullmatch(value := facts.get("lfs_sha256") or facts["blob_id"]):
                    yield name, _checksum(value, "the repository's listing gives")


def _recorded(survey: Survey, tree: Tree, record: Entry, name: str) -> Iterator[tuple[str, OwnChecksum]]:
    """The checksum in a download's .metadata file, unless the data file was modified since."""
    survey.progress(0)
    with suppress(Unreadable, ValueError):
        _, value, written = read_head(tree, record, _RECORD_BYTES).decode().split()
        if _HASH.fullmatch(value) and survey.files[name].mtime_ns / 1e9 - _CLOCK_SLACK <= float(written):
            yield name, _checksum(value, "was recorded when it was downloaded")


def _of_downloads(survey: Survey, plan: Plan) -> Iterator[tuple[str, OwnChecksum]]:
    for record in (each for each in survey.ending_in(".metadata") if _RECORDS in each):
        folder, _, own = record.partition(_RECORDS)
        if survey.selection.ignores(name := folder + own.removesuffix(".metadata")):
            continue
        if name not in survey.files:
            _note_absent(survey, name, is_data=survey.types.by_name(name) is survey.types.named(plan.reader))
        elif survey.files[record].kind == "file":
            yield from _recorded(survey, survey.tree, survey.files[record], name)


def _of_download_above(survey: Survey) -> Iterator[tuple[str, OwnChecksum]]:
    """Checksums recorded in a parent folder, when the path is only a part of a download."""
    if not (local := survey.tree.local_path("")):
        return
    above = [*[Path(local)] * survey.listing.single_file, *Path(local).parents[:_MOST_LEVELS]]
    homes = (parent / _RECORDS / Path(local).relative_to(parent) for parent in above)
    if home := next(filter(os.path.isdir, homes), None):
        records = tree_at(str(home))
        for name in (each.name for each in survey.candidates):
            with suppress(Unreadable):
                if (record := records.stat(f"{name}.metadata")).kind == "file":
                    yield from _recorded(survey, records, record, name)


def _note_absent(survey: Survey, name: str, *, is_data: bool) -> None:
    """Reports a lost download. Only a warning for non-data (an unpacked archive), or once a baseline exists."""
    selection = survey.selection
    said = any(each.file == name for each in survey.findings)
    if not said and not survey.listing.hides(name) and selection.takes(name, as_data=True):
        severity = Severity.ERROR if is_data and not survey.last_pass else Severity.WARNING
        message, advice = f"{name} was downloaded, but is gone.", "Download it again, or list it under `ignore`."
        survey.report(Code.FILE_MISSING, message, advice, file=name, severity=severity)


def skip_blobs(survey: Survey) -> None:
    """Skips blobs/ when a whole repository folder is read, since the snapshots link to the same files."""
    if survey.spec.format != BYTES_ONLY and snapshots_in(survey.listing):
        survey.skipped.append("blobs")


def note_hashes(survey: Survey, plan: Plan) -> None:
    found = dict(_of_download_above(survey)) | dict(_of_downloads(survey, plan))
    if is_in_snapshot(survey.spec):
        found |= dict(_of_tree(survey))
    if is_in_snapshot(survey.spec) or snapshots_in(survey.listing):
        found |= dict(_of_blobs(survey))
    selection = survey.selection
    for name, checksum in found.items():  # a card and a licence are the publisher's too
        is_taken = selection.takes(name, as_data=True) or not (selection.closed or selection.excludes(name))
        is_skipped = name.startswith("blobs/") and "blobs" in survey.skipped
        if is_taken and not is_skipped and survey.files[name].kind == "file":
            survey.checksums[name] = checksum
