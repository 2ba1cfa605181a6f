"""Decoding images: whole batches inside the graph, and one by one when a batch fails."""

import io
import warnings
from typing import Any

import numpy as np
import tensorflow as tf

from auditor.formats.images import outline_of
from auditor.formats.reading import Damage
from auditor.formats.signatures import HEAD_BYTES, image_type, impostor
from auditor.model.limits import MAX_PIXELS
from auditor.model.text import brief
from auditor.model.vocabulary import Code
from auditor.pipeline.runtime import cause_of

CMYK = 4
_STRICT_KINDS = ("JPEG", "PNG")  # Pillow lets damage through in these, so TensorFlow has the last word


def _decode(encoded: Any, channels: int) -> Any:
    return tf.io.decode_image(encoded, channels=channels, expand_animations=False)


def decoded_sizes(images: Any, channels: int) -> Any:
    """Decodes JPEGs and PNGs, and returns [height, width, stored channels or 0] for each. Fails on anything else."""
    heads = tf.io.decode_raw(tf.strings.substr(images, 0, 24), tf.uint8, fixed_length=24)
    heads = tf.cast(tf.reshape(heads, [-1, 24]), tf.float64)
    is_png, is_jpeg = heads[:, 0] == 0x89, heads[:, 0] == 0xFF
    sides = tf.reduce_sum(tf.reshape(heads[:, 16:], [-1, 2, 4]) * [1 << 24, 1 << 16, 1 << 8, 1], axis=2)
    small = tf.reduce_prod(sides, axis=1) <= MAX_PIXELS  # TensorFlow holds JPEGs to this limit itself
    with tf.control_dependencies([tf.Assert(tf.reduce_all(is_jpeg | (is_png & small)), ["needs a closer look"])]):
        images = tf.identity(images)

    def each(function: Any, chosen: Any) -> Any:
        # The decoded shape is returned because a decode whose result is unused is pruned.
        return tf.map_fn(function, chosen, fn_output_signature=tf.TensorSpec([3], tf.int32))

    def jpeg(encoded: Any) -> Any:
        return tf.concat([tf.shape(_decode(encoded, channels))[:2], tf.image.extract_jpeg_shape(encoded)[2:]], 0)

    def png(encoded: Any) -> Any:
        return tf.shape(_decode(encoded, channels))

    def mixed() -> Any:
        return each(
            lambda one: tf.cond(
                tf.strings.substr(one, 0, 1) == b"\xff", lambda: jpeg(one), lambda: png(one) * [1, 1, 0]
            ),
            images,
        )

    return tf.cond(
        tf.reduce_all(is_png),
        lambda: each(png, images) * [1, 1, 0],
        lambda: tf.cond(tf.reduce_all(is_jpeg), lambda: each(jpeg, images), mixed),
    )


def _too_many_pixels(pixels: int) -> Damage:
    what = f"has {pixels} pixels, more than the limit of {MAX_PIXELS}, so it was not decoded"
    return Damage(Code.LIMIT_EXCEEDED, f"{what}. Declare it as `type: bytes`, or set `format: files`")


def _with_pillow(encoded: bytes, channels: int, *, load: bool) -> Any:
    from PIL import Image, UnidentifiedImageError

    Image.MAX_IMAGE_PIXELS = None
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(encoded)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise _too_many_pixels(image.width * image.height)
            return np.atleast_3d(np.asarray(image.convert(("L", "LA", "RGB", "RGBA")[channels - 1]))) if load else None
    except Damage:
        raise
    except Exception as error:
        cause = "its header is damaged" if isinstance(error, UnidentifiedImageError) else brief(error, 150)
        raise Damage(Code.RECORD_UNDECODABLE, f"does not decode: {cause}") from None


def decode_one(encoded: bytes, channels: int, *, tensorflow_only: bool = False) -> tuple[Any, bool]:
    """Returns the pixels, and whether they were stored as CMYK. Raises Damage."""
    kind, cmyk = image_type(encoded[:HEAD_BYTES]), False
    if kind is None:
        what = impostor(encoded[:HEAD_BYTES]) or ("no image of a known type" if encoded else "empty")
        raise Damage(Code.RECORD_UNDECODABLE, f"is {what.rstrip('.')}")
    if kind in _STRICT_KINDS:
        try:
            pixels, cmyk = outline_of(encoded, kind)
        except Damage as damage:
            raise Damage(Code.RECORD_UNDECODABLE, damage.what.partition(". ")[0]) from None
        if pixels > MAX_PIXELS:
            raise _too_many_pixels(pixels)
    else:
        _with_pillow(encoded, channels, load=False)
    try:
        return _decode(encoded, channels).numpy(), cmyk
    except (tf.errors.OpError, UnicodeDecodeError) as error:
        failure = Damage(Code.RECORD_UNDECODABLE, f"does not decode as {kind}: {cause_of(error)}")
    if tensorflow_only:
        raise failure
    if kind in _STRICT_KINDS:
        try:
            _decode(encoded, 0)  # it may only be the number of channels that TensorFlow cannot make
        except tf.errors.OpError:
            raise failure from None
    return _with_pillow(encoded, channels, load=True), cmyk
