"""Adds entries to a registry file, and leaves the rest of its text as it is."""

import json
import os
import shutil
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from tempfile import NamedTemporaryFile
from textwrap import indent
from typing import Any

from ruamel.yaml import YAML

from auditor.app.config import yaml_file
from auditor.core.errors import UsageError


def _after_the_block(text: str, end: int, lines: str) -> str:
    """Inserts lines where a block ends: before the blank lines and comments that lead to what follows it."""
    before = (text[:end] if end == len(text) else text[: text.rfind("\n", 0, end) + 1]).splitlines(keepends=True)
    leading = list(takewhile(lambda line: line.startswith("#") or not line.strip(), reversed(before)))
    head = "".join(before[: len(before) - len(leading)])
    newline = "\r\n" if "\r\n" in text else "\n"
    ending = newline if head and not head.endswith("\n") else ""
    return head + ending + lines.replace("\n", newline) + text[len(head) :]


def _into_braces(text: str, node: Any, members: dict[str, Any]) -> str:
    start = text.index("{", node.start_mark.index) + 1
    return text[:start] + json.dumps(members, ensure_ascii=False)[1:-1] + ", " * bool(node.value) + text[start:]


def _with_entries(text: str, entries: str, values: dict[str, Any]) -> str:
    top = next((each for each in YAML(typ="safe", pure=True).compose_all(text) if each.id == "mapping"), None)
    whole_section = f"datasets:\n{indent(entries, '  ')}"
    if top is None:
        return _after_the_block(text, len(text), whole_section)
    pairs = top.value
    places = [at for at, (key, _) in enumerate(pairs) if key.value == "datasets"]
    if not places and top.flow_style:
        return _into_braces(text, top, {"datasets": values})
    if not places:
        return _after_the_block(text, top.end_mark.index, whole_section)
    key, node = pairs[places[-1]]
    if node.id == "mapping" and node.flow_style and (node.value or top.flow_style):
        return _into_braces(text, node, values)
    end = pairs[places[-1] + 1][0].start_mark.index if places[-1] + 1 < len(pairs) else top.end_mark.index
    if node.id == "mapping" and node.value:
        return _after_the_block(text, end, "\n" + indent(entries, " " * node.value[0][0].start_mark.column))
    text = _after_the_block(text, end, indent(entries, " " * (key.start_mark.column + 2)))
    return text[: node.start_mark.index] + text[node.end_mark.index :]  # its `{}` or `null`


def add_entries(file: Path, entries: str) -> None:
    """`entries` is YAML that starts in the first column. The file is replaced at once, or not at all."""
    file = file.resolve()
    values, before = yaml_file.parsed(yaml_file.Document(file), entries), yaml_file.read(file).data or {}
    wanted = before | {"datasets": (before.get("datasets") or {}) | values}
    try:
        with file.open("a+b") as opened:  # so that one which may not be written is not replaced
            opened.seek(0)
            data = opened.read()
        encoding = yaml_file.encoding_of(data)
        with NamedTemporaryFile(dir=file.parent, prefix=".", delete=False) as draft:
            draft.write(_with_entries(data.decode(encoding), entries, values).encode(encoding))
            draft.flush()
            os.fsync(draft.fileno())
        try:
            if (after := yaml_file.read(Path(draft.name))).problems or after.data != wanted:
                why = "it is laid out in an unusual way, as with an alias for `datasets`, or would grow too large"
                raise UsageError(f"{file} cannot take new entries: {why}. `auditor discover ROOT` prints them.")
            shutil.copymode(file, draft.name)
            with suppress(PermissionError):
                os.chown(draft.name, file.stat().st_uid, file.stat().st_gid)
            os.replace(draft.name, file)
        finally:
            Path(draft.name).unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{file} cannot be written: {error.strerror}.") from None
