"""Picks the files that hold the records, when no layout does. The other files are still checked."""

import re
from collections.abc import Container, Sequence

from auditor.core import names
from auditor.core.plan import Entry
from auditor.core.speakers import A_TURN, WHOLE_CONVERSATIONS
from auditor.plan import detection
from auditor.plan.survey import Survey
from auditor.plan.tables import size_of
from auditor.readers.codecs.kinds import medium_of_file
from auditor.readers.file_types import FileType, Holds, Typed

FEW_FILES = 5
MOST_PREVIEWS = 50
_MOST_TABLES_SEARCHED = 20
_RICHER = ("image", "audio", "video", None)  # on a tie the later wins: the earlier are its covers or tracks
FIGURES = re.compile(r"(^|/)(docs?|assets|fig(ure)?s?|plots?|screenshots?|examples?|static)/", re.I)
_WORD = re.compile(r"""[^\s,;"'|\[\]{}]+""")


def record_files(survey: Survey, found: Typed) -> dict[FileType, Sequence[Entry]]:
    """The record files by type: one type with a record per file, or any number of types with many per file."""
    known = {kind: entries for kind, entries in found.items() if kind and entries}
    loose = {kind: entries for kind, entries in known.items() if kind.traits.files_are_records}
    tables = {kind: own for kind, own in known.items() if kind not in loose and not _are_downloads(kind, found)}
    kind = max(loose, key=lambda each: (len(loose[each]), _RICHER.index(each.traits.medium)), default=None)
    media = loose[kind] if kind else []
    untyped = (each for each in found.get(None, ()) if not each.name.startswith(survey.stores_beside))
    unknown: Sequence[Entry] = [each for each in untyped if not names.is_document(each.name)]
    in_tables = [each for own in tables.values() for each in own]
    if len(in_tables) >= len(media) or len(unknown) > len(media):  # or else companions cannot change the outcome
        tables = {each: rest for each, own in tables.items() if (rest := without_companions(each, own, media))}
        unknown, in_tables = without_companions(None, unknown, media), [each for own in tables.values() for each in own]
    if not (media or tables) or outweigh(unknown, [*media, *in_tables] if unknown else []):
        return {survey.types.opaque: []}
    if (
        kind
        and kind.traits.medium
        and (chats := {k: own for k, own in tables.items() if has_conversations(survey, k, own)})
    ):
        return chats
    if kind and not (tables and only_illustrate(survey, media, tables)):
        return {kind: _without_figures(survey, media)}
    if any(each.is_archive for each in tables):  # text beside them is their labels
        return {each: own for each, own in tables.items() if not each.traits.text}
    return tables


def has_conversations(survey: Survey, kind: FileType, tables: Sequence[Entry]) -> bool:
    """Hugging Face's metadata is left out, since its loader goes by the media."""
    looked_at = [each for each in tables[:_MOST_TABLES_SEARCHED] if not names.is_hub_metadata(each.name)]
    if kind.traits.text:
        return any(A_TURN.search(detection.first_text(survey, each)) for each in looked_at)
    columns = (detection.columns_of(survey, kind, each) or () for each in looked_at if kind.traits.tabular)
    return any(name in WHOLE_CONVERSATIONS for own in columns for name in own)


def _without_figures(survey: Survey, media: Sequence[Entry]) -> Sequence[Entry]:
    """Drops a few README pictures in a top-level folder such as docs/, when the class folders lie deeper."""
    folders = tuple(f"{each}/" for each in survey.listing.folders if "/" not in each and FIGURES.match(f"{each}/"))
    rest = [each for each in media if not each.name.startswith(folders)] if folders else media
    are_few = 0 < 10 * (len(media) - len(rest)) < len(rest)
    return rest if are_few and all(each.name.count("/") > 1 for each in rest) else media


def without_companions(kind: FileType | None, entries: Sequence[Entry], media: Sequence[Entry]) -> Sequence[Entry]:
    """Drops sidecars: files with a media file's stem. A single pair is kept, as it may be a table and its chart."""
    if not (entries and media) or (kind and kind.holds is Holds.SAMPLES):
        return entries
    stems = {stem for each in entries if not names.is_split(stem := names.bare_stem(each.name))}
    shared = stems.intersection(names.bare_stem(each.name) for each in media)
    return [each for each in entries if names.bare_stem(each.name) not in shared] if len(shared) > 1 else entries


def _are_downloads(kind: FileType, found: Typed) -> bool:
    """Whether archives are mere downloads: the files beside them are large enough to have been unpacked from them."""
    own = found[kind]
    if not kind.is_archive or sum(each.name.endswith(".tar") for each in own) > 1:  # a series of plain tars is shards
        return False
    beside = (each for other, entries in found.items() if other is not kind for each in entries)
    return size_of(own) <= 2 * size_of(each for each in beside if not names.is_part_of_a_file(each.name))


def outweigh(unknown: Sequence[Entry], known: Sequence[Entry]) -> bool:
    are_many = len(unknown) > max(FEW_FILES, len(known))
    return size_of(unknown) > size_of(known) and (are_many or all(names.describes_data(each.name) for each in known))


def only_illustrate(survey: Survey, media: Sequence[Entry], tables: dict[FileType, Sequence[Entry]]) -> bool:
    """Whether media files are figures or previews of the tables, rather than the tables their labels."""
    others = [each for own in tables.values() for each in own]
    texts = [each for kind, own in tables.items() if kind.traits.text for each in own]
    are_few = len(media) <= max(MOST_PREVIEWS, len(others))
    are_light = are_few and size_of(media) < size_of(others)
    are_plots = are_few and texts and _are_pictures_in_one_folder(media)
    if not (len(media) <= FEW_FILES or are_light or are_plots or all(FIGURES.search(each.name) for each in media)):
        return False
    if all(names.describes_data(each.name) for each in others):
        return False
    if all(names.split_of(names.folder(each.name), survey.words) for each in media):
        return False
    return not name_media(survey, texts, {names.bare_stem(each.name) for each in media})


def _are_pictures_in_one_folder(media: Sequence[Entry]) -> bool:
    return len({names.folder(each.name) for each in media}) == 1 and medium_of_file(media[0].name) == "image"


def name_media(survey: Survey, texts: Sequence[Entry], stems: Container[str] = ()) -> bool:
    """Whether the first lines of some tables name a media file, or one of these stems."""
    heads = (detection.first_text(survey, each) for each in texts[:_MOST_TABLES_SEARCHED])
    words = (word for head in heads for word in _WORD.findall(head))
    return any(word in stems or (medium_of_file(word) and "://" not in word) for word in words)
