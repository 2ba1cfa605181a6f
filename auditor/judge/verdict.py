"""Applies every rule, and makes a run of the findings."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from auditor.judge import classes, counts, factories, fixity, overlap, schemas, shards
from auditor.judge.changes import combined, fingerprint
from auditor.judge.evidence import Evidence
from auditor.judge.terms import day_of, terms_of
from auditor.judge.waivers import waived
from auditor.model.finding import Finding, Sample, status_of
from auditor.model.observation import merged
from auditor.model.plan import SplitPlan
from auditor.model.run import Outcome, Run, SplitResult
from auditor.model.snapshot import Snapshot, SplitSnapshot
from auditor.model.vocabulary import Code, Depth, Format, Severity, Status

FINDINGS_PER_KIND = 200
_NOTHING_TO_RESTORE = (Code.FILE_UNEXPECTED, Code.DUPLICATE_RECORDS, Code.SPLIT_OVERLAP, Code.INCOMPLETE)
_SEVERITIES = list(Severity)


class _SplitJudge:
    def __init__(self, evidence: Evidence, plan: SplitPlan) -> None:
        self._evidence, self._plan, self._seen = evidence, plan, evidence.seen(plan)
        self._expected, self._found = counts.expected_of(evidence, plan), counts.found_of(evidence, plan)
        self._faults = list(dict.fromkeys(fault for seen in self._seen for fault in seen.faults))
        own = (each for each in evidence.plan.findings if each.split in (None, plan.name))
        self._blocked = any(each.severity is Severity.BLOCKED for each in (*own, *self._faults))
        self._complete = all(seen.complete for seen in self._seen) and not self._blocked
        self._profile = merged(seen.profile for seen in self._seen)
        self.snapshot = SplitSnapshot(evidence.states(plan), self._found, plan.classes)

    @property
    def from_baseline(self) -> bool:
        return self._expected is not None and self._expected.source == "baseline"

    def size_mismatch(self) -> Iterator[Finding]:
        expected, found = self._expected, self._found
        if expected is None or found is None or expected.met_by(found):
            return
        factory = self._evidence.container is Format.FACTORY
        # What we could not look at may be there, and an endless pipeline has its own finding.
        if (found < expected.size and self._blocked) or (factory and not self._complete):
            return
        why = counts.explanation(expected.size, found, self._seen) if factory else None
        yield replace(counts.size_mismatch(expected, found, self._complete, why), split=self._plan.name)

    def findings(self) -> Iterator[Finding]:
        return (replace(each, split=self._plan.name) for each in self._findings())

    def _findings(self) -> Iterator[Finding]:
        evidence, plan, expected, found = self._evidence, self._plan, self._expected, self._found
        declared = classes.declared_classes(evidence, plan)
        yield from (classes.with_hint(fault, declared, self._profile) for fault in self._faults)
        short = bool(expected and found is not None and found < expected.size and not self._blocked)
        yield from shards.empty_files(evidence, plan, short)
        yield from shards.shard_counts(evidence, plan)
        confirmed = found is not None and (
            found == plan.hinted or bool(expected and not expected.minimum and expected.size == found)
        )
        yield from shards.end_markers(evidence, plan, confirmed)
        yield from shards.duplicate_shards(evidence, plan)
        yield from schemas.within(evidence, plan)
        yield from counts.other_promises(evidence, plan, expected, found, self._complete)
        yield from counts.promised_bytes(evidence, plan)
        yield from classes.published_classes(evidence, plan)
        for seen in self._seen:
            yield from fixity.manifest_mismatches(evidence.plan, seen)
        if evidence.container is Format.FACTORY:
            yield from factories.findings(evidence.spec.split(plan.name), self._seen)
        if self._complete and not short:
            yield from classes.empty_classes(declared, self._profile)

    def result(self, status: Status) -> SplitResult:
        evidence, plan, expected, found = self._evidence, self._plan, self._expected, self._found
        batches = None
        if evidence.container is Format.FACTORY and found is not None:
            batches = sum(seen.factory.batches for seen in self._seen if seen.factory)
        elif evidence.depth is Depth.PIPELINE and found is not None:
            batches = -(-found // evidence.spec.batch_size)
        return SplitResult(
            name=plan.name,
            status=status,
            expected=expected.size if expected else None,
            expected_from=expected.source if expected else None,
            expected_is_minimum=bool(expected and expected.minimum),
            found=None if not found and self._blocked else found,
            complete=self._complete,
            shards=len(plan.shards),
            bytes=sum(shard.size for shard in plan.shards),
            batches=batches,
            fingerprint=fingerprint(self.snapshot.files),
            element_spec=next((seen.element_spec for seen in self._seen if seen.element_spec is not None), None),
            profile=classes.shown_profile(evidence, plan, self._profile),
            pipeline=factories.facts_of(self._seen),
        )


def snapshot_of(evidence: Evidence) -> Snapshot:
    """The listing alone."""
    splits = {split.name: SplitSnapshot(evidence.states(split), None, split.classes) for split in evidence.splits()}
    return Snapshot(splits, evidence.plan.metadata)


def judge(evidence: Evidence, site: str, started_at: datetime, finished_at: datetime) -> Outcome:
    spec, plan = evidence.spec, evidence.plan
    judges = {split.name: _SplitJudge(evidence, split) for split in evidence.splits()} if plan.usable else {}
    snapshot = Snapshot({name: each.snapshot for name, each in judges.items()}, plan.metadata)
    # Only what the baseline alone objects to can be accepted.
    firm = [each for split in judges.values() if not split.from_baseline for each in split.size_mismatch()]
    firm += [each for each in (*plan.findings, *evidence.findings) if evidence.wants(each.split)]
    firm += [each for split in judges.values() for each in split.findings()]
    firm += [each for seen in evidence.listed_only for each in (*seen.faults, *fixity.manifest_mismatches(plan, seen))]
    soft = [each for split in judges.values() if split.from_baseline for each in split.size_mismatch()]
    if plan.usable:
        firm += [*schemas.between(evidence), *overlap.findings(evidence)]
        said = {(each.code, each.file) for each in firm if each.file and each.severity is Severity.ERROR}
        damaged = {file for _, file in said}
        changed = (each for each in fixity.against_baseline(evidence, snapshot) if (each.code, each.file) not in said)
        soft += [fixity.unacceptable(each) if each.file in damaged else each for each in changed]
    today = day_of(spec, started_at)
    firm, soft = ([waived(each, spec.waivers, today) for each in group] for group in (firm, soft))
    every = sorted(
        firm + soft, key=lambda each: (_SEVERITIES.index(each.severity), each.code is not Code.SIZE_MISMATCH)
    )
    sample = Sample(FINDINGS_PER_KIND, lambda each: each.split)
    for each in every:
        sample.add(each)
    splits = tuple(
        split.result(
            status_of(
                each
                for each in every
                if each.split == name or (each.split is None and each.severity is Severity.BLOCKED)
            )
        )
        for name, split in judges.items()
    )
    prints = [(split.name, split.fingerprint) for split in splits if split.shards]
    whole = combined((name, str(each)) for name, each in prints) if prints and all(each for _, each in prints) else None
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
        findings=sample.findings(),
        fingerprint=None if evidence.only_splits else whole,
    )
    errors = (each for each in every if each.severity is Severity.ERROR and each.code not in _NOTHING_TO_RESTORE)
    obstacle = next((each.message for each in firm if each.severity in (Severity.ERROR, Severity.BLOCKED)), None)
    to_restore = tuple(sorted({each.file for each in errors if each.file}))
    return Outcome(run, snapshot, to_restore, evidence.only_splits, obstacle, terms_of(spec, plan, today))


def _unseen(evidence: Evidence) -> Iterator[SplitResult]:
    """The splits of a dataset that we could not look at: expected, but never "found 0"."""
    remembered = evidence.baseline.splits if evidence.baseline else ()
    for name in filter(evidence.wants, dict.fromkeys((*evidence.spec.declared_splits(), *remembered))):
        expected = counts.expected_of(evidence, SplitPlan(name))
        size, source, minimum = expected or (None, None, False)
        yield SplitResult(name, Status.INCONCLUSIVE, size, source, minimum, complete=False)
