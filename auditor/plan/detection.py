"""Finds each file's type. Content outranks the name, and a damaged shard gets the type of its siblings."""

import io
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from typing import BinaryIO, cast

from auditor.core import names
from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.listing import Entries
from auditor.core.plan import Entry
from auditor.core.vocabulary import BYTES_ONLY
from auditor.plan import patterns
from auditor.plan.survey import Sorting, Survey
from auditor.readers.codecs import recordings
from auditor.readers.codecs.framing.source import Source
from auditor.readers.codecs.kinds import medium_of_file
from auditor.readers.compression import Content, compression_of, content_of
from auditor.readers.file_types import FileType, Typed
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.text.lines import TEXT_BYTES, as_text
from auditor.storage.stream import Stream, open_stream

_LOOKS_PER_FAMILY = 4
_BACKUPS = (".bak", ".backup", ".old", ".orig")
_MOST_LOOKS = 400


def _opened(survey: Survey, entry: Entry) -> AbstractContextManager[Stream]:
    """Opens a file without checking it: its reader reports any damage later."""
    survey.progress(0)
    return open_stream(survey.tree, entry)


def first_bytes(survey: Survey, entry: Entry, size: int = TEXT_BYTES) -> bytes:
    """Unpacked, or none if the file cannot be read."""
    with suppress(Unreadable):
        if entry.kind == "file":
            with _opened(survey, entry) as stream:
                return content_of(stream).take(size)
    return b""


def first_text(survey: Survey, entry: Entry) -> str:
    return as_text(first_bytes(survey, entry))


def some_text(survey: Survey, kind: FileType, entry: Entry) -> str:
    """The start of a table in text, or a binary one's paths as JSON, so that both can be searched alike."""
    if kind.traits.text:
        return first_text(survey, entry)
    with suppress(Damage, Unreadable):
        if entry.kind == "file":
            with _opened(survey, entry) as stream:
                return json.dumps(kind.some_paths(stream))
    return ""


def columns_of(survey: Survey, kind: FileType, entry: Entry) -> frozenset[str] | None:
    if entry not in survey.columns:
        survey.columns[entry] = None
        if entry.kind == "file" and entry.size:
            with suppress(Damage, Unreadable), _opened(survey, entry) as stream:
                survey.columns[entry] = kind.columns(stream, survey.spec.settings)
    return survey.columns[entry]


def _sniff(survey: Survey, entry: Entry, named: FileType | None) -> FileType | None:
    try:
        with _opened(survey, entry) as stream:
            if found := survey.types.by_head(head := stream.head(HEAD_BYTES), named):
                return found
            head = Content(stream, compression_of(head, zlib=True)).take(TEXT_BYTES)
    except Unreadable:
        return None
    found = survey.types.by_head(head[:HEAD_BYTES], named)
    return found if found or named else survey.types.by_text(as_text(head), entry.name)


def _name_decides(survey: Survey, named: FileType, found: FileType | None) -> bool:
    """Whether the name beats the content. A plug-in may wrap another format, or have too short a signature."""
    if named.is_plugin:
        return not named.signature
    return bool(found and found.is_plugin and found.name != survey.spec.format)


def _has_picture(survey: Survey, entry: Entry) -> bool | None:
    """Whether a media file has a video track, or None if that is unknown."""
    try:
        with _opened(survey, entry) as stream:
            source = Source(cast(BinaryIO, io.BufferedReader(stream)), entry.size)
            found = recordings.find(source)
            return found.container.has_picture(source) if found else None
    except Unreadable:
        return None


def _sort_out_sound(survey: Survey, kinds: Typed) -> None:
    """Reclassifies video files as audio if they have no picture, as is common in .mp4 and .webm."""
    audio, video = survey.types.of_medium("audio"), survey.types.of_medium("video")
    if video not in kinds or survey.spec.format == video.name:
        return
    files = [each for each in kinds[video] if each.kind == "file" and each.size]
    pictures = {_has_picture(survey, each) for each in files[:: len(files) // _LOOKS_PER_FAMILY + 1]} - {None}
    if pictures == {False} or (survey.spec.format == audio.name and audio not in kinds):
        kinds[audio] = [*kinds.get(audio, ()), *kinds.pop(video)]


def _is_copy_of_media(survey: Survey, name: str) -> bool:
    """Whether the name is a backup such as a.wav.bak, which loaders skip because of its extension."""
    original = survey.types.by_name(name.rpartition(".")[0]) if name.lower().endswith(_BACKUPS) else None
    return bool(original and original.traits.medium)


def types_of(survey: Survey, files: Iterable[Entry]) -> Typed:
    entries = Entries.of(files)
    kinds = Typed(entries.grouped(_single_records(survey, entries.column("name"))))
    others = kinds.pop(None, ())
    _sort_out_sound(survey, kinds)
    return kinds | {kind: [*kinds.get(kind, ()), *own] for kind, own in _by_content(survey, others).items()}


def _single_records(survey: Survey, files: Iterable[str]) -> Iterator[FileType | None]:
    """The type of each file whose name says that it is one record, and None for the others."""
    ending, alike, has_opaque_files = "/", None, bool(survey.spec.opaque)
    for name in files:
        if has_opaque_files and survey.is_opaque(name):
            yield None
        elif name.endswith(ending):  # media comes in long runs
            yield alike
        elif (named := survey.types.by_name(name)) and named.traits.files_are_records:
            if named.traits.medium and medium_of_file(name):
                ending, alike = f".{name.rpartition('.')[2]}", named
            yield named
        else:
            yield None


def _by_content(survey: Survey, entries: Iterable[Entry]) -> dict[FileType | None, list[Entry]]:
    """Groups files by type, opening only a few of each family (names that differ only in numbers or hashes)."""
    kinds = defaultdict[FileType | None, list[Entry]](list)
    families: dict[tuple[FileType | None, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        named = survey.types.by_name(entry.name)
        if survey.is_opaque(entry.name):
            kinds[None].append(entry)
        elif not entry.size and entry.name.endswith(".json") and names.is_split(names.bare_stem(entry.name)):
            kinds[survey.types.named("json")].append(entry)  # it has lost all that would tell
        elif not named and _is_copy_of_media(survey, entry.name):
            kinds[None].append(entry)
        elif not named and names.extension(entry.name) in survey.types.opaque.also_named:
            kinds[survey.types.opaque].append(entry)
        elif not named and (own := survey.types.checked_by_name(entry.name)) and not own.traits.text:
            kinds[None].append(entry)
        else:
            families[named, names.extension(entry.name) if named else names.family(entry.name)].append(entry)
    looks, seen = 0, defaultdict[str, Counter[FileType | None]](Counter)
    for (named, _), family in sorted(families.items(), key=lambda pair: -len(pair[1])):
        readable = [entry for entry in family if entry.kind == "file" and entry.size and not names.is_index(entry.name)]
        usual = seen[names.extension(family[0].name)]
        if looks >= _MOST_LOOKS and not named and usual:
            kinds[usual.most_common(1)[0][0]] += family
            continue
        chosen = readable[:: len(readable) // _LOOKS_PER_FAMILY + 1] if looks < _MOST_LOOKS else []
        looks, kind = looks + len(chosen), _type_of_family(survey, chosen, named)
        usual[kind] += 1
        kinds[kind] += family
    return kinds


def _type_of_family(survey: Survey, chosen: Sequence[Entry], named: FileType | None) -> FileType | None:
    seen = [_sniff(survey, entry, named) for entry in chosen[:1]]
    first = seen[0] if seen else None
    if not (first and (first is named or first.name == survey.spec.format)):
        seen += [_sniff(survey, entry, named) for entry in chosen[1:]]
    if named and (named in seen or None in seen or any(_name_decides(survey, named, each) for each in seen)):
        return named
    return max(
        filter(None, seen), key=lambda kind: (seen.count(kind), not kind.traits.files_are_records), default=named
    )


def sorting_of(survey: Survey) -> Sorting:
    if survey.sorting is None:
        matched = patterns.by_pattern(survey)
        taken = {entry for entries in matched.values() for entry in entries}
        others = [entry for entry in survey.candidates if entry not in taken] if taken else survey.candidates
        survey.sorting = Sorting(matched, others, {} if survey.spec.format == BYTES_ONLY else types_of(survey, others))
    return survey.sorting
