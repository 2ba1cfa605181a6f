"""The rules for one split."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from auditor.core.finding import Finding, finding
from auditor.core.observation import merged
from auditor.core.plan import SplitPlan
from auditor.core.run import SplitResult
from auditor.core.sketch import Sketches
from auditor.core.snapshot import Snapshot, SplitSnapshot
from auditor.core.vocabulary import Code, Depth, Severity, Status
from auditor.rules import (
    classes,
    columns,
    conversations,
    counts,
    drift,
    factories,
    fields,
    fixity,
    labels,
    marks,
    schemas,
    shards,
    tables,
    unusual,
)
from auditor.rules.changes import changes, fingerprint
from auditor.rules.evidence import Evidence
from auditor.rules.waivers import waived


class SplitJudge:
    def __init__(self, evidence: Evidence, plan: SplitPlan, today: date) -> None:
        self._evidence, self._plan, self._seen = evidence, plan, evidence.seen(plan)
        self._today = today
        self._expected, self._found = counts.expected_of(evidence, plan), counts.found_of(evidence, plan)
        self._read_findings = list(dict.fromkeys(each for seen in self._seen for each in seen.findings))
        own = [each for each in evidence.plan.findings if each.split in (None, plan.name)]
        own += [replace(each, split=plan.name) for each in self._read_findings if each.severity is Severity.BLOCKED]
        self._blocks = [each for each in own if each.severity is Severity.BLOCKED]
        self._blocked = any(waived(each, evidence.spec, today).severity is Severity.BLOCKED for each in self._blocks)
        self._read_to_the_end = all(seen.complete for seen in self._seen)
        self._complete = self._read_to_the_end and not self._blocks
        self._profile = merged(seen.profile for seen in self._seen)
        counted = self._complete and evidence.depth.deep and self._found is not None
        by_depth = {str(evidence.depth): self._found or 0} if counted else {}
        sketches = drift.merged((seen.sketches for seen in self._seen), plan.classes) if counted else {}
        self.snapshot = SplitSnapshot(evidence.states(plan), self._found, plan.classes, by_depth, sketches)
        if self._is_recounted():
            self._expected = None

    @property
    def from_baseline(self) -> bool:
        return self._expected is not None and self._expected.source == "baseline"

    def _is_recounted(self) -> bool:
        """True if unchanged files give a new count, because the auditor or the entry now reads them differently."""
        baseline = self._evidence.baseline
        if not (baseline and self.from_baseline and self._complete and self._expected and self._found is not None):
            return False
        if self._expected.met_by(self._found) or any(each.severity is Severity.ERROR for each in self._read_findings):
            return False
        if tables.have_moved(baseline, self._evidence.plan.tables):
            return False
        return not changes(baseline.splits[self._plan.name].files, self.snapshot.files)

    def _skipped(self) -> int | None:
        """How many records were skipped for exceeding a limit. None if unread parts may hold any number."""
        if self._read_to_the_end and all(each.code is Code.LIMIT_EXCEEDED for each in self._blocks):
            return sum(each.count for each in self._blocks)
        return None if self._blocks else 0

    def size_mismatch(self) -> Iterator[Finding]:
        """Reports a wrong count, allowing for unread records. Waiving other findings does not excuse it."""
        expected, found, skipped = self._expected, self._found, self._skipped()
        factory = self._evidence.of_factory
        if expected is None or expected.met_by(found or 0) or (found is None and not (factory and self._blocks)):
            return
        found = found or 0
        if found < expected.size and (self._blocked or found + (skipped or 0) >= expected.size):
            return
        if found < expected.size and skipped is None:
            yield replace(counts.unconfirmed(expected, found), split=self._plan.name)
        elif self._complete or not factory:  # an endless pipeline has its own finding
            why = factories.explanation(expected.size, found, self._seen) if factory else None
            yield replace(counts.size_mismatch(expected, found, self._complete, why), split=self._plan.name)

    def findings(self) -> Iterator[Finding]:
        return (replace(each, split=self._plan.name) for each in self._findings())

    def _findings(self) -> Iterator[Finding]:
        evidence, plan, expected, found = self._evidence, self._plan, self._expected, self._found
        declared = classes.declared_classes(evidence, plan)
        yield from (classes.with_hint(each, declared, self._profile) for each in self._read_findings)
        short = bool(expected and found is not None and found < expected.size and not self._blocks)
        yield from shards.empty_files(evidence, plan, short)
        yield from shards.shard_counts(evidence, plan)
        is_hinted = plan.hint is not None and plan.hint.records == found
        confirmed = is_hinted or bool(expected and not expected.minimum and expected.size == found)
        yield from shards.end_markers(self._seen, confirmed or self._is_as_it_passed())
        yield from shards.duplicate_shards(evidence, plan)
        yield from schemas.within(evidence, plan)
        yield from columns.within(evidence, plan)
        yield from columns.against_the_card(evidence, plan)
        groups, records = marks.groups_of(self._seen), sum(seen.records for seen in self._seen)
        yield from unusual.findings(groups, self._profile, records, evidence.spec.features, self._is_waived)
        of_turns = list(conversations.findings(groups, self._profile, plan.name, records, self._is_waived))
        told = tuple(f"{each.feature}/" for each in of_turns if each.severity is Severity.ERROR)
        yield from of_turns
        yield from fields.irregular(evidence, plan, self._profile, told)
        yield from counts.other_promises(evidence, plan, expected, found, self._complete)
        yield from counts.promised_bytes(evidence, plan)
        yield from classes.published_classes(evidence, plan)
        yield from fixity.checksum_mismatches(evidence, self._seen)
        if evidence.of_factory:
            yield from factories.findings(evidence.spec.split(plan.name), plan.name, self._seen)
        elif not plan.shards and expected is None and evidence.plan.unreadable and not self._blocked:
            message = "No files of the split were found. They may be in a waived path that could not be read."
            yield finding(Code.SPLIT_MISSING, message, severity=Severity.BLOCKED)
        if self._complete and not short:
            yield from classes.empty_classes(declared, self._profile)

    def _is_waived(self, code: Code, file: str | None) -> bool:
        spec, trial = self._evidence.spec, finding(code, "", split=self._plan.name, file=file)
        return bool(spec.waivers) and waived(trial, spec, self._today).severity is Severity.NOTE

    def drift(self) -> Iterator[Finding]:
        baseline, name = self._evidence.baseline, self._plan.name
        if baseline and name in baseline.splits and not baseline.feed.is_young:
            spec, after = self._evidence.spec, self.snapshot.sketches
            before = baseline.splits[name].sketches
            if after.keys() - before.keys():
                before = {**self._sketches_of_old_shards(baseline), **before}
            blanks = (
                () if spec.feed else drift.of_blanks(before, after, spec.max_drift)
            )  # partitions have their own rule
            found = (*drift.since_baseline(before, after, spec.max_drift), *blanks)
            yield from (replace(each, split=name) for each in found)

    def _sketches_of_old_shards(self, baseline: Snapshot) -> Sketches:
        """Sketches of the shards that are unchanged since the baseline, for a baseline from a scan, which has none."""
        files, provisional = baseline.splits[self._plan.name].files, set(baseline.provisional)
        firm = {(each.name, each.digest) for each in files if each.name not in provisional}
        old = (seen for seen in self._seen if all((each.name, each.digest) in firm for each in seen.files))
        return drift.merged((seen.sketches for seen in old), self._plan.classes)

    def _is_as_it_passed(self) -> bool:
        """True if an end marker is absent, but the split's files are the same as in the baseline."""
        before = self._evidence.baseline.splits.get(self._plan.name) if self._evidence.baseline else None
        lacks_marker = any(seen.unless_counted for seen in self._seen)
        return bool(lacks_marker and before and not changes(before.files, self.snapshot.files))

    def result(self, status: Status) -> SplitResult:
        evidence, plan, expected, found = self._evidence, self._plan, self._expected, self._found
        batches = None
        if evidence.of_factory and found is not None:
            batches = sum(seen.factory.batches for seen in self._seen if seen.factory)
        elif evidence.depth is Depth.PIPELINE and found is not None:
            batches = -(-found // evidence.spec.batch_size)
        return SplitResult(
            name=plan.name,
            status=status,
            expected=expected.size if expected else None,
            expected_from=expected.source if expected else None,
            expected_is_minimum=bool(expected and expected.minimum),
            found=None if not found and self._blocks else found,
            complete=self._complete,
            shards=len(plan.shards),
            bytes=sum(shard.size for shard in plan.shards),
            batches=batches,
            fingerprint=fingerprint(self.snapshot.files),
            element_spec=next((seen.element_spec for seen in self._seen if seen.element_spec is not None), None),
            profile=classes.shown_profile(evidence, plan, self._profile) | labels.profile_of(evidence, plan) or None,
            pipeline=factories.facts_of(self._seen),
            dialect=evidence.dialects.get(plan.name),
            format=evidence.plan.format_of(plan),
        )
