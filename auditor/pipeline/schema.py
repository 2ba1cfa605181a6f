"""The features that a split is decoded with: the registry's, TFDS's, the catalog's and the sample's."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import tensorflow as tf

from auditor.model.finding import Finding, finding
from auditor.model.limits import MAX_FEATURES
from auditor.model.plan import Decoding
from auditor.model.spec import FeatureSpec, Shape
from auditor.model.text import shape_text
from auditor.model.vocabulary import Code
from auditor.pipeline.runtime import cause_of

if TYPE_CHECKING:
    from auditor.formats.tfds.features import TfdsFeatures

_MAIN_LABEL = re.compile(r"(objects/|fine_)?labels?|cls|y|target")
_MAIN_IMAGE = re.compile(r"image|images|img|image/encoded|x")


def shape_fits(seen: Shape, wanted: Shape) -> bool:
    return len(seen) == len(wanted) and all(
        None in pair or pair[0] == pair[1] for pair in zip(seen, wanted, strict=True)
    )


class Schema:
    def __init__(self, decoding: Decoding) -> None:
        self.records = decoding.records
        self.notes: list[Finding] = []
        self.tfds = self._load_tfds(decoding.tfds_features) if decoding.tfds_features else None
        if decoding.columns > MAX_FEATURES and not self.tfds:
            message = f"The records have {decoding.columns} columns."
            advice = (
                f"Beyond the first {MAX_FEATURES}, they are not profiled, "
                "and are checked only if they are declared or hold images."
            )
            self.notes.append(finding(Code.ODDITY, message, advice))
        features = {spec.name: spec for spec in decoding.features if spec.declared or not self.tfds}
        for spec in self.tfds.specs() if self.tfds else ():
            if own := features.get(spec.name):
                spec = replace(own, classes=spec.classes, shape=own.shape or spec.shape, many=own.many or spec.many)
            features[spec.name] = spec
        self.features = tuple(self._as_published(spec, decoding) for spec in features.values())

    def _load_tfds(self, text: str) -> "TfdsFeatures | None":
        from auditor.formats.tfds.features import TfdsFeatures

        try:
            return TfdsFeatures(text)
        except Exception as error:
            message = (
                f"TFDS cannot decode with features.json here ({cause_of(error)}), "
                "so records were read as plain Examples."
            )
            self.notes.append(finding(Code.ODDITY, message))
            return None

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
            if not any(
                shape_fits(spec.shape, each) for each in (image, image[2:] + image[:2], image[: 3 - (image[2] == 1)])
            ):
                self._unlike_catalog(spec, f"the shape {shape_text(spec.shape)}", shape_text(image))
        return spec

    def _unlike_catalog(self, spec: FeatureSpec, seen: str, published: str) -> None:
        message = f"Feature `{spec.name}` has {seen}, but the catalog says {published}."
        advice = "Is this the dataset that it names?"
        self.notes.append(finding(Code.SCHEMA_MISMATCH, message, advice))

    def element_spec(self) -> dict[str, Any]:
        """Of the batches that `open_split` yields."""
        if self.tfds:
            return described(self.tfds.element_spec, batch=True)
        return {
            spec.name: {"dtype": spec.tensor_dtype, "shape": [None, *element_shape(spec)]} for spec in self.features
        }


def element_shape(spec: FeatureSpec) -> Shape:
    """An optional feature is a list of none or one."""
    shape = spec.value_shape
    if spec.optional and shape[:1] != (None,):
        shape = (None, *shape)
    return (*shape, *spec.image_shape) if spec.type == "image" else shape


def named_parts(structure: Any, prefix: str = "") -> dict[str, Any]:
    """Flattens nested dicts and tuples into names such as `0/image`."""
    if isinstance(structure, Mapping):
        children = structure.items()
    elif isinstance(structure, tuple | list):
        children = dict(zip(getattr(structure, "_fields", range(len(structure))), structure, strict=True)).items()
    else:
        return {prefix or "element": structure}
    parts = (named_parts(child, f"{prefix}/{key}" if prefix else str(key)) for key, child in children)
    return {name: part for each in parts for name, part in each.items()}


def described(element_spec: Any, *, batch: bool = False) -> dict[str, Any]:
    def describe(spec: Any) -> dict[str, Any]:
        if not isinstance(spec, tf.TensorSpec | tf.RaggedTensorSpec | tf.SparseTensorSpec):
            return {"dtype": type(spec).__name__.removesuffix("Spec").lower(), "shape": None}
        return {
            "dtype": spec.dtype.name,
            "shape": None if spec.shape.rank is None else [None] * batch + spec.shape.as_list(),
        }

    return {name: describe(spec) for name, spec in named_parts(element_spec).items()}
