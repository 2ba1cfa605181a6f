"""The two passes over a shard's blocks: one collects a holdout, and the other looks for it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auditor.core.field_names import is_mask
from auditor.core.holdout import HeldRecord, HeldSize, HeldText, Match, Searched, Sought, is_within
from auditor.core.limits import MAX_PAIRS
from auditor.core.plan import Shard
from auditor.core.vocabulary import Code
from auditor.decode.checks import hashes
from auditor.decode.checks.near_hashes import Kind, hash_of_image, is_named_as_a_mask
from auditor.decode.checks.resemblance import Gallery
from auditor.decode.holdout import windows
from auditor.decode.holdout.contents import Contents, Image, Texts
from auditor.decode.holdout.letters import Letters
from auditor.decode.holdout.opening import Opened, Opener
from auditor.decode.holdout.text_index import TextIndex
from auditor.readers.codecs.pillow import mask_values
from auditor.readers.file_types import FileTypes
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Position

_WORDS = r"[^!-~]"  # a space, or a script that may have none


def _has_words(texts: Texts) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts.values, _WORDS)).as_py())


def _pictures(images: Sequence[Image]) -> list[tuple[Image, bytes]]:
    """Masks count only where they are alone, since those of different photographs look alike."""
    with_others = {each.row for each in images if not is_named_as_a_mask(each.field)}
    wanted = (each for each in images if not (is_named_as_a_mask(each.field) and each.row in with_others))
    hashed = ((each, *hash_of_image(each.encoded, each.kind)) for each in wanted)
    return [(image, digest) for image, digest, kind in hashed if kind is not Kind.BLANK]


def _is_a_mask(image: Image, place: Position, shard: Shard) -> bool:
    """Of a file or a member. Its name alone would not do, since photographs may be of face masks."""
    name = place.file if place.record is None else place.name
    return bool(name and is_mask(name) and (shard.splits or mask_values(image.encoded, image.kind)))


def _held_in(block: Block, shard: Shard, by: Sequence[str], *, with_text: bool) -> list[HeldRecord]:
    def is_chosen(field: str) -> bool:
        return not by or any(is_within(field, name) for name in by)

    contents = Contents(block, with_keys=False)
    texts, pictures = defaultdict[int, list[HeldText]](list), defaultdict(list)
    for field, rows, values in (each for each in contents.texts if is_chosen(each.field) and with_text):
        folded, has_words = Letters(values), pc.match_substring_regex(values, _WORDS).to_pylist()
        ends = folded.ends().tolist()
        for row, start, end, is_text in zip(rows.tolist(), [0, *ends], ends, has_words, strict=False):
            texts[row].append(HeldText(field, folded.letters[start:end], not (is_text or by)))
    masks = {each for each in contents.images if _is_a_mask(each, block.position(each.row), shard)}
    for image, digest in _pictures([each for each in contents.images if is_chosen(each.field) and each not in masks]):
        pictures[image.row].append((image.field, digest))
    with_words = {row: own for row, own in texts.items() if not all(each.is_a_word for each in own)}
    places, of_masks = map(block.position, range(len(block))), {each.row for each in masks} - with_words.keys()
    return [
        HeldRecord(str(file), record, with_words.get(row, ()), pictures.get(row, ()))
        for row, (file, record, *_) in enumerate(places)
        if row in pictures or row not in of_masks
    ]


def _opened(
    blocks: Iterator[Block], reading: Reading, opener: Opener
) -> Iterator[tuple[Iterable[Opened], list[Block]]]:
    """Yields what to look at, and the blocks to hand on after that."""
    for block in blocks:
        yield () if reading.options.opens_files else opener.of_block(block, reading), [block]
    if reading.options.opens_files:
        yield opener.of_files(), []


def collected(blocks: Iterator[Block], reading: Reading, types: FileTypes) -> Iterator[Block]:
    size, by, is_beside = HeldSize(), reading.options.held_by or (), reading.options.is_beside
    with_text = not (reading.traits.medium or is_beside)
    opener = Opener(reading, types, with_text=with_text, with_pictures=True)
    for opened, own in _opened(blocks, reading, opener):
        for block, _ in opened:
            records = _held_in(block, reading.shard, by, with_text=with_text)
            records = [each for each in records if each.pictures or not is_beside]
            size.add(records)
            reading.held += records
            if size.excess:
                reading.report(Code.LIMIT_EXCEEDED, reading.shard.name, f"is too large: {size.excess}.")
                return
        yield from own
    reading.searched = Searched().with_skips(opener.skipped)


@lru_cache(maxsize=1)  # a worker gets the same ones with each task
def _indexes(sought: tuple[Sought, ...]) -> list[tuple[str, TextIndex, Gallery]]:
    return [(each.digest, TextIndex(each), Gallery(hashes.of_digests([each.pictures]))) for each in sought]


def _in_order(texts: Sequence[Texts]) -> Texts:
    """All text as one stream, so that a copy is found across fields, turns and lines."""
    if len(texts) == 1:
        return texts[0]
    rows = np.concatenate([each.rows for each in texts])
    order = np.argsort(rows, kind="stable")
    return Texts("", rows[order], pa.concat_arrays([each.values for each in texts]).take(order))


def _found_in(
    texts: Sequence[Texts], images: Sequence[Image], sought: tuple[Sought, ...]
) -> Iterator[tuple[str, int, int, float]]:
    """Yields what was sought, its item, the row that has it, and their score."""
    if texts:
        _, rows, values = _in_order(texts)
        stream = Letters(values)
        seen = windows.at_each_stride(stream.letters)
        found = [(name, *each) for name, index, _ in _indexes(sought) for each in index.search(stream.letters, seen)]
        owners = rows[np.searchsorted(stream.ends(), [each[2] for each in found], "right")].tolist() if found else []
        yield from ((name, item, row, score) for (name, item, _, score), row in zip(found, owners, strict=True))
    if images and any(each.pictures for each in sought):
        pictures = _pictures(images)
        for name, index, gallery in _indexes(sought):
            for at, item, score in gallery.every_match(hashes.of_digests(digest for _, digest in pictures)):
                yield name, len(index) + item, pictures[at][0].row, score


def searched(blocks: Iterator[Block], reading: Reading, types: FileTypes) -> Iterator[Block]:
    sought, result, matches = reading.options.sought, Searched(), list[Match]()
    with_text = any(each.texts for each in sought) and (reading.options.opens_files or not reading.traits.medium)
    opener = Opener(reading, types, with_text=with_text, with_pictures=any(each.pictures for each in sought))
    for opened, own in _opened(blocks, reading, opener):
        for block, archive in opened:
            contents = Contents(block, with_keys=True)
            texts = contents.texts if with_text else []
            has_text = result.has_text or any(map(_has_words, texts))
            result = replace(result, has_text=has_text, has_pictures=result.has_pictures or bool(contents.images))
            for name, item, row, score in _found_in(texts, contents.images, sought):
                file, record, *_ = block.position(row)
                matches.append(Match(name, item, str(file), record, round(score, 3), archive))
            if len(matches) > MAX_PAIRS:
                result, matches = result.thinned(matches), []
            reading.progress(0)
        yield from own
    reading.searched = replace(result, matches=(*result.matches, *matches)).with_skips(opener.skipped)
