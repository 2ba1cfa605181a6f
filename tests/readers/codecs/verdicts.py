"""Encoded media through the checks, in this process."""

from auditor.core.damage import Damage
from auditor.core.spec import FeatureSpec
from auditor.decode.checks.media import examined


def outcome(data, medium="image"):
    return examined([data], FeatureSpec("value", medium), lambda size: None)[0]


def is_damaged(data, medium="image"):
    return isinstance(outcome(data, medium), Damage)


def tensorflow_size(data):
    """None if it does not decode."""
    import tensorflow as tf

    try:
        return tuple(tf.io.decode_image(data, channels=3, expand_animations=False).shape[:2])
    except (tf.errors.InvalidArgumentError, UnicodeDecodeError):
        return None
