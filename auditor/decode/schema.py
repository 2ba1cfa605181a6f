"""The features that a split is decoded with: the registry's, the sample's, the format's own and the catalog's."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from auditor.core.finding import Finding, finding
from auditor.core.limits import MAX_FEATURES
from auditor.core.plan import Decoding, Plan, SplitPlan
from auditor.core.spec import DatasetSpec, FeatureSpec, Shape
from auditor.core.text import shape_text
from auditor.core.vocabulary import Code
from auditor.plan.layout import OwnDecoder

_MAIN_LABEL = re.compile(r"(objects/|fine_)?labels?|cls|y|target")
_MAIN_IMAGE = re.compile(r"image|images|img|image/encoded|x")


def _fitted(declared: FeatureSpec, seen: FeatureSpec | None) -> FeatureSpec:
    if seen and declared.type == "image" and seen.type in ("int", "float") and len(seen.shape) in (2, 3):
        # The array holds pixels already, and a grey one may have no axis for channels.
        shape = declared.shape[:2] if len(seen.shape) == 2 and declared.shape[2:] in ((1,), (None,)) else declared.shape
        return replace(declared, type=seen.type, shape=shape or seen.shape, dtype=seen.dtype)
    if seen and declared.type in ("audio", "video") and seen.type == "bytes":
        return replace(declared, many=bool(seen.shape))
    if seen and declared.type == seen.type:
        return replace(declared, dtype=seen.dtype, many=seen.many)
    return declared


def decoding_of(
    spec: DatasetSpec, plan: Plan, split: SplitPlan, sample: Decoding | None, *, keep_all: bool = False
) -> Decoding:
    """What the registry declares, filled in by what a sample shows. `keep_all` adds those that only audits need."""
    traits = plan.split_traits(split)
    seen = {feature.name: feature for feature in sample.features} if sample else {}
    features = {feature.name: _fitted(feature, seen.get(feature.name)) for feature in spec.features}
    declared = set(features)
    if sample:
        records = sample.records
    else:
        records = "opaque" if traits.serialized else "table"
    must_be_examples = plan.examples or (records == "opaque" and set(features) - {"record"})
    if must_be_examples and records != "example":
        seen, records = {}, "example"
    are_all_wanted = not features or bool(traits.features and not traits.opaque)
    unasked = [name for name, each in seen.items() if not (name in features or are_all_wanted or each.type == "image")]
    features |= {
        name: each for name, each in seen.items() if name not in features and (keep_all or name not in unasked)
    }
    published = None if traits.opaque else spec.catalog
    return Decoding(
        records,
        tuple(features.values()),
        own_features=plan.examples.features if plan.examples else None,
        published_classes=published.classes if published and not traits.features else None,  # else folders are counted
        published_image=published.image if published else None,
        columns=sample.columns if sample else 0,
        conversations=sample.conversations if sample else None,
        unasked=tuple(unasked) if keep_all else (),
        recordings=tuple(each for each in sample.recordings if each.name not in declared) if sample and seen else (),
    )


def shape_fits(seen: Shape, wanted: Shape) -> bool:
    return len(seen) == len(wanted) and all(
        None in pair or pair[0] == pair[1] for pair in zip(seen, wanted, strict=True)
    )


def _pixel_shapes(image: Shape) -> list[Shape]:
    """The array shapes that fit an image: channels last or first, or no channel axis if it is grey."""
    shapes = [image, image[2:] + image[:2]]
    return [*shapes, image[:2]] if image[2] == 1 else shapes


class Schema:
    """A Decoding plus the features that are known only once the format's own decoder is loaded."""

    def __init__(self, decoding: Decoding, own: OwnDecoder | None = None, notes: Iterable[Finding] = ()) -> None:
        self.records, self.own, self.notes = decoding.records, own, list(notes)
        self.recordings, self._unasked = decoding.recordings, frozenset(decoding.unasked)
        self.conversations = decoding.conversations
        self.own_title = decoding.own_features.title if decoding.own_features else ""
        if decoding.columns > MAX_FEATURES and not own:
            advice = (
                f"Beyond the first {MAX_FEATURES}, they are not profiled, "
                "and are checked only if they are declared or hold images."
            )
            self.notes.append(finding(Code.ODDITY, f"The records have {decoding.columns} columns.", advice))
        features = {spec.name: spec for spec in decoding.features if spec.declared or not own}
        if own:
            features |= {spec.name: _as_declared(spec, features.get(spec.name)) for spec in own.specs()}
        self.features = tuple(self._as_published(spec, decoding) for spec in features.values())

    @cached_property
    def element_spec(self) -> dict[str, Any]:
        """Of the batches that `open_split` yields, unless the format's own decoder makes them."""
        wanted = (spec for spec in self.features if spec.name not in self._unasked)
        return {spec.name: {"dtype": spec.tensor_dtype, "shape": [None, *element_shape(spec)]} for spec in wanted}

    def _as_published(self, spec: FeatureSpec, decoding: Decoding) -> FeatureSpec:
        classes, image = decoding.published_classes, decoding.published_image
        if classes and spec.type == "int" and _MAIN_LABEL.fullmatch(spec.name):
            if spec.classes not in (None, classes):
                self._unlike_catalog(spec, f"{spec.classes} classes", str(classes))
            if spec.min is None and spec.max is None:
                return replace(spec, classes=classes)
        elif image and spec.type == "image" and (_MAIN_IMAGE.fullmatch(spec.name) or spec.name in ("png", "jpg")):
            if spec.shape and not shape_fits(spec.shape, image):
                self._unlike_catalog(spec, f"the shape {shape_text(spec.shape)}", shape_text(image))
            elif None not in image or not spec.shape:
                return replace(spec, shape=image)
        elif image and spec.dtype and _MAIN_IMAGE.fullmatch(spec.name) and len(spec.shape) > 1:
            if not any(shape_fits(spec.shape, each) for each in _pixel_shapes(image)):
                self._unlike_catalog(spec, f"the shape {shape_text(spec.shape)}", shape_text(image))
        return spec

    def _unlike_catalog(self, spec: FeatureSpec, seen: str, published: str) -> None:
        message = f"Feature `{spec.name}` has {seen}, but the catalog says {published}."
        advice = "Is this the dataset that it names?"
        self.notes.append(finding(Code.SCHEMA_MISMATCH, message, advice, feature=spec.name))


def _as_declared(own: FeatureSpec, declared: FeatureSpec | None) -> FeatureSpec:
    if not declared:
        return own
    return replace(declared, classes=own.classes, shape=declared.shape or own.shape, many=declared.many or own.many)


def element_shape(spec: FeatureSpec) -> Shape:
    """A feature's shape in one decoded record. An optional feature is a list of zero or one values."""
    shape = spec.value_shape
    if spec.optional and shape[:1] != (None,):
        shape = (None, *shape)
    return (*shape, *spec.image_shape) if spec.type == "image" else shape
