"""Settles how a split is decoded: what the registry declares, filled in by what a sample shows."""

from collections.abc import Callable
from dataclasses import replace

from auditor.engine.seam import TaskFailed
from auditor.engine.tasks import SampleTask
from auditor.formats.reading import ReadOptions
from auditor.model.plan import Decoding, Plan, Shard, SplitPlan
from auditor.model.spec import DatasetSpec, FeatureSpec
from auditor.model.vocabulary import Format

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
        header=spec.header,
        delimiter=spec.delimiter,
        payload_column="data" if plan.format is Format.TFDS else None,
    )


def sample_of(
    spec: DatasetSpec, plan: Plan, split: SplitPlan, run: Callable[[SampleTask], tuple[Decoding | None, int]]
) -> Decoding | None:
    if plan.container is Format.IMAGEFOLDER:
        label = [FeatureSpec("label", "int", declared=False)] if split.classes else []
        return Decoding("table", (FeatureSpec("image", "image"), *label))
    if plan.container is Format.FILES:
        return Decoding("table", (FeatureSpec("record", "bytes", declared=False),))
    shards = sorted((shard for shard in split.shards if shard.size), key=lambda shard: -shard.size)
    sampled: tuple[Shard, ...] = ()
    found, failures = None, []
    for shard in shards[:_SHARDS_SAMPLED]:  # one more each time, so that one that hangs or crashes is left out
        try:
            found, records = run(SampleTask(plan.root, (*sampled, shard), read_options(spec, plan)))
        except TaskFailed as failure:
            failures.append(failure)
            if failure.hopeless or len(failures) == _FAILURES_BORNE:
                break
            continue
        sampled += (shard,) if records else ()
        if len(sampled) > 1 and records >= _ENOUGH_RECORDS:
            break
    if failures and not found:
        raise failures[0]
    return found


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
    return Decoding(
        records, tuple(features.values()), plan.tfds_features, classes, published.image if published else None
    )
