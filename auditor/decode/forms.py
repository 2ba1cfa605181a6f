"""Serialized Examples in a form that is equal for equal content, whatever the order of their features."""

from collections.abc import Sequence
from typing import cast

from auditor.readers.records import example
from auditor.readers.records.blocks import Payloads


def _with_length(value: bytes) -> bytes:
    return len(value).to_bytes(4, "little") + value


def form_in_python(payload: bytes, names: Sequence[str]) -> bytes:
    message = example.parse(payload)
    if not (message and (message.context.named or message.lists.named)):
        return b"\0" + payload if not names or "record" in names else b""
    return b"".join(
        part + _with_length(name.encode()) + _with_length(holder[name].SerializeToString())
        for part, holder in ((b"\1", message.context.named), (b"\2", message.lists.named))
        for name in sorted(holder)
        if not names or name in names
    )


def forms_of(block: Payloads, names: Sequence[str]) -> list[bytes]:
    """Each record's canonical form, of the named features or all. It is empty if the record has none of them."""
    try:
        from auditor.readers.records import _fields
    except ImportError:
        return [form_in_python(payload, names) for payload in block.payloads()]
    forms = _fields.forms(block.buffer, *block.spans(), tuple(name.encode(errors="replace") for name in names))
    if None not in forms:
        return cast(list[bytes], forms)
    pairs = zip(forms, block.payloads(), strict=True)
    return [form_in_python(payload, names) if form is None else form for form, payload in pairs]
