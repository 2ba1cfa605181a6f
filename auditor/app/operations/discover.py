"""Proposes a registry entry for each dataset under a root."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import replace

from auditor.app.operations.new_data import UnderRoot
from auditor.app.report.registry_text import Proposal
from auditor.core.coverage import Level
from auditor.core.finding import Finding, fact_of
from auditor.core.names import split_of
from auditor.core.options import keys_of
from auditor.core.pace import Workload
from auditor.core.plan import Plan
from auditor.core.run import Run
from auditor.core.spec import DatasetSpec, FeatureSpec
from auditor.core.text import printable
from auditor.core.vocabulary import BYTES_ONLY, OF_FEEDS, Code, Depth, Severity, Status
from auditor.layouts.installed import FORMATS
from auditor.plan.discovery import Found
from auditor.rules.feeds.finding_partitions import feeds_of
from auditor.rules.feeds.recognising import arriving_feed
from auditor.rules.pacing import proposed_cycle
from auditor.run.audit import Audit
from auditor.run.control import Control
from auditor.run.engine.executor import Executor
from auditor.run.proposed_features import read_with_features

Progress = Callable[[str, Control], AbstractContextManager[None]]


def proposals_for(under: UnderRoot, taken: set[str], executor: Executor, progress: Progress) -> list[Proposal]:
    """Adds the names that it gives to `taken`, and what it cannot make out to `under`."""
    proposals = []
    for spec, found in under.new:
        audit = Audit(spec, Depth.STAT, executor)
        with progress(spec.name, audit.control):
            proposal = _entry_for(audit, _free_name(spec.name, taken), found, under.unrecognised)
        if proposal:
            proposals.append(proposal)
            taken.add(proposal.name)
    return proposals


def _entry_for(audit: Audit, name: str, found: Found, unrecognised: list[str]) -> Proposal | None:
    """The entry for one dataset, if it gets one. Adds to `unrecognised` what could not be made out."""
    spec, plan, first = audit.spec, audit.workers.plan(), None
    are_notes = found.ignore and _is_plain(plan) and not any(split_of(name, ()) for name in plan.names())
    if plan.format == BYTES_ONLY or are_notes or any(finding.code is Code.AMBIGUOUS for finding in plan.findings):
        if not plan.usable:
            unrecognised.append(f"{spec.shown_path}: {plan.findings[-1].message} Its entry counts files.")
        else:
            first = next((shard.name for split in plan.splits for shard in split.shards), None)
        audit.spec = replace(spec, format=BYTES_ONLY, ignore=(*spec.ignore, *found.scratch))
        plan = audit.workers.plan()
    if not plan.usable:
        if (why := plan.findings[-1]).severity is Severity.ERROR or why.code is Code.READER_FAILED:
            return Proposal(name, spec.shown_path, ignore=spec.ignore, notes=[_note(why)])
        unrecognised.append(f"{spec.shown_path}: {why.message}")
        return None
    if feed := arriving_feed(audit.spec, plan, audit.started_at):
        audit.spec = replace(audit.spec, feed=feed, changes="append")
        plan = audit.workers.plan()
    run, features = _examined(audit, plan)
    if first and not _is_mostly_parsed(run):
        unrecognised.append(
            f"{spec.shown_path}: no records of a known type, so its entry counts files, such as {first}"
        )
    proposal = _proposal(audit.spec, plan, run, features, name)
    proposal.may_grow = bool(found.ignore) and plan.format == BYTES_ONLY
    return proposal


def _is_plain(plan: Plan) -> bool:
    """Whether it is text or JSON, in which a record may be a row or a file."""
    own = FORMATS.built_in.get(plan.format or "")
    return bool(own and own.traits.text and "record" in keys_of(own.options))


def _is_mostly_parsed(run: Run) -> bool:
    sizes = {level: each["bytes"] for level, each in (run.coverage or {}).items()}
    return sizes.get(Level.DECODED, 0) + sizes.get(Level.PARSED, 0) > sizes.get(Level.DIGESTED, 0)


def _free_name(name: str, taken: Collection[str]) -> str:
    plain = printable(name).replace("://", "-").strip("./ ")[-190:].strip("./ ") or "dataset"
    return next(each for each in (plain, *(f"{plain}-{n}" for n in range(2, len(taken) + 3))) if each not in taken)


def _examined(audit: Audit, plan: Plan) -> tuple[Run, list[FeatureSpec]]:
    """Audits a dataset and infers its features, but only lists it if metadata has the counts or reading takes hours."""
    if proposed_cycle(Workload.of(plan).bytes):
        return audit.run(plan).run, []
    promised = bool(plan.splits) and all(split.promised is not None for split in plan.splits)
    run = audit.run(plan).run if promised or plan.traits_of(plan.format).counts_in_metadata else None
    if run is None or (not promised and run.status is Status.PASSED):
        return read_with_features(audit, plan)
    return run, []


def _proposal(spec: DatasetSpec, plan: Plan, run: Run, features: list[FeatureSpec], name: str) -> Proposal:
    stated = plan.format if set(map(plan.format_of, plan.splits)) <= {plan.format} else None
    proposal = Proposal(name, spec.shown_path, stated, manifest=spec.manifest, features=features, ignore=spec.ignore)
    proposal.feed = spec.feed
    if stated and _is_plain(plan):
        proposal.record = "file" if plan.main_traits.files_are_records else "row"  # the guess may change as it grows
    proposal.bytes = Workload.of(plan).bytes
    proposal.cycle = proposed_cycle(proposal.bytes)
    published = plan.published
    if published and {each.name: each.size for each in published.splits} == {
        each.name: each.promised for each in plan.splits
    }:
        proposal.catalog = published.name
    # Empty shards come from jobs and from failed copies. In a plain file tree, empty files are just markers.
    damage = [
        each
        for each in run.findings
        if each.severity in (Severity.ERROR, Severity.BLOCKED)
        or (each.code is Code.FILE_EMPTY and plan.format != BYTES_ONLY)
    ]
    beside = {entry.name for shard in (*plan.supporting, *plan.strays) for entry in shard.files}
    damaged_splits = {each.split for each in damage if each.file not in beside}
    growing = {split for feed in feeds_of(spec, plan) for each in feed.partitions for split, _ in each.shards}
    for split, result in zip(plan.splits, run.splits, strict=True):
        if split.name in growing:
            proposal.splits.append((split.name, None, "no size: it grows"))
        elif split.promised is not None:
            source = "published, and in the metadata" if proposal.catalog else "from the metadata"
            proposal.splits.append((split.name, split.promised, source))
        elif damaged_splits.isdisjoint({None, split.name}):
            is_uncounted = proposal.cycle and result.found is None
            source = "no size: too large to count here, so the first pass will" if is_uncounted else "merely counted"
            proposal.splits.append((split.name, result.found, source))
        else:
            proposal.splits.append((split.name, None, "no size: the count of damaged data is unreliable"))
    proposal.notes = list(map(_note, damage[:3]))
    return proposal


def _note(found: Finding) -> str:
    if found.code in OF_FEEDS:
        return f"TO REVIEW: {fact_of(found)}"
    return f"{'NOT CHECKED' if found.severity is Severity.BLOCKED else 'DAMAGED'}: {found.message}"
