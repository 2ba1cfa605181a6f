"""The features that `discover` writes: inferred from a sample, then checked against every record."""

from collections.abc import Sequence
from dataclasses import replace

from auditor.core.finding import Finding, status_of
from auditor.core.limits import MAX_SKETCHED
from auditor.core.plan import Plan, SplitPlan
from auditor.core.run import Run
from auditor.core.sketch import Sketch
from auditor.core.spec import FeatureSpec
from auditor.core.vocabulary import Code, Depth
from auditor.run.audit import Audit
from auditor.run.engine.executor import TaskFailed
from auditor.run.sampling import dialect_of, read_options, sample_of

_CONTENT = (Code.SCHEMA_MISMATCH, Code.VALUE_OUT_OF_RANGE)


def _declarable(audit: Audit, plan: Plan, split: SplitPlan) -> dict[str, FeatureSpec]:
    """The features in a split's sample. Sound and video get their own types, since bytes are not decoded."""
    options = read_options(audit.spec, plan, split, dialect_of(audit.spec, plan, split, audit.workers.call))
    sample = sample_of(plan, split, options, audit.workers.call)
    if not sample or sample.records == "opaque":
        return {}
    specs = (*sample.features, *sample.recordings, *sample.nested)
    return {each.name: _of_any_length(each) if sample.records == "table" else each for each in specs}


def _of_any_length(spec: FeatureSpec) -> FeatureSpec:
    """Lets string lists have any length: it is chance if every chat in a sample has two turns."""
    return replace(spec, shape=(None,) * len(spec.shape)) if spec.type == "string" else spec


def _shared(audit: Audit, plan: Plan) -> list[FeatureSpec]:
    try:
        sets = [] if plan.main_traits.features else [_declarable(audit, plan, split) for split in plan.splits]
    except TaskFailed:
        return []
    features = []
    for name, spec in sets[0].items() if sets else ():
        specs = [each[name] for each in sets if name in each]
        spec = replace(spec, optional=any(each.optional for each in specs))
        if len(specs) == len(sets) and all(replace(each, optional=spec.optional) == spec for each in specs):
            features.append(replace(spec, declared=True))
    return [each for each in features if not each.many][:MAX_SKETCHED]


def _may_be_relaxed(spec: FeatureSpec, plan: Plan) -> bool:
    """Whether a feature may be optional. Not media (empty is damage), nor Example lists (absent reads as empty)."""
    return not spec.is_media and not (None in spec.shape and (plan.main_traits.serialized or plan.examples))


def _as_needed(spec: FeatureSpec, sketches: Sequence[Sketch], plan: Plan) -> FeatureSpec:
    optional = any(each.absent for each in sketches) if _may_be_relaxed(spec, plan) else spec.optional
    return replace(spec, optional=optional, allow_nan=any(each.not_finite for each in sketches))


def read_with_features(audit: Audit, plan: Plan) -> tuple[Run, list[FeatureSpec]]:
    """Reads everything once. Features that some record contradicts are dropped.

    Absent values and NaN are allowed during the read, and stay allowed only where some were seen.
    """
    features = _shared(audit, plan)
    lenient = tuple(
        replace(each, allow_nan=True, optional=each.optional or _may_be_relaxed(each, plan)) for each in features
    )
    depth = Depth.PIPELINE if features or plan.main_traits.medium else Depth.SCAN
    outcome = replace(audit, spec=replace(audit.spec, features=lenient), depth=depth).run(plan)
    run, splits = outcome.run, outcome.snapshot.splits.values()

    def concerns(finding: Finding, spec: FeatureSpec) -> bool:
        is_total_of_several = finding.feature is None and finding.count > 1
        return finding.code in _CONTENT and (finding.feature == spec.name or is_total_of_several)

    contradictions = [each for each in run.findings if any(concerns(each, spec) for spec in features)]
    kept = [
        _as_needed(spec, [split.sketches[spec.name] for split in splits if spec.name in split.sketches], plan)
        for spec in features
        if not any(concerns(each, spec) for each in contradictions)
    ]
    rest = tuple(each for each in run.findings if each not in contradictions)
    return replace(run, findings=rest, status=status_of(rest)), kept
