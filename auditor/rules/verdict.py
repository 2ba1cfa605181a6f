"""Applies every rule, and makes a run of the findings."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import chain

from auditor.core.commands import command
from auditor.core.figures import Figures
from auditor.core.finding import Finding, FindingCap, advised, status_of, without_places
from auditor.core.observation import Repeats
from auditor.core.pairs import Pairs
from auditor.core.plan import SplitPlan
from auditor.core.run import Outcome, Run, Scope, SplitResult
from auditor.core.snapshot import Snapshot
from auditor.core.text import without_credentials
from auditor.core.vocabulary import BETWEEN_SPLITS, OF_FEEDS, OF_PAIRS, Cause, Code, Severity, Status, worst
from auditor.rules import (
    appends,
    arrays,
    bad_records,
    columns,
    counts,
    coverage,
    fixity,
    holdouts,
    joins,
    labels,
    outside,
    overlap,
    rot,
    schemas,
    settling,
)
from auditor.rules.changes import whole_fingerprint
from auditor.rules.evidence import Evidence
from auditor.rules.expectations import config_digest_of, day_of, expectations_of
from auditor.rules.feeds.review import Review, unjudgeable
from auditor.rules.file_maps import file_maps
from auditor.rules.split import SplitJudge
from auditor.rules.waivers import failing_on, unwaivable, waived

FINDINGS_PER_KIND = 200
_NOTHING_TO_RESTORE = (Code.FILE_UNEXPECTED, Code.INCOMPLETE, *OF_PAIRS, *OF_FEEDS)
_SEVERITIES = list(Severity)


def _firm(evidence: Evidence, judges: Collection[SplitJudge], repeats: Repeats, now: datetime) -> Iterator[Finding]:
    """The findings that `accept` cannot clear."""
    yield from (each for split in judges if not split.from_baseline for each in split.size_mismatch())
    yield from (*evidence.plan.findings, *evidence.findings)
    yield from (each for split in judges for each in split.findings())
    if evidence.plan.usable:
        yield from outside.findings(evidence)
        yield from joins.findings(evidence)
        yield from labels.findings(evidence)
        yield from schemas.between(evidence)
        yield from columns.between(evidence)
        yield from overlap.findings(evidence, repeats)
        yield from unjudgeable(evidence, now)


def _soft(
    evidence: Evidence, judges: Collection[SplitJudge], snapshot: Snapshot, firm: Sequence[Finding]
) -> Iterator[Finding]:
    """The findings that come only from differences with the baseline."""
    if not (evidence.baseline and evidence.plan.usable):
        return
    if evidence.new_version:
        yield fixity.new_version(evidence.plan)
    yield from (each for split in judges if split.from_baseline for each in split.size_mismatch())
    yield from labels.against_baseline(evidence)
    yield from (each for split in judges for each in split.drift())
    yield from (each for each in evidence.lost_in_tables if evidence.wants(each.split))
    if evidence.spec.changes == "append":  # or else its metadata file is held to its digest
        yield from arrays.losses(evidence.baseline, snapshot)
        yield from appends.in_another_encoding(evidence)
    said = {(each.code, each.file) for each in firm if each.file and each.severity is Severity.ERROR}
    damaged = {file for _, file in said}
    comparison = fixity.Comparison(evidence, evidence.baseline, snapshot)
    for each in chain(comparison.in_splits(), comparison.outside_splits()):
        if (each.code, each.file) not in said:
            yield fixity.of_damaged_file(each) if each.file in damaged else each


def _telling_our_own_failure_once(findings: list[Finding]) -> list[Finding]:
    """A reader's failure that names no file is the same for every shard."""
    ours = {each for each in findings if each.code is Code.READER_FAILED and each.file is None}
    others = (each for each in findings if each not in ours) if ours else findings
    return [*dict.fromkeys(replace(each, split=None) for each in ours), *others]


def _worst_first(damage: Iterable[Finding], changes: Iterable[Finding]) -> list[Finding]:
    """By severity. Within one, damage comes before changes, and in each a wrong count leads."""
    groups = (sorted(group, key=lambda each: each.code is not Code.SIZE_MISMATCH) for group in (damage, changes))
    return sorted(_without_repeated_emptiness(list(chain(*groups))), key=lambda each: _SEVERITIES.index(each.severity))


def _if_it_is_meant(evidence: Evidence, site: str, *, is_whole: bool) -> str:
    """Advice for an intended change. Only a deep run of all splits can rule out damage and be accepted."""
    names = [evidence.spec.name]
    if evidence.depth.deep and is_whole and not evidence.only_splits:
        return f"If the change is meant, run `{command('accept', names, ['--reason', 'planned change'], site)}`."
    options = [] if evidence.only_splits else ["--changed"]  # it finds all that a listing shows
    return f"If the change is meant, check it with `{command('audit', names, options, site)}`."


def judge(evidence: Evidence, site: str, started_at: datetime, finished_at: datetime) -> Outcome:
    spec, plan, today = evidence.spec, evidence.plan, day_of(evidence.spec, started_at)
    judges = {split.name: SplitJudge(evidence, split, today) for split in evidence.splits()} if plan.usable else {}
    feeds = Review(evidence, started_at)
    snapshot = replace(evidence.snapshot({name: each.snapshot for name, each in judges.items()}), feed=feeds.state)
    repeats = overlap.repeats_of(evidence) if plan.usable else Repeats()
    firm = [each for each in _firm(evidence, judges.values(), repeats, started_at) if evidence.wants(each.split)]
    leaks = holdouts.leaks_of(evidence)
    firm += chain(*((*each.findings, *each.notes) for each in evidence.holdouts), *(each.findings() for each in leaks))
    firm = firm if evidence.of_factory else _telling_our_own_failure_once(firm)
    firm += appends.unfinished_lines(evidence, firm)
    soft = [*_soft(evidence, judges.values(), snapshot, firm), *feeds.findings]
    rotten = rot.fresh(evidence, snapshot, soft)
    if hidden := {name: digest for name, digest in rot.lasting(evidence, snapshot).items() if name not in rotten}:
        soft = [*rot.findings(hidden, snapshot), *(each for each in soft if each.file not in hidden)]
        rotten = rotten | hidden
    bad = bad_records.listed(evidence, [*firm, *(each for each in soft if each.file in rotten)])
    excuse, waiting = waived if plan.usable else unwaivable, settling.Waiting(evidence)
    firm, soft = (waiting.standing([excuse(each, spec, today) for each in group]) for group in (firm, soft))
    snapshot = replace(snapshot, unsettled=waiting.files, rotten=rotten)
    obstacle = next((each.message for each in firm if each.severity in (Severity.ERROR, Severity.BLOCKED)), None)
    firm = list(appends.sparing_what_was_added(evidence, firm))
    firm = [*settling.noting_recent_writes(firm, snapshot, finished_at), *waiting.findings()]
    is_damaged = status_of(firm) is Status.FAILED or bool(rotten)
    if not (obstacle or is_damaged):
        way_on = _if_it_is_meant(evidence, site, is_whole=not waiting.obstacle)
        soft = [advised(each, way_on) if each.severity is Severity.ERROR else each for each in soft]
    every = _worst_first(
        firm + [each for each in soft if each.file in rotten], (each for each in soft if each.file not in rotten)
    )
    bad_count = bad_records.count(evidence, firm)
    every = list(map(without_places, every))
    sample = FindingCap(FINDINGS_PER_KIND, lambda each: each.split)
    for each in every:
        sample.add(each)
    splits = tuple(split.result(_status_of_split(name, every)) for name, split in judges.items())
    whole = whole_fingerprint(((split.name, split.fingerprint) for split in splits if split.shards), snapshot)
    has_unread_files = any(each.severity is Severity.BLOCKED and each.split is None for each in every)
    run = Run(
        id=None,
        dataset=spec.name,
        site=site,
        path=spec.shown_path,
        format=plan.format or spec.format,
        depth=evidence.depth,
        status=status_of(every),
        started_at=started_at,
        finished_at=finished_at,
        splits=splits or tuple(_unseen(evidence)),
        findings=tuple(map(without_places, sample.findings())),
        fingerprint=None if evidence.only_splits or has_unread_files else whole,
        coverage=coverage.coverage_of(evidence),
        detection=plan.detection,
        oldest_read_at=coverage.oldest_read(evidence, finished_at),
        overlap=overlap.summary(evidence, repeats) if plan.usable else None,
        cause=(Cause.DAMAGED if is_damaged else Cause.CHANGED) if status_of(every) is Status.FAILED else None,
        bad_records=bad_count,
        holdouts=tuple(each.result for each in leaks),
    )
    errors = [each for each in every if each.severity is Severity.ERROR]
    damaged = {each.file for each in errors if each.file and each.code not in _NOTHING_TO_RESTORE}
    return Outcome(
        run,
        _scope(evidence, today, errors, waiting.unchecked),
        snapshot,
        damaged=tuple(sorted(damaged | feeds.to_replace)),
        obstacle=obstacle or waiting.obstacle,
        config_digest=config_digest_of(spec, plan, today),
        figures=Figures(file_maps(snapshot, every, feeds.to_replace), tuple(feeds.series)),
        every_finding=every if len(every) > len(run.findings) else (),
        bad_records=bad,
        pairs=sum((*(each.pairs() for each in leaks), *repeats.pairs.values()), Pairs()),
        has_errors_waiting=waiting.has_errors,
        rewritten=appends.rewritten(evidence),
    )


def stricter(run: Run, codes: Collection[Code]) -> Run:
    """The run as it is with the warnings of these codes as errors."""
    findings = [failing_on(codes, each) for each in run.findings]
    splits = (replace(each, status=worst((each.status, _status_of_split(each.name, findings)))) for each in run.splits)
    cause = run.cause if tuple(findings) == run.findings else Cause.DAMAGED  # `accept` knows nothing of these codes
    findings.sort(key=lambda each: _SEVERITIES.index(each.severity))
    return replace(run, findings=tuple(findings), splits=tuple(splits), status=status_of(findings), cause=cause)


def _without_repeated_emptiness(findings: list[Finding]) -> list[Finding]:
    """The listing warns of an empty file that its reader, which sees the siblings, may call an error."""
    lost = {each.file for each in findings if each.code is Code.FILE_EMPTY and each.severity is Severity.ERROR}
    repeated = (Code.FILE_EMPTY, Severity.WARNING, 1)
    return [each for each in findings if each.file not in lost or (each.code, each.severity, each.count) != repeated]


def _status_of_split(name: str, findings: Iterable[Finding]) -> Status:
    return status_of(
        each for each in findings if each.split == name or (each.split is None and each.severity is Severity.BLOCKED)
    )


def _involved(evidence: Evidence, errors: Sequence[Finding]) -> tuple[str, ...]:
    names = set(joins.involved(evidence, {each.file for each in errors}) if errors else ())
    if any(each.code in (Code.SPLIT_OVERLAP, Code.DUPLICATE_RECORDS) for each in errors):
        names.update(overlap.involved(evidence))
    return tuple(sorted(names))


def _scope(evidence: Evidence, today: date, errors: Sequence[Finding], waiting: Collection[Code]) -> Scope:
    spec, unread = evidence.spec, coverage.unread(evidence)
    unchecked: set[str] = {*waiting, *(BETWEEN_SPLITS if evidence.only_splits else ())}
    if spec.duplicates and evidence.repeats is None:
        unchecked |= {Code.SPLIT_OVERLAP, Code.DUPLICATE_RECORDS}
    if spec.holdouts and (not evidence.holdouts or any(each.findings for each in evidence.holdouts)):
        unchecked.add(Code.HOLDOUT_OVERLAP)
    expectations = expectations_of(spec, today)
    return Scope(
        spec.shown_path,
        spec.registry,
        expectations,
        evidence.only_splits,
        tuple(sorted(unchecked)),
        unread,
        _involved(evidence, errors),
        spec.keeps_baseline,
        without_credentials(evidence.plan.root) or None,
    )


def _unseen(evidence: Evidence) -> Iterator[SplitResult]:
    """Results for the splits of a dataset that could not be read: they have an expected size, but no count."""
    in_baseline = evidence.baseline.splits if evidence.baseline else {}
    for name in filter(evidence.wants, dict.fromkeys((*evidence.spec.declared_splits(), *in_baseline))):
        expected = counts.expected_of(evidence, SplitPlan(name))
        size, source, minimum = expected or (None, None, False)
        yield SplitResult(
            name,
            Status.INCONCLUSIVE,
            size,
            source,
            minimum,
            complete=False,
            format=evidence.plan.format or evidence.spec.format,
        )
