"""tf.Example and tf.SequenceExample without TensorFlow. An Example is a SequenceExample with no lists."""

from functools import cache
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

_Field = descriptor_pb2.FieldDescriptorProto
_KINDS = {"bytes_list": "bytes", "float_list": "float", "int64_list": "int"}


class Stored(NamedTuple):
    """A feature as an Example holds it: flat values, or for a feature list, flat values for each step."""

    kind: str | None
    values: list[Any]
    steps: bool = False


def _add_field(message: Any, name: str, number: int, kind: Any, *, repeated: bool = False) -> Any:
    field = message.field.add(
        name=name, number=number, label=_Field.LABEL_REPEATED if repeated else _Field.LABEL_OPTIONAL
    )
    if isinstance(kind, str):
        field.type, field.type_name = _Field.TYPE_MESSAGE, f".{kind}"
    else:
        field.type = kind
    return field


@cache
def _message_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="example.proto", syntax="proto3")
    feature = file.message_type.add(name="Feature")
    feature.oneof_decl.add(name="kind")
    kinds = zip(_KINDS, (_Field.TYPE_BYTES, _Field.TYPE_FLOAT, _Field.TYPE_INT64), strict=True)
    for number, (name, kind) in enumerate(kinds, 1):
        _add_field(file.message_type.add(name=name), "value", 1, kind, repeated=True)
        _add_field(feature, name, number, name).oneof_index = 0
    _add_field(file.message_type.add(name="Steps"), "step", 1, "Feature", repeated=True)
    record = file.message_type.add(name="Record")
    for number, (name, value) in enumerate((("context", "Feature"), ("lists", "Steps")), 1):
        holder = file.message_type.add(name=name)
        entry = holder.nested_type.add(name="NamedEntry")
        entry.options.map_entry = True
        _add_field(entry, "key", 1, _Field.TYPE_STRING)
        _add_field(entry, "value", 2, value)
        _add_field(holder, "named", 1, f"{name}.NamedEntry", repeated=True)
        _add_field(record, name, number, name)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Record"))


def parse(payload: bytes) -> Any:
    """The message, or None. Almost anything parses, so one with no features must be empty to count."""
    try:
        message = _message_class().FromString(payload)
    except DecodeError:
        return None
    return message if message.context.named or message.lists.named or payload in (b"", b"\n\0", b"\n\0\x12\0") else None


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


def serialize(features: dict[str, bytes | int]) -> bytes:
    message = _message_class()()
    for name, value in features.items():
        feature = message.context.named[name]
        (feature.bytes_list if isinstance(value, bytes) else feature.int64_list).value.append(value)
    return bytes(message.SerializeToString(deterministic=True))
