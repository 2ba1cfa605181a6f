"""Which images each COCO file lists. Only that list is read here, since a `stat` run plans too."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from auditor.core import names
from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.labels import Labels, StatedSize
from auditor.core.plan import Entry, Plan, Shard
from auditor.core.rewrites import Rows
from auditor.core.splits import may_lack_labels
from auditor.core.text import file_name
from auditor.core.vocabulary import Code, Severity
from auditor.layouts.locating import Locator
from auditor.layouts.vision import labelled_images
from auditor.layouts.vision.coco import finding_files
from auditor.layouts.vision.coco.images import Image, image_of
from auditor.layouts.vision.labelled_images import LabelledImages, Splits
from auditor.plan import patterns, stores
from auditor.plan.layout import Claim
from auditor.plan.survey import Survey
from auditor.readers.compression import Content
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.readers.reading import Reading
from auditor.readers.text.json_stream import JsonStream
from auditor.storage.stream import Stream, open_stream

_SAYS_NOTHING = re.compile(r"default|annotations?|_annotations\.coco|instances|results?|labels?|coco|dataset", re.I)


def _json_files(survey: Survey) -> list[Entry]:
    """The COCO files in the usual folders or, failing that (the format was stated), anywhere."""
    found = next(filter(None, (finding_files.at(survey, root) for root in labelled_images.roots(survey))), None)
    return sorted(found or finding_files.among(survey, survey.documents))


def _masks_of(survey: Survey, entry: Entry) -> list[Entry]:
    """Panoptic PNGs lie in a folder that is named like their JSON file, which an archive may have put elsewhere."""
    own = names.stem(names.base(entry.name))
    folders = [each for each in survey.listing.folders if names.base(each) == own and "panoptic" in own]
    inside = (each for folder in folders[:1] for each in survey.inside(folder))
    return [each for each in inside if each.name.endswith(".png") and not survey.selection.ignores(each.name)]


def _subset(name: str) -> str:
    """The subset in a file's name, such as train2017 in instances_train2017.json."""
    stem = names.stem(names.base(name))
    return finding_files.KINDS.sub("", stem, 1) or stem


def _splits_of(survey: Survey, files: Sequence[Entry]) -> tuple[dict[Entry, str], set[str]]:
    """Each file's split, and the unusual splits such as test-dev2017 or `all`, which may only repeat others."""
    name_of = labelled_images.split_namer(survey, [names.stem(each.name) for each in files])
    named = {each: stores.split_by_pattern(survey, each.name) or _worded(each, name_of) for each in files}
    splits, doubtful, any_is_named = {}, set(), any(named.values())
    for entry, split in named.items():
        subset = _subset(entry.name)
        names_a_subset = finding_files.KINDS.match(names.base(entry.name)) and not _SAYS_NOTHING.fullmatch(subset)
        if split:
            splits[entry] = split
        elif any_is_named or (names_a_subset and len(files) > 1):
            splits[entry] = subset
            doubtful.add(subset)
        else:
            splits[entry] = patterns.sole_split(survey)
    return splits, doubtful


def _worded(entry: Entry, name_of: Callable[[str], str | None]) -> str | None:
    """The split that the file's name gives, or else its folder's."""
    return name_of(names.stem(names.base(entry.name))) or name_of(names.folder(entry.name))


def _images_in(survey: Survey, entry: Entry, split: str) -> list[Image] | None:
    """The images that a file lists, or None after reporting why not. The reader reports malformed items."""
    if entry.kind != "file":
        return None
    try:
        with open_stream(survey.tree, entry, lambda _: survey.progress(0)) as stream:
            return list(_listed(stream))
    except Unreadable as error:
        survey.report(Code.UNREADABLE, f"{entry.name} cannot be read: {error}.", split=split, file=entry.name)
    except Damage as damage:
        survey.report(damage.code, f"{entry.name} {damage.what}", damage.advice, split=split, file=entry.name)
    return None


def _listed(stream: Stream) -> Iterator[Image]:
    if not stream.size:
        raise Damage(Code.FILE_EMPTY, "is empty.")
    if damage := impostor(stream.head(HEAD_BYTES)):
        raise damage
    document = JsonStream(Content(stream, None))
    for key in document.keys():  # noqa: SIM118
        if key == "images":
            yield from filter(None, map(image_of, document.items()))
            return
        document.skip()
    raise Damage(Code.METADATA_INVALID, "has no list of `images`.", "Restore it, or list it under `ignore`.")


def _with_unlisted(survey: Survey, splits: Splits, images: Sequence[Entry], unread: Collection[str]) -> Splits:
    """Adds the splits whose JSON is absent or damaged, with the images in their folders."""
    listed = {entry for entries in splits.values() for entry in entries}
    folders, more = {names.folder(entry.name) for entry in listed}, Splits()
    for split, entries in labelled_images.by_folders(survey, images).items():
        if split in splits or not folders.isdisjoint(names.folder(each.name) for each in entries):
            continue
        is_named = names.split_of(names.folder(entries[0].name), survey.words)
        if is_named or not splits:
            more[split] = entries
            if not (may_lack_labels(split) or split in unread or (unread and not is_named)):
                place = names.folder(entries[0].name)
                labelled_images.report_unlabelled(survey, split, entries, "no annotation file lists them", place)
    return splits | more


def _owners(split: str, images: Sequence[Entry], splits: Mapping[str, Sequence[Entry]]) -> tuple[str, ...]:
    if split in splits:
        return (split,)
    own = set(images)
    return tuple(name for name, entries in splits.items() if not own.isdisjoint(entries))


def _warn_of_absent(survey: Survey, lost: Mapping[str, str]) -> None:
    """Of a file that only repeats images of the splits, such as instances_minival.json."""
    if absent := [name for name in lost if not (survey.listing.hides(name) or survey.selection.excludes(name))]:
        fact = f"{file_name(absent[0])} is missing, although {lost[absent[0]]}."
        advice = "No split uses that file."
        survey.report(Code.FILE_MISSING, fact, advice, file=absent[0], count=len(absent), severity=Severity.WARNING)


class Coco(LabelledImages):
    name = "coco"
    record = "an image that the JSON lists"
    module = "auditor.layouts.vision.coco.reader"

    def found_at(self, survey: Survey, root: str) -> Claim | None:
        return finding_files.claim_at(survey, root)

    def rows(self, reading: Reading, stream: Stream, before: bytes | None, *, lists_records: bool) -> Rows:
        if reading.shard.reader != self.name:
            return super().rows(reading, stream, before, lists_records=lists_records)
        from auditor.layouts.vision.coco import rows
        from auditor.readers import row_hashes

        return row_hashes.compared(rows.rows_in(stream), before)

    def plan(self, survey: Survey) -> Plan:
        files = _json_files(survey)
        masks = {entry: _masks_of(survey, entry) for entry in files}
        every_mask = {mask for own in masks.values() for mask in own}
        images = [entry for entry in labelled_images.images_of(survey) if entry not in every_mask]
        split_of, doubtful = _splits_of(survey, files)
        locator = Locator(entry.name for entry in survey.listing.entries if entry not in every_mask)
        splits, parsed = defaultdict[str, list[Entry]](list), dict[Entry, list[Entry]]()
        absent = defaultdict[str, dict[str, str]](dict)
        sizes = defaultdict[str, dict[object, StatedSize]](dict)
        for entry, split in sorted(split_of.items(), key=lambda pair: not locator.has_folder_for(pair[0].name)):
            if (listed := _images_in(survey, entry, split)) is None:
                continue
            places = locator.locate([each.path for each in listed], entry.name, _subset(entry.name))
            for image, (name, present) in zip(listed, places, strict=True):
                if not present:
                    absent[split].setdefault(name, f"{entry.name} lists it as image {image.id}")
                elif image.sides and (name, image.sides) not in sizes[split]:
                    stated = StatedSize(entry.name, f"image {image.id}", name, split, *image.sides)
                    sizes[split][name, image.sides] = stated
            parsed[entry] = [
                survey.files[name] for name, present in places if present and not survey.selection.ignores(name)
            ]
            splits[split] += parsed[entry]
        kept = labelled_images.without_copies(splits, doubtful - survey.declared.keys())
        unused = splits.keys() - kept.keys()
        for split, lost in absent.items():
            if split in unused:
                _warn_of_absent(survey, lost)
            else:
                labelled_images.report_absent(survey, lost.items(), split)
        kept = _with_unlisted(survey, kept, images, {split_of[each] for each in files if each not in parsed})
        kept = labelled_images.with_patterns(survey, kept, images)
        owners = {
            entry: () if split_of[entry] in unused else _owners(split_of[entry], own, kept)
            for entry, own in parsed.items()
        }
        stated_sizes = (each for split, own in sizes.items() if split not in unused for each in own.values())
        return labelled_images.layout_of(
            survey,
            kept,
            Labels([each if each.split in kept else each._replace(split=None) for each in stated_sizes]),
            label_files=[
                Shard((entry,), splits=owners[entry], context=tuple(each.name for each in masks[entry]))
                for entry in parsed
            ],
            extras=labelled_images.by_splits(
                ((mask, split) for entry in parsed for mask in masks[entry] for split in owners[entry]),
                labelled_images.image_reader(survey),
            ),
            others_are="is listed by no annotation file",
        )
