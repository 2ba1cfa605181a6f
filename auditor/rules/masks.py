"""Holds the values of masks against the class list, or else against each other."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set

from auditor.core.finding import Finding, finding
from auditor.core.labels import IGNORED, MOST_MASK_VALUES, Masks, Measure
from auditor.core.text import some
from auditor.core.vocabulary import Code
from auditor.rules.marks import FEW

_FEW_VALUES = 16
_RARE_CLASSES = 3  # that one mask may be alone in having
_FEWEST_MASKS = 8


def findings(masks: Masks, measures: Mapping[str, Measure]) -> Iterator[Finding]:
    measured = ((name, measures[name].values) for name in masks.splits if name in measures)
    values = {name: own for name, own in measured if own is not None}
    unlisted = {name: fact for name, own in values.items() if masks.file and (fact := _unlisted(own, masks))}
    if masks.is_promised or (masks.file and 2 * len(unlisted) < len(values)):
        for name, fact in unlisted.items():
            advice = "Mend the mask, or the list."
            yield finding(Code.ANNOTATION_INVALID, f"{name} {fact}.", advice, file=name, split=masks.splits[name])
        is_binary = all(len(each) <= 2 for each in values.values())  # one may have 255 for 1, which any list allows
        values = {name: own for name, own in values.items() if is_binary and name not in unlisted}
    advice = "Was it resized with interpolation, or saved on another scale?"
    for name, fact in _unlike_the_others(values).items():
        yield finding(Code.VALUE_UNUSUAL, f"{name} {fact}.", advice, file=name, split=masks.splits[name])


def _shown(values: Sequence[float] | Set[float]) -> str:
    return some(f"#{int(-each):06x}" if each < -1 else f"{each:g}" for each in sorted(values))


def _unlisted(values: Sequence[float], masks: Masks) -> str | None:
    if not values:
        return "has too many values for a mask"
    others = [each for each in values if each not in masks.allowed]
    return f"has values that {masks.file} does not list: {_shown(others)}" if others else None


def _unlike_the_others(values: Mapping[str, Sequence[float]]) -> dict[str, str]:
    if len(values) < _FEWEST_MASKS:
        return {}
    few = max(1, FEW * len(values))
    counts = Counter(each for own in values.values() for each in own)
    usual = {each for each, count in counts.items() if count > few}
    facts = {}
    if sum(not 0 < len(own) <= _FEW_VALUES for own in values.values()) <= few:
        crowded = (name for name, own in values.items() if not own)
        facts = dict.fromkeys(crowded, f"has over {MOST_MASK_VALUES} values, where the other masks have few")
    rare = {name: set(own) - usual for name, own in values.items() if not usual.issuperset(own)}
    for name, own in rare.items() if usual and len(rare) <= few else ():
        if not _may_be_classes(own, usual, set(values[name])):
            facts[name] = f"has pixels of {_shown(own)}, where the other masks have {_shown(usual)}"
    return facts


def _may_be_classes(rare: Set[float], usual: Set[float], own: Set[float]) -> bool:
    """Whether a mask's rare values are more classes: a few colours, or the next numbers, or the one to ignore."""
    if len(usual) == 2 and max(usual) not in own and {max(usual), *rare} == {1, 255}:
        return False
    rare, numbers = rare - set(IGNORED), usual - set(IGNORED)
    if any(each < 0 for each in (*usual, *rare)):
        return len(rare) <= _RARE_CLASSES
    is_numbered = max(numbers, default=0) < MOST_MASK_VALUES and usual != {0, 255}
    return not rare or (is_numbered and max(rare) <= 2 * max(numbers, default=0) + len(rare) + _RARE_CLASSES)
