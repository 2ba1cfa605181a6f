"""Proposes a registry entry for each dataset under a root."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from auditor.engine.seam import Executor, TaskFailed, Watch
from auditor.engine.tasks import DiscoverTask
from auditor.model.errors import UsageError
from auditor.model.finding import Finding, status_of
from auditor.model.plan import Plan
from auditor.model.run import Run
from auditor.model.spec import DatasetSpec, FeatureSpec
from auditor.model.text import printable, without_credentials
from auditor.model.vocabulary import Code, Depth, Format, Severity, Status
from auditor.report.registry_text import Proposal
from auditor.service.audit import Audit
from auditor.service.decodings import sample_of

_TIMEOUT = 600.0
_CONTENT = (Code.SCHEMA_MISMATCH, Code.VALUE_OUT_OF_RANGE)


def discover(
    root: str, registered: Mapping[str, DatasetSpec], executor: Executor, starting: Callable[[Audit], None]
) -> tuple[list[Proposal], list[str], list[str]]:
    """Returns the proposals, the paths that are registered already, and what was not recognised."""
    try:
        found = executor.run(DiscoverTask(root), Watch(without_credentials(root), _TIMEOUT))
    except TaskFailed as failure:
        found = failure.why
    if isinstance(found, str):
        raise UsageError(f"{without_credentials(root)} cannot be listed: {found}.")
    base, mark, query = root.partition("?") if "://" in root else (root, "", "")
    proposals, skipped, taken = [], [], set(registered)
    unrecognised = [
        f"{without_credentials(os.path.join(base, name)).rstrip('/')}: {why}" for name, why in found.unrecognised
    ]
    for name, container in found.datasets:
        spec = DatasetSpec(
            name or os.path.basename(base), os.path.join(base, name).rstrip("/") + mark + query, format=container
        )
        if owner := _owner(spec.shown_path, registered.values()):
            skipped.append(f"{spec.shown_path} (as {owner})")
            continue
        audit = Audit(spec, Depth.STAT, executor)
        starting(audit)
        if (plan := audit.plan()).usable:
            proposals.append(_proposal(audit, plan, _free_name(spec.name, taken)))
            taken.add(proposals[-1].name)
        else:
            unrecognised.append(f"{spec.shown_path}: {plan.findings[-1].message}")
    return proposals, skipped, unrecognised


def _owner(path: str, registered: Iterable[DatasetSpec]) -> str | None:
    for spec in (each for each in registered if not each.factory):
        inner, outer = sorted((f"{path}/", f"{spec.shown_path}/"), key=len, reverse=True)
        if inner.startswith(outer):
            return spec.name
    return None


def _free_name(name: str, taken: Collection[str]) -> str:
    plain = printable(name).replace("://", "-").strip("./ ")[-190:].strip("./ ") or "dataset"
    return next(each for each in (plain, *(f"{plain}-{n}" for n in range(2, len(taken) + 3))) if each not in taken)


def _proposal(audit: Audit, plan: Plan, name: str) -> Proposal:
    proposal = Proposal(name, audit.spec.shown_path, plan.format)
    promised = bool(plan.splits) and all(split.promised is not None for split in plan.splits)
    run = audit.run(plan).run if promised or plan.format is Format.TFDS else None
    if run is None or (not promised and run.status is Status.PASSED):
        run, proposal.features = _read(audit, plan)
    published = plan.published
    if published and {each.name: each.size for each in published.splits} == {
        each.name: each.promised for each in plan.splits
    }:
        proposal.catalog = published.name
    for split, result in zip(plan.splits, run.splits, strict=True):
        if split.promised is not None:
            source = "published, and in the metadata" if proposal.catalog else "from the metadata"
            proposal.splits.append((split.name, split.promised, source))
        elif run.status is Status.PASSED and not any(each.code is Code.FILE_EMPTY for each in run.findings):
            proposal.splits.append((split.name, result.found, "merely counted"))
        else:
            proposal.splits.append((split.name, None, "no size: the count of damaged data is not the truth"))
    serious = [
        each
        for each in run.findings
        if each.severity in (Severity.ERROR, Severity.BLOCKED) or each.code is Code.FILE_EMPTY
    ]
    proposal.notes = [
        f"{'NOT CHECKED' if each.severity is Severity.BLOCKED else 'DAMAGED'}: {each.message}" for each in serious[:3]
    ]
    strays = [each for each in run.findings if each.code is Code.FILE_UNEXPECTED and each.severity is Severity.WARNING]
    proposal.notes += [f"NOT CHECKED: {each.message}" for each in strays[:3]]
    return proposal


def _read(audit: Audit, plan: Plan) -> tuple[Run, list[FeatureSpec]]:
    """Reads everything once, holding it against a sample's features. Those that some record contradicts are dropped."""
    try:
        samples = [sample_of(audit.spec, plan, split, audit.call) for split in plan.splits]
    except TaskFailed:
        samples = []
    sets = [
        {each.name: each for each in sample.features} if sample and sample.records != "opaque" else {}
        for sample in samples
    ]
    shared = [spec for name, spec in (sets[0] if sets else {}).items() if all(each.get(name) == spec for each in sets)]
    features = [replace(each, declared=True, allow_nan=each.type == "float") for each in shared if not each.many]
    if plan.container is not None and plan.container.files_are_records:
        features = []
    depth = Depth.PIPELINE if features or plan.container is Format.IMAGEFOLDER else Depth.SCAN
    run = replace(audit, spec=replace(audit.spec, features=tuple(features)), depth=depth).run(plan).run

    def about(finding: Finding, spec: FeatureSpec) -> bool:
        return finding.code in _CONTENT and (
            f"feature `{spec.name}` " in finding.message or " more of this kind" in finding.message
        )

    doubted = [each for each in run.findings if any(about(each, spec) for spec in features)]
    kept = [spec for spec in features if not any(about(each, spec) for each in doubted)]
    rest = tuple(each for each in run.findings if each not in doubted)
    return replace(run, findings=rest, status=status_of(rest)), kept
