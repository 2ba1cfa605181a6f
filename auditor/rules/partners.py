"""Learns what nearly all pairs of files agree on, and names the exceptions."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from math import isclose
from statistics import median
from typing import NamedTuple

from auditor.core import names
from auditor.core.finding import FINDINGS_PER_FILE, Finding, FindingCap, finding
from auditor.core.labels import Link, Measure
from auditor.core.text import plural
from auditor.core.vocabulary import Code, Severity
from auditor.rules.marks import FEW

_FEWEST_PAIRS = 8
_VARIED = 4  # distinct values, which do not agree by chance
_LARGEST_OFFSET = 2  # a header, or a frame at each end
_SLACK, _SLACK_SECONDS = 0.01, 0.05
_SPREAD = 10  # times the slack
_ROLE = re.compile(
    r"(?<![a-z])(in|out)(put)?s?(?![a-z])|(?<![a-z])(a|b|[lh][rq]|gt)(?![a-z])|source|target|left|right|low|high|nois|clean"
    r"|blur|sharp|rgb|depth|image",
    re.I,
)

Pair = tuple[str, str]
Measures = Mapping[str, Measure]


class _Length(NamedTuple):
    value: float
    unit: str


class Agreement(NamedTuple):
    exceptions: dict[Pair, str]
    is_telling: bool  # the values vary, so the files surely belong together


def findings(links: Sequence[Link], files: Collection[str], measures: Measures) -> Iterator[Finding]:
    cap = FindingCap(FINDINGS_PER_FILE, lambda _: None)
    if any(link.endings[0].endswith("/") for link in links):
        frames = Counter(f"{names.folder(name)}/" for name, each in measures.items() if each.width)
        files, measures = {*files, *frames}, {**measures, **{k: Measure(lengths=(n,)) for k, n in frames.items()}}
    for link in links:
        pairs = [(name, other) for name in files if (other := link.partner_of(name)) and other in files]
        measured = sorted(pair for pair in pairs if pair[0] in measures and pair[1] in measures)
        agreements = list(filter(None, (of_sizes(measured, measures), _of_lengths(measured, measures))))
        is_named = link.endings[0] != link.endings[1] or all(map(_ROLE.search, link.folders))
        if not (is_named or any(each.is_telling for each in agreements)):  # classes have namesakes by chance
            continue
        for (_, other), fact in {pair: fact for each in agreements for pair, fact in each.exceptions.items()}.items():
            cap.add(exception(other, fact))
        for each in (*_alone(link, files, len(pairs)), *_alone(link.reversed(), files, len(pairs))):
            cap.add(each)
        for each in _blank([other for _, other in measured], measures):
            cap.add(each)
    yield from dict.fromkeys(cap.findings())


def exception(file: str, fact: str) -> Finding:
    advice = "Restore the one that was changed."
    return finding(Code.ANNOTATION_INVALID, fact, advice, file=file, severity=Severity.WARNING)


def _are_few(exceptions: int, among: int) -> bool:
    return among >= _FEWEST_PAIRS and exceptions <= max(1, FEW * among)


def _blank(partners: Sequence[str], measures: Measures) -> Iterator[Finding]:
    blank = [name for name in partners if list(measures[name].lengths) == [0]]
    for name in blank if _are_few(len(blank), len(partners)) else ():
        yield finding(Code.VALUE_UNUSUAL, f"{name} is blank, unlike the other files of its kind.", file=name)


def _alone(link: Link, files: Collection[str], pairs: int) -> Iterator[Finding]:
    wanted = ((name, link.partner_of(name)) for name in files)
    alone = sorted((name, other) for name, other in wanted if other and other not in files)
    folders = set(map(names.folder, files)) if alone else set()
    alone = [
        (name, other) for name, other in alone if names.folder(other.rstrip("/")) in folders or not any(link.folders)
    ]
    for name, other in alone if _are_few(len(alone), pairs + len(alone)) else ():
        is_a_partner = len(suffix := names.stem(f"_{link.endings[1]}")[1:]) > 1 and suffix in name  # a_mask_1.png
        if not (is_a_partner or names.describes_data(name) or names.is_split(names.bare_stem(name))):
            fact = f"{other} is missing, although {name} is there, and {pairs} files like it have theirs."
            yield finding(Code.FILE_MISSING, fact, "Restore it.", file=other, severity=Severity.WARNING)


def of_sizes(pairs: Sequence[Pair], measures: Measures) -> Agreement | None:
    """Sizes agree if they are equal, or at one scale, as those of low and high resolution are."""
    every = {pair: (measures[pair[0]], measures[pair[1]]) for pair in pairs}
    sized = {pair: (one, other) for pair, (one, other) in every.items() if one.width and other.width}
    if not sized:
        return None
    scale = median(other.width / one.width for one, other in sized.values())
    scale = next(
        (each for each in (round(scale), 1 / (round(1 / scale) or 1)) if isclose(each, scale, rel_tol=0.03)), scale
    )
    slack = 0 if scale == 1 else max(1, scale)

    def agree(one: Measure, other: Measure) -> bool:
        ways = [other[:2], *([other[1::-1]] if one.turned or other.turned else [])]
        return any(
            abs(width - scale * one.width) <= slack >= abs(height - scale * one.height) for width, height in ways
        )

    usual = "have one size" if scale == 1 else f"differ {max(scale, 1 / scale):.3g} times"
    exceptions = {
        pair: f"{pair[1]} is {_size(other)} and {pair[0]} is {_size(one)}, where other pairs {usual}."
        for pair, (one, other) in sized.items()
        if not agree(one, other)
    }
    is_telling = scale != 1 or len({one[:2] for one, _ in sized.values()}) >= _VARIED
    return Agreement(exceptions, is_telling) if _are_few(len(exceptions), len(sized)) else None


def _size(measure: Measure) -> str:
    return f"{measure.width}x{measure.height}"


def _lengths(name: str, measure: Measure) -> list[_Length]:
    if measure.fps:
        return [_Length(round(measure.seconds * measure.fps), "frame")]
    if measure.seconds:
        return [_Length(measure.seconds, "second")]
    units = ("row", "column") if len(measure.lengths) > 1 else ("frame" if name.endswith("/") else "line",)
    return list(map(_Length, measure.lengths, units))


def _of_lengths(pairs: Sequence[Pair], measures: Measures) -> Agreement | None:
    lengths = {pair: [_lengths(name, measures[name]) for name in pair] for pair in pairs}
    found = []
    for first, second in product(range(2), repeat=2):
        both = {
            pair: (one[first], other[second])
            for pair, (one, other) in lengths.items()
            if one[first:] and other[second:]
        }
        if len(both) >= _FEWEST_PAIRS and (agreement := _of_one_length(both)):
            found.append(agreement)
    return min(found, key=lambda each: (not each.is_telling, len(each.exceptions)), default=None)


def _of_one_length(pairs: Mapping[Pair, tuple[_Length, _Length]]) -> Agreement | None:
    """Counts agree if they differ by the same few, and any lengths if they vary at one rate."""
    ones, others = ([pair[side].value for pair in pairs.values()] for side in (0, 1))
    units = [each.unit for each in next(iter(pairs.values()))]
    offset = median(other - one for one, other in zip(ones, others, strict=True))
    is_varied = min(len(set(ones)), len(set(others))) >= _VARIED
    if "second" not in units and abs(offset) <= _LARGEST_OFFSET:
        agree = [other - one == offset for one, other in zip(ones, others, strict=True)]
        is_sure = is_varied or (not offset and min(ones) > _VARIED and units[0] != units[1])
    else:
        rate = median(other / (one or 1) for one, other in zip(ones, others, strict=True))
        steps = [_SLACK_SECONDS if each == "second" else _LARGEST_OFFSET for each in units]
        slack = max(rate * steps[0], steps[1])
        agree = [abs(other - rate * one) <= slack + _SLACK * other for one, other in zip(ones, others, strict=True)]
        kept = [each for each, agrees in zip(others, agree, strict=True) if agrees] or [0]
        is_sure = is_varied and max(kept) - min(kept) >= _SPREAD * slack
        is_sure |= units[0] == units[1] == "second" and rate == 1
    if not (is_sure and _are_few(agree.count(False), len(agree))):
        return None
    exceptions = {
        pair: f"{pair[1]} has {_shown(other)}, but {pair[0]} has {_shown(one)}. In other pairs, they go together."
        for (pair, (one, other)), agrees in zip(pairs.items(), agree, strict=True)
        if not agrees
    }
    return Agreement(exceptions, is_varied)


def _shown(length: _Length) -> str:
    return f"{length.value:.4g} s" if length.unit == "second" else plural(int(length.value), length.unit)
