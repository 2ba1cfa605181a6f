"""tf.Example and tf.SequenceExample without TensorFlow. An Example is a SequenceExample with no lists."""

from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from auditor.readers.records.example_pb2 import Record  # type: ignore[attr-defined]

_KINDS = {"bytes_list": "bytes", "float_list": "float", "int64_list": "int"}
_EMPTY = (b"", b"\n\0", b"\n\0\x12\0")


class Stored(NamedTuple):
    """A feature as an Example holds it: flat values, or for a feature list, flat values for each step."""

    kind: str | None
    values: list[Any]
    steps: bool = False


def parse(payload: bytes) -> Any:
    """The message, or None. Almost anything parses, so one with no features must be empty to count."""
    try:
        message = Record.FromString(payload)
    except DecodeError:
        return None
    has_features = message.context.named or message.lists.named
    return message if has_features or payload in _EMPTY else None


def is_exact(message: Any) -> bool:
    """Whether it has features and nothing else, which tells it from other protocol buffers."""
    size = message.ByteSize()
    message.DiscardUnknownFields()
    return bool(message.ByteSize() == size and (message.context.named or message.lists.named))


def _stored(feature: Any) -> Stored:
    field = feature.WhichOneof("kind")
    return Stored(_KINDS[field], list(getattr(feature, field).value)) if field else Stored(None, [])


def feature_of(message: Any, name: str) -> Stored | None:
    if name in message.context.named:
        return _stored(message.context.named[name])
    if name not in message.lists.named:
        return None
    steps = [_stored(step) for step in message.lists.named[name].step]
    kinds = sorted({step.kind for step in steps if step.kind})
    return Stored(" and ".join(kinds) or None, [step.values for step in steps], steps=True)


def features_of(message: Any) -> dict[str, Stored | None]:
    return {name: feature_of(message, name) for name in (*message.context.named, *message.lists.named)}


def strings_of(message: Any) -> list[tuple[str, Any]]:
    """The byte strings of each feature, in order of their names."""
    features, lists = message.context.named, message.lists.named
    strings = [(name, features[name].bytes_list.value) for name in sorted(features)]
    if lists:
        strings += ((name, step.bytes_list.value) for name in sorted(lists) for step in lists[name].step)
    return strings


def serialize(features: dict[str, bytes | int]) -> bytes:
    message = Record()
    for name, value in features.items():
        feature = message.context.named[name]
        holder = feature.bytes_list if isinstance(value, bytes) else feature.int64_list
        holder.value.append(value)
    return bytes(message.SerializeToString(deterministic=True))
