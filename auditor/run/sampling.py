"""Looks at a split before it is read, to settle how it is written and what its records hold."""

from collections.abc import Callable
from typing import Any

from auditor.core.options import Settings
from auditor.core.plan import Decoding, Plan, Shard, SplitPlan
from auditor.core.read_options import ReadOptions
from auditor.core.spec import DatasetSpec, FeatureSpec
from auditor.core.stamps import SHARE_IN_A_FEED, dating_of
from auditor.core.vocabulary import Code
from auditor.run.engine.executor import Task, TaskFailed
from auditor.run.engine.shard_tasks import DialectTask, SampleTask

Call = Callable[[Task[Any]], Any]
_SHARDS_SAMPLED = 8
_ENOUGH_RECORDS = 16
_FAILURES_BORNE = 3


def read_options(spec: DatasetSpec, plan: Plan, split: SplitPlan, dialect: Settings | None = None) -> ReadOptions:
    return ReadOptions(
        contents=bool(spec.features) and not plan.split_traits(split).medium,
        measure=plan.labels is not None,
        batch_size=spec.batch_size,
        names=tuple(feature.name for feature in spec.features),
        settings={**spec.settings, **(dialect or {})},
        opaque=spec.opaque,
        locates_warnings=not {Code.VALUE_UNUSUAL, Code.CONVERSATION_INVALID}.isdisjoint(spec.fail_on),
        payload_column=plan.examples.column if plan.examples else None,
    )


def stated_dialect(spec: DatasetSpec, plan: Plan, split: SplitPlan) -> Settings:
    return {key: spec.settings.get(key) for key in plan.split_traits(split).dialect}


def dialect_of(spec: DatasetSpec, plan: Plan, split: SplitPlan, call: Call, *, thorough: bool = False) -> Settings:
    """A split's dialect, with unstated options detected. Empty for a format that has none."""
    stated = stated_dialect(spec, plan, split)
    if not split.shards or None not in stated.values():
        return stated
    dialect: Settings = call(DialectTask(plan.root, split.shards, read_options(spec, plan, split), thorough))
    return dialect


def _oldest_first(shards: list[Shard]) -> list[Shard]:
    dating = dating_of([shard.name for shard in shards], SHARE_IN_A_FEED)

    def age(shard: Shard) -> tuple[object, ...]:
        stamp = dating and dating.stamp(shard.name)
        return (0, stamp.moment) if stamp else (1, shard.files[0].mtime_ns)

    return sorted(shards, key=age)


def sample_of(
    plan: Plan, split: SplitPlan, options: ReadOptions, call: Call, *, steady: bool = False
) -> Decoding | None:
    """Samples a split's records; None if it has none. Raises TaskFailed if reads failed and no record was found.

    It uses the largest shards or, with `steady`, the oldest, so that cached results stay valid as new shards arrive.
    """
    if fixed := plan.split_traits(split).features:
        label = [FeatureSpec("label", "int", declared=False)] if split.classes else []
        return Decoding("table", (*fixed, *label))
    sampled: tuple[Shard, ...] = ()
    found, failures = None, []
    filled = [shard for shard in split.shards if shard.size]
    in_turn = _oldest_first(filled) if steady else sorted(filled, key=lambda shard: -shard.size)
    for tried, shard in enumerate(in_turn):  # one more each time, so that one that hangs or crashes is left out
        if found and tried >= _SHARDS_SAMPLED:
            break
        try:
            sample = call(SampleTask(plan.root, (*sampled, shard), options))
            if sample.unreadable:
                raise TaskFailed(Code.UNREADABLE, sample.unreadable)
        except TaskFailed as failure:
            failures.append(failure)
            if failure.hopeless or len(failures) == _FAILURES_BORNE:
                break
            continue
        found, sampled = sample.decoding, (*sampled, shard) if sample.records else sampled
        if len(sampled) > 1 and sample.records >= _ENOUGH_RECORDS:
            break
    if failures and not found:
        raise failures[0]
    return found


def stray_decoding(plan: Plan, shards: tuple[Shard, ...], options: ReadOptions, call: Call) -> Decoding | None:
    """How to decode files in no split. Tables are not sampled, as columns may differ; reading finds their images."""
    traits = plan.traits_of(shards[0].reader)
    if traits.opaque:
        return None
    if not (traits.serialized or traits.features or plan.examples):
        return Decoding("table")
    try:
        return sample_of(plan, SplitPlan("", shards), options, call) or Decoding("opaque")
    except TaskFailed:
        return Decoding("opaque")
