"""nnU-Net's folders, which are the Medical Segmentation Decathlon's too, and what their dataset.json promises."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from auditor.core import names
from auditor.core.labels import Labels, Masks, StatedSize
from auditor.core.plan import Entry, Plan
from auditor.layouts.vision import labelled_images
from auditor.layouts.vision.segmentation import cases
from auditor.layouts.vision.segmentation.cases import Case
from auditor.layouts.vision.segmentation.pairs import USUAL_SHARE
from auditor.plan.survey import Survey

DESCRIPTION = "dataset.json"
_SPLITS = {"Tr": "train", "Va": "validation", "Ts": "test"}
_SIZES = {"train": "numTraining", "validation": "numValidation", "test": "numTest"}
_CHANNEL = re.compile(r"(_\d{4}|__[A-Za-z]+)$")  # or named, as in HECKTOR, where each has a grid of its own


class _Promises(NamedTuple):
    ending: str | None = None
    channels: Sequence[str] = ()  # the ends of their stems
    values: Sequence[int] = ()
    sizes: dict[str, int] | None = None


def is_at(survey: Survey, root: str) -> bool:
    has_images, has_masks = (bool(survey.inside(root + each)) for each in ("imagesTr", "labelsTr"))
    return (has_images and has_masks) or ((has_images or has_masks) and root + DESCRIPTION in survey.files)


def _promises(survey: Survey, name: str) -> _Promises:
    if name in survey.files and (text := labelled_images.text_of(survey, name)) is not None:
        with survey.parsing(name):
            stated = json.loads(text)
            channels = stated.get("channel_names") or stated.get("modality") or {}
            sizes = {split: int(stated[key]) for split, key in _SIZES.items() if key in stated}
            ending = str(stated["file_ending"]) if "file_ending" in stated else None
            return _Promises(
                ending, [f"_{at:04d}" for at in range(len(channels))], _values(stated.get("labels", {})), sizes
            )
    return _Promises()


def _values(labels: Any) -> list[int]:
    """Version 1 gives names to numbers. Version 2 gives a number, or a region of several, to each name."""
    numbers = labels if all(each.isdigit() for each in labels) else labels.values()
    return sorted({int(each) for own in numbers for each in (own if isinstance(own, list) else [own])})


def _usual_ending(entries: Sequence[Entry]) -> str:
    endings = Counter(each.name[len(names.stem(names.uncompressed(each.name))) :] for each in entries)
    return next((ending for ending, _ in endings.most_common(1)), "")


def plan(survey: Survey, root: str) -> Plan:
    promises = _promises(survey, description := root + DESCRIPTION)
    training = [*survey.candidates.inside(f"{root}imagesTr"), *survey.candidates.inside(f"{root}labelsTr")]
    ending = promises.ending or _usual_ending(training)

    def by_stem(folder: str) -> dict[str, Entry]:
        own = (each for each in survey.candidates.inside(root + folder) if each.name.endswith(ending))
        return {each.name[len(root + folder) + 1 :].removesuffix(ending): each for each in own}

    has_channels = bool(promises.ending) or _have_channels(by_stem("imagesTr"), by_stem("labelsTr"))
    found = dict[str, list[Case]]()
    for mark, split in _SPLITS.items():
        own = _cases(by_stem(f"images{mark}"), by_stem(f"labels{mark}"), has_channels)
        channels = promises.channels or sorted({each for case in own.values() for each in case.channels})
        absent = _absent(own, mark, channels if has_channels else [""])
        split = labelled_images.as_declared(survey, split)
        labelled_images.report_absent(survey, ((root + name + ending, why) for name, why in absent), split)
        if own or mark == "Tr" or (promises.sizes or {}).get(_SPLITS[mark]):
            found[split] = [each for each in own.values() if each.channels]
    firsts = {name: [each.first for each in own] for name, own in found.items()}
    splits = cases.in_splits(survey, firsts, [each for own in found.values() for each in own])
    made = cases.plan(survey, splits, _labels(splits, description, promises))
    sizes = {} if survey.selection.patterns else promises.sizes or {}
    promised = (replace(each, promised=sizes.get(str(names.meaning_of(each.name)))) for each in made.splits)
    return replace(made, splits=tuple(promised))


def _have_channels(images: dict[str, Entry], masks: dict[str, Entry]) -> bool:
    """The Decathlon has all channels in one file, whose own number may have four digits."""
    return sum(_CHANNEL.sub("", each) in masks and each not in masks for each in images) > len(images.keys() & masks)


def _cases(images: dict[str, Entry], masks: dict[str, Entry], has_channels: bool) -> dict[str, Case]:
    found = defaultdict[str, Case](lambda: Case({}, []))
    for stem, entry in images.items():
        name = _CHANNEL.sub("", stem) if has_channels else stem
        found[name].channels[stem[len(name) :]] = entry
    for stem, entry in masks.items():
        found[stem].masks.append(entry)
    return dict(found)


def _absent(found: dict[str, Case], mark: str, channels: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each missing file, without its ending, and why it should be there."""
    with_masks = sum(bool(each.masks) for each in found.values())
    needs_masks = mark == "Tr" or with_masks >= (1 if mark == "Va" else USUAL_SHARE * len(found))
    for name, case in found.items():
        there = f"{(case.first if case.channels else case.masks[0]).name} is there"
        yield from ((f"images{mark}/{name}{each}", there) for each in channels if each not in case.channels)
        if needs_masks and not case.masks:
            yield f"labels{mark}/{name}", there


def _labels(splits: dict[str, list[Case]], description: str, promises: _Promises) -> Labels:
    """The channels of a case must lie on each other."""
    every = [(split, case) for split, own in splits.items() for case in own]
    masks = {mask.name: split for split, case in every for mask in case.masks}
    return Labels(
        sizes=[
            StatedSize(each.name, "", case.first.name, split)
            for split, case in every
            for channel, each in sorted(case.channels.items())[1:]
            if channel[1:].isdigit()
        ],
        masks=[Masks(masks, description, promises.values, is_promised=True)] if promises.values else [],
    )
