"""Findings by kind, and what to run about them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from auditor.core.finding import Finding, stands_for
from auditor.core.run import Run
from auditor.core.standing import Sighting, Standing
from auditor.core.summary import recheck_command
from auditor.core.vocabulary import Code, Severity

_MOST_SHOWN = 50
_SEVERITIES = list(Severity)


@dataclass(frozen=True)
class Kind:
    code: Code
    severity: Severity
    count: int
    noun: str  # for what is counted
    splits: list[str]
    shown: list[tuple[int, Sighting]]  # each with the number that links to it
    has_more: bool
    advice: str | None  # the most common advice, shown only once


@dataclass(frozen=True)
class Findings:
    kinds: list[Kind]
    runs: list[Run]  # the runs that found them
    recheck: str | None

    def anchors(self) -> dict[str | None, int]:
        """Maps each file to the link number of its first shown finding."""
        shown = [pair for kind in self.kinds for pair in kind.shown]
        return {sighting.finding.file: number for number, sighting in reversed(shown)}


def findings_of(standing: Standing, dataset: str) -> Findings:
    sightings, by_kind = list(standing.findings()), defaultdict(list)
    for each in sightings:
        by_kind[each.finding.severity, each.finding.code].append(each)
    worst_first = sorted(by_kind, key=lambda kind: _SEVERITIES.index(kind[0]))
    kinds = [_kind(by_kind[kind], place * _MOST_SHOWN) for place, kind in enumerate(worst_first)]
    runs = list({each.run.id: each.run for each in sightings}.values())
    return Findings(kinds, runs, _recheck(standing, dataset))


def _kind(sightings: Sequence[Sighting], first_number: int) -> Kind:
    """Summarizes findings of one kind. Splits take turns, so that one with many does not crowd out the others."""
    by_split: dict[str | None, list[Sighting]] = defaultdict(list)
    for each in sightings:
        by_split[each.finding.split].append(each)
    shown = list(filter(None, chain.from_iterable(zip_longest(*by_split.values()))))[:_MOST_SHOWN]
    advice, times = Counter(each.finding.advice for each in shown).most_common(1)[0]
    return Kind(
        shown[0].finding.code,
        shown[0].finding.severity,
        sum(map(_count, by_split.values())),
        _noun([each.finding for each in sightings]),
        [split or "no split" for split in by_split] if any(by_split) else [],
        list(enumerate(shown, first_number)),
        len(shown) < len(sightings),
        advice if times > 1 else None,
    )


def _noun(findings: Sequence[Finding]) -> str:
    """A record may be wrong in several features."""
    if findings[0].record is None:
        return "finding"
    return "record" if len({each.feature for each in findings}) == 1 else "case"


def _count(sightings: Sequence[Sighting]) -> int:
    """Counts the findings, without adding up two runs' totals of the same ones."""
    by_run = Counter[int | None]()
    for found, run in sightings:
        by_run[run.id] += stands_for(found)
    return max(*by_run.values(), sum(stands_for(found) == 1 for found, _ in sightings))


def _recheck(standing: Standing, dataset: str) -> str | None:
    """The command that rechecks at the deepest open problem's depth, under the dataset's current name."""
    still_open = {each.run_id for each in standing.problems}
    runs = [run for run, _ in standing.witnesses if run.id in still_open]
    if not runs:
        return None
    deepest = replace(max(runs, key=lambda run: run.depth.rank), dataset=dataset)
    return recheck_command(deepest, tuple(each for run in runs for each in run.findings))
