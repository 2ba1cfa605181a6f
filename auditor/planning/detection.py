"""Tells which files are of which format. Bytes outrank names, and a damaged shard is known by its siblings."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping

from auditor.model.errors import Unreadable
from auditor.model.plan import Entry
from auditor.model.text import plural, some
from auditor.model.vocabulary import Code, Format
from auditor.planning import names
from auditor.planning.survey import NoPlan, Survey
from auditor.reading.compression import Content
from auditor.reading.encodings import UTF8, by_mark
from auditor.reading.impostors import HEAD_BYTES, compression_of, format_of
from auditor.storage.stream import Stream

_LOOKS_PER_FAMILY = 4
_MOST_LOOKS = 400
_TEXT_BYTES = 1 << 16
_TEXT = (Format.CSV, Format.JSONL)
_OUTNUMBERED = 10

Kinds = dict[Format | None, list[Entry]]


def _is_json_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _text_format(head: bytes, name: str) -> Format | None:
    text = head.decode(by_mark(head) or UTF8, "replace")
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) > 1 and _is_json_object(lines[0]):
        return Format.JSONL
    whole = lines[:-1][:20]
    if len(whole) < 2 or "\0" in text or names.is_document(name):
        return None
    even = (mark in whole[0] and len({line.count(mark) for line in whole}) == 1 for mark in ",;\t")
    return Format.CSV if any(even) else None


def sniff(survey: Survey, entry: Entry) -> Format | None:
    survey.progress(0)
    try:
        stream = Stream(survey.tree, entry)
        try:
            if found := format_of(head := stream.head(HEAD_BYTES)):
                return found
            head = Content(stream, compression_of(head, zlib=True)).take(_TEXT_BYTES)
            return format_of(head[:HEAD_BYTES]) or (
                None if names.format_by_name(entry.name) else _text_format(head, entry.name)
            )
        finally:
            stream.release()
    except Unreadable:
        return None


def kinds_of(survey: Survey, entries: Iterable[Entry]) -> Kinds:
    """Opens a few files of each family."""
    kinds: Kinds = defaultdict(list)
    families: dict[tuple[Format | None, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        named = names.format_by_name(entry.name)
        if named is Format.IMAGEFOLDER:
            kinds[named].append(entry)
        elif not named and names.extension(entry.name) in names.MEDIA:
            kinds[Format.FILES].append(entry)
        else:
            families[named, names.extension(entry.name) if named else names.family(entry.name)].append(entry)
    looks = 0
    for (named, _), family in sorted(families.items(), key=lambda pair: -len(pair[1])):
        readable = [entry for entry in family if entry.kind == "file" and entry.size and not names.is_index(entry.name)]
        chosen = readable[:: len(readable) // _LOOKS_PER_FAMILY + 1] if looks < _MOST_LOOKS else []
        looks += len(chosen)
        seen = [sniff(survey, entry) for entry in chosen[:1]]
        if not (seen and seen[0] and seen[0] in (named, survey.spec.format)):
            seen += [sniff(survey, entry) for entry in chosen[1:]]
        usual = max(filter(None, seen), key=lambda kind: (seen.count(kind), not kind.files_are_records), default=named)
        kinds[named if named and (named in seen or None in seen) else usual] += family
    return kinds


def choose(kinds: Mapping[Format | None, list[Entry]], unreadable: bool) -> Format:
    counts = {kind: len(entries) for kind, entries in kinds.items() if kind and entries}
    loose = {kind: count for kind, count in counts.items() if kind.files_are_records}
    packed = {kind: count for kind, count in counts.items() if kind not in loose and kind not in _TEXT}
    text = {kind: count for kind, count in counts.items() if kind in _TEXT}
    # A table of labels often lies beside images, and a preview or an archive beside other data.
    if loose and sum(loose.values()) >= max(_OUTNUMBERED * sum(packed.values()), sum(text.values())):
        return max(loose, key=lambda kind: (loose[kind], kind is Format.FILES))
    contenders = sorted(packed or text, key=lambda kind: -counts[kind])
    unknown = [entry for entry in kinds.get(None, ()) if not names.is_document(entry.name)]
    if contenders and not packed and len(unknown) > _OUTNUMBERED * sum(text.values()):
        contenders = []
    if len(contenders) == 1 or (contenders and counts[contenders[0]] >= _OUTNUMBERED * counts[contenders[1]]):
        return contenders[0]
    if contenders:
        mixed = ", ".join(plural(counts[kind], f"{kind} file") for kind in contenders)
        raise NoPlan(Code.AMBIGUOUS, f"The path holds {mixed}.", "Set `format`, or register each dataset by itself.")
    if unreadable:
        raise NoPlan(
            Code.UNREADABLE,
            "The format cannot be told, since part of the path cannot be read.",
            "Check its permissions.",
        )
    seen = some(entry.name for entries in kinds.values() for entry in entries) or "only side files"
    raise NoPlan(
        Code.AMBIGUOUS,
        f"The format cannot be told from what is there ({seen}).",
        "Set `format`; `files` takes any tree.",
    )
