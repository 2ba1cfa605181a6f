"""Applies the rules of feeds to a run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from statistics import median

from auditor.core.figures import Series
from auditor.core.finding import Finding, fact_of, finding
from auditor.core.partitions import DAY, Feed, Partition
from auditor.core.plan import Plan
from auditor.core.snapshot import FeedState, PendingFinding
from auditor.core.text import plural
from auditor.core.vocabulary import Code, Severity
from auditor.rules.evidence import Evidence
from auditor.rules.expectations import day_of
from auditor.rules.feeds import arrivals, contents
from auditor.rules.feeds.contents import PartitionFinding, Read
from auditor.rules.feeds.series import series_of
from auditor.rules.waivers import waived

_RECENT_DAYS, _DAYS_WITHOUT_A_BASELINE = 7, 56
_MANY_FILES = 7
_DAYS_TO_GROW_UP = 14


def undue_files(feeds: Iterable[Feed], plan: Plan, now: datetime) -> tuple[str, ...]:
    """The files of partitions not due yet. Those dated far ahead are left out, or they would long go unguarded."""
    undue = list[Partition]()
    for feed in feeds:
        periods = range(feed.periods.last_due(now) + 1, feed.periods.at(now + DAY) + 1)
        undue += [each for each in feed.partitions if each.period in periods]
    dates = {each.stamp.text for each in undue if each.stamp}
    beside = (each.name for each in plan.supporting_files() if any(date in each.name for date in dates))
    return tuple(sorted((*(name for each in undue for name in each.files), *beside)))


def unjudgeable(evidence: Evidence, now: datetime) -> Iterator[Finding]:
    """Yields findings that say why a feed, or part of it, cannot be checked."""
    if not evidence.spec.feed:
        return
    if not evidence.feeds and any(split.shards for split in evidence.plan.splits):
        fact = "The files have no dates in their names, and no modification times, so the feed cannot be judged."
        yield finding(Code.AMBIGUOUS, fact, "Remove `feed`, or date the names.")
    for feed in evidence.feeds:
        if _lacks_hours(feed):
            fact = f"`feed.every` is less than a day, but names such as {feed.partitions[-1].files[0]} give no hour."
            yield finding(Code.AMBIGUOUS, fact, "Set `every: 1d`, or put the hour in the names.", split=feed.split)
        files = sum(len(each.files) for each in feed.partitions)
        if not feed.partitions[0].stamp and len(feed.partitions) <= 2 and files >= _MANY_FILES:
            fact = (
                f"No date was recognised in the names, and by their modification times the {files} files form only "
                f"{plural(len(feed.partitions), 'partition')}, as after a copy. So there is no history yet."
            )
            yield finding(Code.ODDITY, fact, "Names such as 2026-12-03 would say more.", split=feed.split)
        if ahead := [each for each in feed.partitions if each.period > feed.periods.at(now + DAY)]:
            fact = f"{plural(len(ahead), 'partition')} dated in the future cannot be judged, such as {ahead[0].path}."
            yield finding(Code.ODDITY, fact, split=feed.split, file=ahead[0].path)


def _lacks_hours(feed: Feed) -> bool:
    stamps = [each.stamp for each in feed.partitions if each.stamp]
    return bool(feed.periods.are_hours and stamps) and not any(each.has_hour for each in stamps)


@dataclass
class Review:
    """Applies the feed rules to a run. `accept` can clear the findings."""

    evidence: Evidence
    now: datetime
    findings: list[Finding] = field(default_factory=list)
    to_replace: set[str] = field(default_factory=set)  # the files of partitions that have an error
    series: list[Series] = field(default_factory=list)
    _keys: set[str] = field(default_factory=set)
    _questioned: set[str] = field(default_factory=set)
    _pending: list[PendingFinding] = field(default_factory=list)

    def __post_init__(self) -> None:
        for feed in (each for each in self.evidence.feeds if not _lacks_hours(each)):
            current, last_due = feed.periods.at(self.now), feed.periods.last_due(self.now)
            reads = list(contents.reads_of(self.evidence, feed, current, last_due))
            gaps = self._of_arrivals(feed)
            self._of_contents(feed, reads)
            if self.evidence.wants(feed.split):
                self.series.append(series_of(feed, self.now, reads, gaps, self._questioned))

    @property
    def state(self) -> FeedState:
        spans = (
            (each.partitions[-1].period - each.partitions[0].period) * each.periods.every
            for each in self.evidence.feeds
        )
        return FeedState(
            self.evidence.undue,
            tuple(sorted(self._questioned)),
            tuple(sorted(self._keys | self.evidence.accepted)),
            tuple(self._pending),
            any(span < _DAYS_TO_GROW_UP * DAY for span in spans),
        )

    def _is_waived(self, found: Finding) -> bool:
        spec = self.evidence.spec
        return bool(spec.waivers) and waived(found, spec, day_of(spec, self.now)).severity is Severity.NOTE

    def _add(self, found: Finding) -> Finding:
        """Records a finding. Without `feed` in the entry it is only a warning, unless it exceeds `max_drift`."""
        if not self.evidence.spec.feed and found.code is not Code.DRIFT:
            found = replace(found, severity=Severity.WARNING)
        if self.evidence.wants(found.split):
            self.findings.append(found)
        return found

    def _of_arrivals(self, feed: Feed) -> dict[int, str]:
        """Returns the state of each absent period."""
        hidden = tuple(f"{place}/" for place in self.evidence.plan.unreadable)
        absent = [
            each
            for each in arrivals.absences(feed, self.now)
            if (self.evidence.spec.feed or not each.is_late) and not f"{each.path}/".startswith(hidden)
        ]
        self._keys.update(arrivals.key_of(feed, each) for each in absent)
        for found in arrivals.findings(feed, absent, self.evidence.accepted, self._is_waived):
            self._add(found)
        return {each.period: arrivals.state_of(feed, each, self.evidence.accepted, self._is_waived) for each in absent}

    def _of_contents(self, feed: Feed, reads: Sequence[Read]) -> None:
        evidence, accepted, traits = self.evidence, self.evidence.accepted, self.evidence.plan.main_traits
        last_due = feed.periods.last_due(self.now)
        noun = "file" if traits.files_are_records else "row" if traits.tabular else "record"
        for each in contents.of_volume(feed, reads, accepted, noun):
            if each.period <= last_due:
                self._raise(each)
            elif evidence.spec.feed and not self._is_waived(each.finding):
                self._pending.append(PendingFinding(feed.periods.due(each.period), fact_of(each.finding)))
        judged = self._judged_for_drift(feed, reads) if evidence.depth.deep else set()
        of_values = contents.of_values(feed, reads, accepted, judged, evidence.spec.max_drift)
        of_columns = contents.of_columns(evidence, feed, accepted) if evidence.spec.feed else ()
        for each in (*of_columns, *contents.of_blanks(feed, reads, accepted, noun), *of_values):
            self._raise(each)

    def _judged_for_drift(self, feed: Feed, reads: Sequence[Read]) -> set[int]:
        """The periods to check for drift: recent ones, unless barely begun, and under `max_drift` unguarded ones."""
        spec, baseline = self.evidence.spec, self.evidence.baseline
        counts = {each.period: each.records for each in reads}
        days = _DAYS_WITHOUT_A_BASELINE if spec.max_drift is not None and not baseline else _RECENT_DAYS
        first_recent = max(counts, default=0) - days * feed.periods.in_a_day
        judged = {each.period for each in reads if each.period >= first_recent}
        if spec.max_drift is not None and baseline:
            firm = baseline.files().keys() - baseline.provisional
            judged |= {each.period for each in reads if not firm.issuperset(each.partition.files)}
        for read in (each for each in reads if not each.is_due):
            usual = [counts[each] for each in feed.periods.comparable(read.period, counts)]
            if usual and 2 * read.records < median(usual):
                judged.discard(read.period)
        return judged

    def _raise(self, reported: PartitionFinding) -> None:
        if reported.key in self.evidence.accepted:
            return
        self._keys.add(reported.key)
        found, files = self._add(reported.finding), reported.files
        if not self._is_waived(found):
            self._questioned.update(files)
            self.to_replace.update(files if found.severity is Severity.ERROR else ())
