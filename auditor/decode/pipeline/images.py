"""Decodes images to pixels, for training code and users' pipelines. An audit of files needs no pixels."""

from typing import Any

import tensorflow as tf

from auditor.core.damage import Damage
from auditor.core.spec import FeatureSpec
from auditor.decode.checks.media import unknown
from auditor.decode.pipeline.runtime import REJECTIONS, cause_of
from auditor.readers.codecs import images, pillow
from auditor.readers.codecs.description import CMYK, Outcome, Picture, Undecoded, undecodable


def _decode(encoded: bytes, channels: int) -> Any:
    return tf.io.decode_image(encoded, channels=channels, expand_animations=False).numpy()


def decode_one(encoded: bytes, channels: int) -> Any:
    """The pixels of an image that has already been verified. Raises Damage or Undecoded."""
    if not (kind := images.image_type(encoded)):
        raise unknown(encoded, "image")
    try:
        return _decode(encoded, channels)
    except REJECTIONS:  # TensorFlow lacks some types and channel counts
        pass
    try:
        return pillow.pixels(encoded, kind, channels)
    except pillow.NotForPillow:
        images.describe(encoded, kind)
    raise Undecoded("an image with more bands or bits than a picture has")


def as_tensorflow_sees_it(encoded: bytes, spec: FeatureSpec, outcome: Outcome) -> Outcome:
    """Checks that TensorFlow decodes the image too, for a format whose own loader has no other decoder."""
    if spec.type != "image" or isinstance(outcome, Damage):
        return outcome
    kind, channels = images.image_type(encoded), spec.image_shape[2]
    if isinstance(outcome, Picture) and (kind == "PNG" or (kind == "JPEG" and outcome.inks != CMYK and channels % 2)):
        return outcome
    try:
        _decode(encoded, channels)
    except REJECTIONS as error:
        return undecodable(f"does not decode as {kind}: {cause_of(error)}.")
    return outcome
