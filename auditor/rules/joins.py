"""Checks labels against the media that they describe."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from posixpath import dirname
from statistics import median

from auditor.core.finding import Finding, fact_of, finding
from auditor.core.labels import Measure, StatedLength, StatedSize
from auditor.core.places import Places
from auditor.core.text import file_name, some
from auditor.core.vocabulary import Code, Severity
from auditor.rules import masks, partners, scans
from auditor.rules.evidence import Evidence

_OTHER_UNIT = 100  # durations over this many times the real length are milliseconds or samples
_ROWS_THAT_SHOW_A_UNIT = 3


def findings(evidence: Evidence) -> Iterator[Finding]:
    labels, measures, split_at = evidence.labels(), evidence.measures(), _by_folder(evidence)
    for each in labels:
        wrong = list(_wrong_sizes(each.sizes, measures))
        is_doubted = each.sizes_are_guessed and 2 * len(wrong) > len(each.sizes) > 2
        yield from _at_another_scale(each.sizes, wrong, measures) if is_doubted else wrong
        yield from (found for own in each.masks for found in masks.findings(own, measures))
        yield from _too_small(each.smallest_side, measures, split_at) if each.smallest_side else ()
        if each.links and measures:
            of_partners = partners.findings(each.links, evidence.plan.names(), measures)
            yield from (replace(found, split=split_at(found.file or "")) for found in of_partners)
    yield from (replace(each, split=split_at(each.file or "")) for each in scans.of_series(measures))
    by_file = defaultdict(list)
    for length in (length for each in labels for length in each.lengths if length.media in measures):
        by_file[length.file].append(length._replace(split=length.split or split_at(length.media)))
    for lengths in by_file.values():
        yield from _too_short(lengths, measures)
    yield from _absent(evidence, split_at)


def _by_folder(evidence: Evidence) -> Callable[[str], str | None]:
    """Gives the split of a file that a listing names, if its folder has files of only one."""

    @cache
    def splits() -> dict[str, str | None]:
        owners: dict[str, str | None] = {}
        for split in evidence.plan.splits:
            for folder in {dirname(entry.name) for entry in split.files}:
                owners[folder] = None if folder in owners else split.name
        return owners

    return lambda name: splits().get(dirname(name))


def _wrong_sizes(sizes: Sequence[StatedSize], measures: Mapping[str, Measure]) -> Iterator[Finding]:
    """A mask that has several volumes need fit only one: it was drawn on that."""
    for _, own in groupby(sizes, lambda each: each.file if each.width is None else each):
        if all(misfits := [_wrong_size(each, measures) for each in own]):
            yield from filter(None, misfits[:1])


def _at_another_scale(
    sizes: Sequence[StatedSize], wrong: Sequence[Finding], measures: Mapping[str, Measure]
) -> Iterator[Finding]:
    """Where most masks do not have their image's size, it was a wrong guess that they must."""
    fact = f"{fact_of(wrong[0])} In all, {len(wrong)} of {len(sizes)} masks differ in size from their images."
    advice = "If they must not, restore them, and set `format: segmentation` to make this an error."
    yield finding(
        Code.ANNOTATION_INVALID, fact, advice, file=wrong[0].file, count=len(wrong), severity=Severity.WARNING
    )
    pairs = [(each.media, each.file) for each in sizes if each.media in measures and each.file in measures]
    if agreement := partners.of_sizes(pairs, measures):
        yield from (partners.exception(mask, fact) for (_, mask), fact in agreement.exceptions.items())


def _wrong_size(stated: StatedSize, measures: Mapping[str, Measure]) -> Finding | None:
    is_mask = stated.width is None
    real = measures.get(stated.media)
    said = measures.get(stated.file) if is_mask else Measure(stated.width or 0, stated.height or 0)
    advice = "Restore the one that was resized or replaced."
    if real and said and real.depth and said.depth and (fact := scans.misfit(stated, measures)):
        return finding(Code.ANNOTATION_INVALID, fact, advice, split=stated.split, file=stated.file)
    if not (real and real.width and said) or said[:2] == real[:2]:
        return None
    if (real.turned or said.turned) and (said.height, said.width) == real[:2]:
        return None
    verb = " is" if is_mask else f", {stated.place}: says"
    message = f"{stated.file}{verb} {said.width}x{said.height}, but {stated.media} is {real.width}x{real.height}."
    places = () if is_mask else (Places.of(stated.file, None, stated.media),)
    return finding(Code.ANNOTATION_INVALID, message, advice, split=stated.split, file=stated.file, places=places)


def _too_small(least: int, measures: Mapping[str, Measure], split_at: Callable[[str], str | None]) -> Iterator[Finding]:
    if small := [name for name, each in measures.items() if 0 < min(each.width, each.height) < least]:
        fact = f"Trainers skip images with a side of under {least} pixels: {some(small, 3)}."
        yield finding(Code.ODDITY, fact, file=small[0], split=split_at(small[0]), count=len(small))


def _is_a_multiple(fps: float, of: float) -> bool:
    return abs(fps - max(1, round(fps / of)) * of) <= fps / 100


def _too_short(lengths: Sequence[StatedLength], measures: Mapping[str, Measure]) -> Iterator[Finding]:
    """Reports media that is shorter than one label file states, or has another frame rate."""
    if len(lengths) >= _ROWS_THAT_SHOW_A_UNIT and not lengths[0].fps:
        if median(each.seconds - _OTHER_UNIT * measures[each.media].seconds for each in lengths) > 0:
            message = f"The durations in {lengths[0].file} are not in seconds, so they were not checked."
            yield finding(Code.ODDITY, message, file=lengths[0].file)
            return
    for stated in lengths:
        if stated.fps and (fps := measures[stated.media].fps) and not _is_a_multiple(fps, stated.fps):
            message = f"{stated.file}, {stated.place}: needs {stated.fps:g} fps, but {stated.media} has {fps:g}."
            yield finding(Code.ANNOTATION_INVALID, message, "Restore it.", split=stated.split, file=stated.media)
        if (real := measures[stated.media].seconds) + stated.slack >= stated.seconds:
            continue
        message = f"{stated.file}, {stated.place}: ends at {stated.seconds:g} s, but {stated.media} at {real:g} s."
        if stated.fps:
            yield finding(Code.SHARD_SIZE_MISMATCH, message, "Restore it.", split=stated.split, file=stated.media)
        else:
            advice = "Restore the recording, or mend the row."
            places = (Places.of(stated.file, None, stated.media),)
            yield finding(Code.ANNOTATION_INVALID, message, advice, split=stated.split, file=stated.file, places=places)


def _absent(evidence: Evidence, split_at: Callable[[str], str | None]) -> Iterator[Finding]:
    for row in (row for each in evidence.labels() for row in each.absent):
        message = f"{file_name(row.media)} is missing, although {row.file} names it in {row.place}."
        advice = "Restore it, or remove the row."
        yield finding(Code.FILE_MISSING, message, advice, split=split_at(row.media), file=row.media)


def involved(evidence: Evidence, blamed: Container[str | None]) -> Iterator[str]:
    """Where a label and its media disagree, a finding names one of the two files. Yields the other ones."""
    measures = evidence.measures()
    for labels in evidence.labels():
        yield from (row.file for row in labels.absent if row.media in blamed)
        yield from (each.media for each in labels.sizes if each.file in blamed and _wrong_size(each, measures))
        for each in (each for each in labels.lengths if each.media in measures):
            if each.media in blamed:
                yield each.file
            elif each.file in blamed and measures[each.media].seconds + each.slack < each.seconds:
                yield each.media
