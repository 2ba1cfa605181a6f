"""Settles how a split is decoded: what the registry declares, filled in by what a sample shows."""

from collections.abc import Callable
from dataclasses import astuple, replace
from typing import Any

from auditor.engine.executor import Task, TaskFailed
from auditor.engine.tasks import DialectTask, SampleTask
from auditor.model.plan import Decoding, Plan, Shard, SplitPlan
from auditor.model.spec import DatasetSpec, Dialect, FeatureSpec
from auditor.model.vocabulary import Code, Format
from auditor.reading.shard import ReadOptions

Run = Callable[[Task[Any]], Any]
_SHARDS_SAMPLED = 8
_ENOUGH_RECORDS = 16
_FAILURES_BORNE = 3
_SERIALIZED = (Format.TFRECORD, Format.ARRAY_RECORD)


def read_options(spec: DatasetSpec, plan: Plan) -> ReadOptions:
    assert plan.container
    return ReadOptions(
        plan.container,
        contents=bool(spec.features),
        batch_size=spec.batch_size,
        names=tuple(feature.name for feature in spec.features),
        dialect=spec.dialect,
        payload_column="data" if plan.format is Format.TFDS else None,
    )


def dialect_of(spec: DatasetSpec, plan: Plan, split: SplitPlan, run: Run, *, thorough: bool = False) -> Dialect:
    if plan.container is not Format.CSV or not split.shards or None not in astuple(spec.dialect):
        return spec.dialect
    dialect: Dialect = run(DialectTask(plan.root, split.shards, read_options(spec, plan), thorough))
    return dialect


def sample_of(root: str, split: SplitPlan, options: ReadOptions, run: Run) -> Decoding | None:
    """None if there are no records. Raises TaskFailed if some could not be looked at, and no others were found."""
    if options.format is Format.IMAGEFOLDER:
        label = [FeatureSpec("label", "int", declared=False)] if split.classes else []
        return Decoding("table", (FeatureSpec("image", "image"), *label))
    if options.format is Format.FILES:
        return Decoding("table", (FeatureSpec("record", "bytes", declared=False),))
    sampled: tuple[Shard, ...] = ()
    found, failures = None, []
    largest = sorted((shard for shard in split.shards if shard.size), key=lambda shard: -shard.size)
    for tried, shard in enumerate(largest):  # one more each time, so that one that hangs or crashes is left out
        if found and tried >= _SHARDS_SAMPLED:
            break
        try:
            sample = run(SampleTask(root, (*sampled, shard), options))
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


def stray_decoding(root: str, shards: tuple[Shard, ...], options: ReadOptions, run: Run) -> Decoding | None:
    """Tables are taken as they come, since each stray may have other columns. Their images are found on the way."""
    if options.format is Format.FILES:
        return None
    if options.format not in (*_SERIALIZED, Format.IMAGEFOLDER) and not options.payload_column:
        return Decoding("table")
    try:
        return sample_of(root, SplitPlan("", shards), options, run) or Decoding("opaque")
    except TaskFailed:
        return Decoding("opaque")


def _fitted(declared: FeatureSpec, seen: FeatureSpec | None) -> FeatureSpec:
    if seen and declared.type == "image" and seen.type in ("int", "float") and len(seen.shape) in (2, 3):
        # The array holds pixels already, and a grey one may have no axis for channels.
        shape = declared.shape[:2] if len(seen.shape) == 2 and declared.shape[2:] in ((1,), (None,)) else declared.shape
        return replace(declared, type=seen.type, shape=shape or seen.shape, dtype=seen.dtype)
    if seen and declared.type == seen.type:
        return replace(declared, dtype=seen.dtype, many=seen.many)
    return declared


def decoding_of(spec: DatasetSpec, plan: Plan, sample: Decoding | None) -> Decoding:
    seen = {feature.name: feature for feature in sample.features} if sample else {}
    features = {feature.name: _fitted(feature, seen.get(feature.name)) for feature in spec.features}
    records = sample.records if sample else "opaque" if plan.container in _SERIALIZED else "table"
    if plan.format is Format.TFDS or (records == "opaque" and set(features) - {"record"}):
        seen, records = seen if records == "example" else {}, "example"
    keep_all = not features or plan.container is Format.IMAGEFOLDER
    features |= {
        name: each for name, each in seen.items() if name not in features and (keep_all or each.type == "image")
    }
    published = spec.catalog if plan.container is not Format.FILES else None
    classes = published.classes if published and plan.container is not Format.IMAGEFOLDER else None
    image, columns = published.image if published else None, sample.columns if sample else 0
    return Decoding(records, tuple(features.values()), plan.tfds_features, classes, image, columns)
