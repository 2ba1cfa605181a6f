"""How far a feature's distribution has moved, and whether that is more than chance."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from auditor.core.field_names import is_part_of_a_date
from auditor.core.finding import Finding, finding
from auditor.core.sketch import Sketch, Sketches
from auditor.core.text import field_name, quoted
from auditor.core.vocabulary import Code, Severity

WORTH_A_WARNING = 0.15
_GONE_WORTH_A_WARNING = 0.05
_CHANCE = math.sqrt(math.log(2 / 1e-6) / 2)  # two samples of one distribution lie further apart once in a million
_DATE = re.compile(r"\d{4}[-/.]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|(19|20)\d\d[01]\d[0-3]\d")
_TIMES = ((19800101, 20991231), *((6e8 * unit, 4.1e9 * unit) for unit in (1, 1e3, 1e6, 1e9)))  # days; Unix times


class Movement(NamedTuple):
    """How far a distribution moved. `distance` runs from 0 to 1; up to `chance`, it may be sampling noise."""

    distance: float
    chance: float
    category: str | None = None  # the category whose share moved most
    gone: float = 0.0  # the share of the values that no longer occur

    def exceeds(self, limit: float) -> bool:
        return self.distance > max(limit, self.chance) or self.gone >= _GONE_WORTH_A_WARNING


def merged(shards: Iterable[Sketches], classes: Sequence[str] = ()) -> Sketches:
    """Merges the shards' sketches. Class folders are keyed by name, since their numbers can shift."""
    if not (shards := [each for each in shards if each]):
        return {}
    from auditor.rules import histograms  # it needs NumPy, which only a run at `pipeline` depth should wait for

    whole = histograms.merged(shards)
    if classes and "label" in whole and (numbered := whole["label"].categories):
        named = {classes[int(label)]: count for label, count in numbered.common.items()}
        whole["label"] = replace(whole["label"], categories=replace(numbered, common=named))
    return whole


def can_drift(name: str, sketch: Sketch) -> bool:
    """False for counters and times, which always move. Fields named as such have no distribution at all."""
    from auditor.rules import histograms

    if is_part_of_a_date(name):
        return False
    if sketch.categories:
        return not (sketch.categories.common and all(map(_DATE.match, sketch.categories.common)))
    if not sketch.numbers or sketch.numbers.ascending:
        return False
    low, high = map(histograms.unpacked(sketch.numbers).value_at, (0.05, 0.95))
    return not any(first <= low and high <= last for first, last in _TIMES)


def _chance(one: float, other: float) -> float:
    return _CHANCE * math.sqrt(1 / one + 1 / other)


def movement(before: Sketch | None, after: Sketch) -> Movement | None:
    """Compares two sketches. Returns None unless both have numbers or both have categories."""
    from auditor.rules import histograms

    if before and before.numbers and after.numbers:
        counts, category, gone = (before.numbers.worth, after.numbers.worth), None, 0.0
        distance = histograms.cumulative_distance(before.numbers, after.numbers)
    elif before and before.categories and after.categories:
        counts = before.categories.count, after.categories.count
        distance, category = histograms.category_distance(before.categories, after.categories)
        gone = histograms.share_gone(before.categories, after.categories)
    else:
        return None
    return Movement(distance, _chance(*counts), category, gone)


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.12g}"


def _middle(sketch: Sketch) -> str:
    from auditor.rules import histograms

    assert sketch.numbers
    histogram = histograms.unpacked(sketch.numbers)
    low, middle, high = (histogram.value_at(share) for share in (0.1, 0.5, 0.9))
    is_narrow = not histogram.shift or (_figure(low) == _figure(high) and low != high)
    low_text, text, high_text = (f"{each:,.7g}" if is_narrow else _figure(each) for each in (low, middle, high))
    return text if low == high else f"{text} (most from {low_text} to {high_text})"


def _share(sketch: Sketch, category: str) -> str:
    assert sketch.categories
    count, total, slack = sketch.categories.common.get(category, 0), sketch.categories.count, sketch.categories.slack
    return f"{count / total:.0%}" if count else f"{'at most ' if 200 * slack > total else ''}{slack / total:.0%}"


def how(before: Sketch, after: Sketch, moved: Movement) -> str:
    if after.numbers and before.numbers:
        return f"its median went from {_middle(before)} to {_middle(after)}"
    if moved.category is None:
        return "no value is common"
    shares = f"from {_share(before, moved.category)} to {_share(after, moved.category)}"
    gone = f", and values that made {moved.gone:.0%} are gone" if moved.gone > 1.1 * moved.distance else ""
    return f"{quoted(moved.category, 60)} went {shares}{gone}"


def least_that_counts(max_drift: float | None) -> float:
    return WORTH_A_WARNING if max_drift is None else min(max_drift, WORTH_A_WARNING)


def reported(name: str, sketch: Sketch, distance: float, since: str, story: str, max_drift: float | None) -> Finding:
    exceeded = max_drift is not None and distance > max_drift
    what = f"The {name.rpartition(' ')[2]} of {field_name(sketch.feature)}" if sketch.feature else field_name(name)
    beyond = f", above `max_drift` of {max_drift:g}" if exceeded else ""
    fact = f"{what} has moved by {distance:.2f} {since}{beyond}: {story}."
    severity = Severity.ERROR if exceeded else Severity.WARNING
    return finding(Code.DRIFT, fact, feature=sketch.feature or name, severity=severity)


def movements(before: Sketches, after: Sketches) -> Mapping[str, Movement]:
    pairs = ((name, movement(before.get(name), sketch)) for name, sketch in after.items())
    return {name: moved for name, moved in pairs if moved and can_drift(name, before[name])}


def since_baseline(before: Sketches, after: Sketches, max_drift: float | None) -> Iterator[Finding]:
    for name, moved in movements(before, after).items() if before != after else ():
        if moved.exceeds(least_that_counts(max_drift)):
            story = how(before[name], after[name], moved)
            yield reported(name, after[name], moved.distance, "since the baseline", story, max_drift)


def of_blanks(before: Sketches, after: Sketches, max_drift: float | None) -> Iterator[Finding]:
    """Reports drift in the share of blanks since the baseline. Only a rise counts."""
    for name, new in after.items():
        if (old := before.get(name)) and old.records and new.records:
            rise = Movement(new.blank_share - old.blank_share, _chance(old.records, new.records))
            if rise.exceeds(least_that_counts(max_drift)):
                story = f"its blanks went from {old.blank_share:.0%} to {new.blank_share:.0%}"
                yield reported(name, new, rise.distance, "since the baseline", story, max_drift)
