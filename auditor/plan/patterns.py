"""The files that an entry's patterns name, and the damaged files that are named as shards are."""

import re
from collections.abc import Sequence

from auditor.core import names
from auditor.core.errors import Unreadable
from auditor.core.globs import matcher
from auditor.core.plan import Entry
from auditor.plan.survey import Survey
from auditor.readers.file_types import FileType, Typed
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.storage.stream import read_head

Splits = dict[str, list[Entry]]
IN_NO_SPLIT = "is in no split"


def by_pattern(survey: Survey) -> Splits:
    """The files of each split that has `files` patterns. A side file counts only if a pattern names it exactly."""
    splits = {}
    for name, split in survey.declared.items():
        if split.files:
            matches = matcher(split.files).fullmatch
            named = (each for each in split.files if each in survey.files and not survey.selection.excludes(each))
            spelled = [survey.files[each] for each in named]
            if spelled:  # with none there, the split is missing
                for absent in _absent(survey, split.files):
                    survey.missing(absent, "the split's list of files", name)
            splits[name] = sorted({*(entry for entry in survey.candidates if matches(entry.name)), *spelled})
    return splits


def _absent(survey: Survey, patterns: Sequence[str]) -> list[str]:
    literal = (each.removeprefix("./").rstrip("/") for each in patterns if not re.search(r"[*?\[]", each))
    return [each for each in literal if each not in survey.files and each not in survey.listing.folders]


def sole_split(survey: Survey) -> str:
    """The split for files whose names do not name one."""
    unplaced = [name for name, split in survey.declared.items() if not split.files]
    return unplaced[0] if len(unplaced) == 1 else "train"


def members(survey: Survey, kinds: Typed, own: FileType) -> list[Entry]:
    """The files of a type, plus those of unknown type that are named like its shards and may be damaged ones."""
    known = kinds.get(own, [])
    if survey.spec.format and (others := kinds.get(survey.types.named(own.also_reads)) if own.also_reads else None):
        known = sorted({*known, *(each for each in others if not known or names.split_of(each.name, survey.words))})
    extensions = {names.extension(entry.name) for entry in known}
    unknown = [each for each in kinds.get(None, ()) if not (names.is_index(each.name) or survey.is_opaque(each.name))]
    if not known:
        data = [entry for entry in unknown if not names.is_document(entry.name)]
        text = [entry for entry in unknown if names.extension(entry.name) in ("txt", "json")]
        return data or (text if own.traits.text else [])
    alike = (entry for entry in unknown if names.extension(entry.name) in extensions)
    if own.traits.text and not own.ending:  # undamaged files with this extension are usually not data
        alike = (each for each in alike if names.extension(each.name) in own.also_named)
        return sorted(
            {*known, *(each for each in alike if not names.is_metadata(each.name) and _is_wiped(survey, each))}
        )
    return sorted({*known, *(each for each in alike if _may_be_shard(survey, each))})


def _is_wiped(survey: Survey, entry: Entry) -> bool:
    head = survey.head(entry.name, HEAD_BYTES)
    return bool(impostor(head) or not head.strip() or head.startswith(b"\0\0\0\0"))


def _may_be_shard(survey: Survey, entry: Entry) -> bool:
    extension = names.extension(entry.name)
    if names.is_metadata(entry.name):
        return False
    if (
        names.split_of(entry.name, survey.declared)
        or "-of-" in entry.name
        or (extension and not names.is_document(entry.name))
    ):
        return True
    try:
        head = read_head(survey.tree, entry, HEAD_BYTES) if entry.kind == "file" else b""
    except Unreadable:
        return True
    return bool(impostor(head) or (not any(head) and (head or extension)) or (extension and head.startswith(b'{"')))
