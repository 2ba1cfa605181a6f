"""Plain text and JSON objects. They lie beside nearly all data, so they are the records only where little else is."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from auditor.core import names, text_names
from auditor.core.plan import Entry
from auditor.core.splits import SPLIT_WORD
from auditor.plan import detection, roles
from auditor.plan.survey import Survey
from auditor.plan.tables import size_of
from auditor.readers.file_types import FileType, Typed
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.readers.text.json_values import starts_an_object
from auditor.readers.text.lines import as_text, is_text
from auditor.readers.text.tags import has_tags

_TEXT, _JSON = "text", "json"
_PROSE, _NEITHER = "prose", "neither"  # the first is text under an ending that does not say so
_START_BYTES = 4096
_FIRST_KEY = re.compile(rb'\s*\{\s*"[^"\n]*"\s*:')
_WORDS_IN_PROSE, _SHARE_IN_PROSE = 20, 0.85
_WITH_ROWS = tuple(f".{each}" for each in text_names.WITH_ROWS)
_LOOKS = 4
_MOST_ENDINGS = 300  # as many as a corpus may have languages
_CROWD = 20  # files in a folder, whose names may then be titles

_Plain = dict[FileType, Sequence[Entry]]


def with_types(survey: Survey, kinds: Typed, stated: FileType | None = None) -> Typed:
    """Gives their types to those files of no known type that hold the records."""
    kinds = kinds if stated else _without_tagged_tables(survey, kinds)
    if not (unknown := kinds.get(None, ())) or (stated and stated.name not in (_TEXT, _JSON)):
        return kinds
    if stated:
        plain = _plain(survey, unknown, stated.name)
        return _moved(kinds, _of_other_splits(survey, plain, kinds[stated]) if stated in kinds else plain)
    if any(kind and kind.traits.files_are_records and len(own) > roles.MOST_PREVIEWS for kind, own in kinds.items()):
        return kinds
    records = roles.record_files(survey, kinds)
    known = [each for own in records.values() for each in own]
    media = known if any(kind.traits.files_are_records for kind in records) else []
    if any(_split_of(survey, each) and not _is_about_data(each, media) for each in known):
        named = [each for each in unknown if _is_a_split(each) and not media]
        return _moved(kinds, _of_other_splits(survey, _plain(survey, named), known))
    if not (plain := _plain(survey, roles.without_companions(None, unknown, media))):
        return kinds
    main = max(plain, key=lambda kind: (bool(_split_of(survey, plain[kind][0])), size_of(plain[kind])))
    own, taken = plain[main], {each for entries in plain.values() for each in entries}
    others = (each for each in unknown if each not in taken and not names.is_document(each.name))
    if size_of(each for each in others if not names.describes_data(each.name)) > size_of(own):
        return kinds
    if known and not _outrank(survey, {main: own}, known, media):
        return kinds
    del plain[main]
    beside = _of_other_splits(survey, plain, own) if plain and _split_of(survey, own[0]) else {}
    return _moved({None: [*unknown, *known]}, beside | {main: own})


def _is_about_data(entry: Entry, media: Sequence[Entry]) -> bool:
    return not media and names.base(entry.name).startswith("meta")


def _without_tagged_tables(survey: Survey, kinds: Typed) -> Typed:
    """CoNLL is often named .tsv."""
    tables = kinds.get(csv := survey.types.named("csv"), ())
    are_tsv = tables and all(names.extension(each.name) == "tsv" for each in tables)
    if not (are_tsv and has_tags(detection.first_text(survey, tables[0]))):
        return kinds
    return {kind: own for kind, own in kinds.items() if kind is not csv} | {None: [*kinds.get(None, ()), *tables]}


def _outrank(survey: Survey, plain: _Plain, known: Sequence[Entry], media: Sequence[Entry]) -> bool:
    if media and not roles.only_illustrate(survey, media, plain):
        return False
    (own,) = plain.values()
    are_side_files = bool(media) or all(names.describes_data(each.name) for each in known)
    are_splits = all(_split_of(survey, each) for each in own)
    return roles.outweigh(own, known) or (are_splits and (are_side_files or size_of(own) > size_of(known)))


def _moved(kinds: Typed, plain: _Plain) -> Typed:
    if not (taken := {each for own in plain.values() for each in own}):
        return kinds
    typed: Typed = {kind: sorted((*kinds.get(kind, ()), *own)) for kind, own in plain.items() if own}
    return kinds | typed | {None: [each for each in kinds[None] if each not in taken]}


def _split_of(survey: Survey, entry: Entry) -> str | None:
    return names.meaning_of(names.split_of(entry.name, survey.words))


def _is_a_split(entry: Entry) -> bool:
    return names.is_split(names.base(entry.name).partition(".")[0])


def _of_other_splits(survey: Survey, plain: _Plain, known: Sequence[Entry]) -> _Plain:
    """As test.txt beside train.csv, where train.txt would be a list of ids."""
    taken = {None, *(_split_of(survey, each) for each in known)}
    return {kind: [each for each in own if _split_of(survey, each) not in taken] for kind, own in plain.items()}


def _plain(survey: Survey, unknown: Sequence[Entry], only: str | None = None) -> _Plain:
    """The files that may hold records. A few tell of all with their ending, so damaged ones go with the rest."""
    by_ending = defaultdict[str, list[Entry]](list)
    for entry in unknown:
        if not (survey.is_opaque(name := entry.name) or name.startswith(survey.stores_beside) or names.is_index(name)):
            by_ending[names.extension(name)].append(entry)
    found, lost = defaultdict[str, list[Entry]](list), list[Entry]()
    for ending, own in sorted(by_ending.items(), key=lambda pair: -len(pair[1]))[:_MOST_ENDINGS]:
        filled = [each for each in own if each.size]
        starts = (_starts_as(survey, each, only) for each in filled[:: len(filled) // _LOOKS + 1])
        if votes := Counter(filter(None, starts)):
            found[max(votes, key=lambda name: (votes[name], name != _NEITHER))] += own
        elif ending != _JSON:
            lost += (each for each in own if text_names.is_surely_text(each.name) or _ends_with_a_split(each))
    prose = found.pop(_PROSE, [])
    found[_TEXT] = found[_TEXT] or prose
    if found[_TEXT] or any(_is_a_split(each) or _ends_with_a_split(each) for each in lost):
        found[_TEXT] += lost
    plain = {
        survey.types.named(name): _in_splits(survey, _in_one_form(_without_metadata(own)))
        for name, own in found.items()
        if name != _NEITHER and only in (None, name)
    }
    return {kind: own for kind, own in plain.items() if kind and own}


def _ends_with_a_split(entry: Entry) -> bool:
    return bool(SPLIT_WORD.fullmatch(f".{names.extension(entry.name)}", 1))


def _starts_as(survey: Survey, entry: Entry, only: str | None) -> str | None:
    """None for a file that may be a damaged one."""
    start, ending = detection.first_bytes(survey, entry, _START_BYTES), names.extension(entry.name)
    if not any(start[:HEAD_BYTES]) or impostor(start[:HEAD_BYTES]):
        return None
    if ending == _JSON:
        return _JSON if starts_an_object(as_text(start)) or (_is_a_split(entry) and is_text(start)) else _NEITHER
    other = None if ending in text_names.EXTENSIONS else survey.types.checked_by_name(entry.name)
    if not is_text(start) or (other and other.fits_its_name(start)):
        return _NEITHER
    if only != _TEXT and ending == "txt" and _FIRST_KEY.match(start):
        return _JSON
    if ending == "ts":  # or else it is TypeScript
        return _TEXT if start.lstrip().startswith((b"#", b"@", b"%")) else _NEITHER
    if only == _TEXT or text_names.may_be_text(entry.name):
        return _TEXT
    return _PROSE if ending.isalpha() and _is_prose(as_text(start)) else _NEITHER


def _is_prose(text: str) -> bool:
    """Code, markup and numbers have far fewer words of letters alone."""
    words = [each.strip(".,;:!?\"'()") for each in text.split()]
    plain = [each for each in words if each.isalpha() or not each]
    return len(set(plain)) >= _WORDS_IN_PROSE and len(plain) >= _SHARE_IN_PROSE * len(words)


def _in_one_form(entries: list[Entry]) -> list[Entry]:
    """Of a.arff, a.ts and a.txt, or of a.conllu and a.txt, the first has the records and the others repeat them."""
    with_rows = [each for each in entries if names.uncompressed(each.name).endswith(_WITH_ROWS)]
    firsts = {names.stem(names.uncompressed(each.name)): each for each in reversed(with_rows)}
    if not firsts:
        return entries
    return [each for each in entries if firsts.get(names.stem(names.uncompressed(each.name)), each) == each]


def _without_metadata(entries: list[Entry]) -> list[Entry]:
    """Drops config.json, vocab.txt and the like. Labels stay where they are one side of parallel files."""
    crowds = Counter(names.folder(each.name) for each in entries)

    def is_metadata(name: str) -> bool:
        if crowds[names.folder(name)] > _CROWD:
            return names.describes_data(re.split(r"[-_ ]", names.bare_stem(name))[-1])
        return names.describes_data(name) or names.is_metadata(name) or text_names.is_a_word_list(name)

    dropped = {each for each in entries if is_metadata(each.name)}
    if sides := {each: shared for each in dropped for shared, side in [text_names.side_of(each.name)] if side}:
        folders = {names.folder(each.name) for each in sides}
        kept = (each.name for each in entries if each not in dropped and names.folder(each.name) in folders)
        partnered = {text_names.side_of(name)[0] for name in kept}
        dropped -= {each for each, shared in sides.items() if shared in partnered}
    return sorted(each for each in entries if each not in dropped)


def _in_splits(survey: Survey, entries: list[Entry]) -> list[Entry]:
    """Where most of it is in splits, the rest is notes, and needs no warning. But notes have no language's ending."""
    named = [each for each in entries if _split_of(survey, each) or text_names.ends_with_a_side(each.name)]
    return named if 2 * len(named) >= len(entries) or 2 * size_of(named) > size_of(entries) else entries
