"""Decoding images: whole batches inside the graph, and one by one when a batch fails."""

from functools import cache
from typing import Any

import tensorflow as tf

from auditor.media import pillow
from auditor.media.images import CMYK, Outline, Undecoded, image_type, outline_of, too_many_pixels
from auditor.model.damage import Damage
from auditor.model.limits import MAX_PIXELS
from auditor.model.vocabulary import Code
from auditor.pipeline.runtime import REJECTIONS, cause_of
from auditor.reading.impostors import HEAD_BYTES, impostor

_STRICT_KINDS = ("JPEG", "PNG")  # Pillow lets damage through in these, so TensorFlow has the last word
_KINDS_WITH_FRAMES = ("AVIF", "GIF", "TIFF", "WebP")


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
        return tf.shape(_decode(encoded, channels)) * [1, 1, 0]

    def mixed() -> Any:
        return each(
            lambda one: tf.cond(tf.strings.substr(one, 0, 1) == b"\xff", lambda: jpeg(one), lambda: png(one)),
            images,
        )

    return tf.cond(
        tf.reduce_all(is_png),
        lambda: each(png, images),
        lambda: tf.cond(tf.reduce_all(is_jpeg), lambda: each(jpeg, images), mixed),
    )


def _pixels(encoded: bytes, kind: str | None, channels: int, tensorflow_only: bool) -> tuple[Any, bool]:
    outline = Outline()
    if kind is None:
        if pointer := impostor(encoded[:HEAD_BYTES]):
            raise Damage(Code.RECORD_UNDECODABLE, pointer.what, pointer.advice)
        raise Damage(Code.RECORD_UNDECODABLE, "is no image of a known type." if encoded else "is empty.")
    if kind in _STRICT_KINDS:
        try:
            outline = outline_of(encoded, kind)
        except Damage as damage:
            raise Damage(Code.RECORD_UNDECODABLE, damage.what) from None
        if outline.pixels > MAX_PIXELS:
            raise too_many_pixels(outline.pixels)
    else:
        pillow.check_header(encoded, kind)
    try:
        return _decode(encoded, channels).numpy(), outline.cmyk
    except REJECTIONS as error:
        failure = Damage(Code.RECORD_UNDECODABLE, f"does not decode as {kind}: {cause_of(error)}.")
    if tensorflow_only:
        raise failure
    if outline.rare_coding:
        raise Undecoded("a lossless or 12-bit JPEG, which TensorFlow does not read")
    if kind in _STRICT_KINDS:
        try:
            _decode(encoded, 0)  # it may only be the number of channels that TensorFlow cannot make
        except REJECTIONS:
            raise failure from None
    return pillow.pixels(encoded, kind, channels), outline.cmyk


def decode_one(encoded: bytes, channels: int) -> Any:
    """The pixels. Raises Damage or Undecoded."""
    kind = image_type(encoded[:HEAD_BYTES])
    try:
        return _pixels(encoded, kind, channels, False)[0]
    except pillow.NotForPillow:
        if kind != "TIFF":
            raise
    measure(encoded, channels)
    raise Undecoded("a TIFF with more bands or bits than a picture has")


def measure(encoded: bytes, channels: int, *, tensorflow_only: bool = False) -> tuple[int, int, int]:
    """Decodes it, and returns what `decoded_sizes` would. Raises Damage or Undecoded."""
    kind = image_type(encoded[:HEAD_BYTES])
    try:
        pixels, cmyk = _pixels(encoded, kind, channels, tensorflow_only)
        if kind in _KINDS_WITH_FRAMES:
            pillow.check_later_frames(encoded, kind)
        return pixels.shape[0], pixels.shape[1], CMYK * cmyk
    except Damage as damage:
        if kind != "TIFF" or tensorflow_only or damage.code is not Code.RECORD_UNDECODABLE:
            raise
        failure = damage
    from auditor.media import tiff

    try:
        return *tiff.decoded_size(encoded), 0
    except Undecoded:
        if isinstance(failure, pillow.NotForPillow):
            raise
        raise failure from None  # Pillow has the codec, and met damage
    except Damage as damage:
        raise damage if isinstance(failure, pillow.NotForPillow) else failure from None


@cache
def _traced_sizes() -> Any:
    return tf.function(lambda batch: decoded_sizes(batch, 3)).get_concrete_function(tf.TensorSpec([None], tf.string))


def sizes_if_sound(encoded: list[bytes]) -> Any:
    """None if some need a closer look."""
    try:
        return _traced_sizes()(tf.constant(encoded, tf.string)).numpy()
    except REJECTIONS:
        return None
