"""Volumes whose masks are told by their names: in a folder such as `labels`, or beside them as case_seg.nii.gz."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from auditor.core import names
from auditor.core.labels import Labels
from auditor.core.plan import Entry, Plan
from auditor.layouts.vision import labelled_images
from auditor.layouts.vision.segmentation import cases
from auditor.layouts.vision.segmentation.cases import Case
from auditor.layouts.vision.segmentation.pairs import IMAGE_WORD, MASK_WORD, USUAL_SHARE, Words, by_analogy
from auditor.plan.survey import Survey
from auditor.plan.tables import size_of

_MASK = "~mask"  # as if it were the last channel
_VOLUME_WORD = re.compile(r"vol(ume)?s?|imaging|scans?")


def _words(name: str) -> tuple[Words, bool]:
    """The words of a path that tell its case and channel, and whether it is a mask."""
    words = re.findall(r"[^\W\d_]+|\d+", names.stem(names.uncompressed(name)).lower())
    rest = (each for each in words if not any(role.fullmatch(each) for role in (MASK_WORD, IMAGE_WORD, _VOLUME_WORD)))
    return tuple(rest), any(map(MASK_WORD.fullmatch, words))


def _form(entry: Entry) -> str:
    return names.family(names.without_split(entry.name))


def _masks(files: dict[Entry, tuple[Words, bool]], root: str) -> Iterator[tuple[Entry, Words]]:
    """Each mask with the words of its case. In s1/segmentations/liver.nii, beside s1/ct.nii, those are the folder's."""
    starts = {words[:at] for words, is_mask in files.values() if not is_mask for at in range(len(words) + 1)}
    masks = {entry: words for entry, (words, is_mask) in files.items() if is_mask}
    are_organs = starts.isdisjoint(masks.values())
    for entry, words in masks.items():
        home, _, folder = names.folder(entry.name[len(root) :]).rpartition("/")
        is_an_organ = are_organs and home[-1:].isdigit() and MASK_WORD.fullmatch(folder.lower())
        yield entry, _words(f"{home}/")[0] if is_an_organ else words


def cases_at(survey: Survey, root: str) -> list[Case]:
    """A volume goes with the mask whose words its own start with, as a_t1 and a_flair do with a_seg.

    There are no cases unless most volumes have a mask.
    """
    listed = (name for name in survey.ending_in(".nii", ".nii.gz") if name.startswith(root))
    files = {entry: _words(entry.name[len(root) :]) for entry in filter(None, map(survey.candidates.named, listed))}
    found = defaultdict[Words, Case](lambda: Case({}, []))
    for entry, words in _masks(files, root):
        found[words].masks.append(entry)
    unmatched = {}
    for entry, words in ((entry, words) for entry, (words, is_mask) in files.items() if not is_mask):
        if at := next((at for at in range(len(words), 0, -1) if words[:at] in found), 0):
            found[words[:at]].channels[" ".join(words[at:])] = entry
        else:
            unmatched[entry] = words
    channels = {
        (len(files[entry][0]) if name else _form(entry), name)
        for case in found.values()
        for name, entry in case.channels.items()
    }
    paired = sum(bool(each.channels) for each in found.values())
    if paired < 2 or 2 * paired < len(found) or 2 * size_of(files) < size_of(survey.candidates):
        return []
    for entry, words in unmatched.items():  # those that are named like volumes with masks
        forms = ((len(words) if words[at:] else _form(entry), " ".join(words[at:])) for at in range(1, len(words) + 1))
        if at := next((at for at, form in enumerate(forms, 1) if form in channels), 0):
            found[words[:at]].channels[" ".join(words[at:])] = entry
    placed = sum(len(each.channels) + len(each.masks) for each in found.values())
    return list(found.values()) if 2 * placed > len(files) else []


def plan(survey: Survey, found: Sequence[Case]) -> Plan:
    with_volumes = [each for each in found if each.channels]
    splits = cases.in_splits(
        survey, labelled_images.by_folders(survey, (each.first for each in with_volumes)), with_volumes
    )
    for split, own in splits.items():
        labelled_images.report_absent(survey, _unlisted(survey, _absent(own)), split)
    example = next(each for each in with_volumes if each.masks)
    orphans = (each.masks[0] for each in found if not each.channels and _form(each.masks[0]) == _form(example.masks[0]))
    absent = ((by_analogy(each.name, example.masks[0].name, example.first.name), each.name) for each in orphans)
    labelled_images.report_absent(survey, _unlisted(survey, absent), None)
    return cases.plan(survey, splits, Labels())


def _unlisted(survey: Survey, absent: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    return ((name, f"{partner} is there") for name, partner in absent if name not in survey.files)


def _absent(own: Sequence[Case]) -> Iterator[tuple[str, str]]:
    """Each mask or channel that a case lacks and most have, with a file of that case."""
    parts = [case.channels | ({_MASK: case.masks[0]} if case.masks else {}) for case in own]
    counts = Counter(each for case in parts for each in case)
    usual = [part for part, count in counts.items() if count >= USUAL_SHARE * len(own)]
    for case in parts:
        for lacking in (each for each in usual if each not in case):
            known = min(case)
            if example := next((each for each in parts if lacking in each and known in each), None):
                yield by_analogy(case[known].name, example[known].name, example[lacking].name), case[known].name
