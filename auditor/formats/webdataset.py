"""WebDataset: neighbouring members of a tar that share a name up to its first dot are one sample."""

import json
from collections.abc import Iterator
from itertools import groupby

from auditor.formats.blocks import Block, Position, Rows
from auditor.formats.compression import Content, content_of
from auditor.formats.reading import Damage, Reading
from auditor.formats.tar import Member, members
from auditor.model.text import brief
from auditor.model.vocabulary import Code

_KEYS_REMEMBERED = 100_000


def read(reading: Reading) -> Iterator[Block]:
    rows = Rows(reading.options.batch_size, textual=True)
    keys, scattered = set[str](), False
    with reading.opened(reading.shard.files[0]) as stream:
        if stream:
            content = content_of(stream)
            samples = groupby(_sample_members(reading, content), lambda member: _key_and_extension(member)[0])
            for number, (key, group) in enumerate(samples):
                parts = list(group)
                if key in keys and not scattered:
                    scattered = True
                    what = f"has members of {key} apart from each other, which loaders take for several samples."
                    reading.fault(Code.ODDITY, content.name, what, number, parts[0].offset)
                if len(keys) < _KEYS_REMEMBERED:
                    keys.add(key)
                sample = {_key_and_extension(part)[1]: part.data for part in parts}
                if not all(part.whole for part in parts):
                    continue
                if problem := ("has two members of one extension" if len(sample) < len(parts) else _unparsable(sample)):
                    what = f"record {number}: the sample {key} {problem}. Write the shard again."
                    reading.fault(Code.RECORD_UNDECODABLE, content.name, what, number, parts[0].offset)
                    continue
                reading.records += 1
                if reading.options.records:
                    size = sum(len(part.data or b"") for part in parts)
                    if rows.add(sample, Position(content.name, number, parts[0].offset), size):
                        yield from rows.flush()
    yield from rows.flush()


def _key_and_extension(member: Member) -> tuple[str, str]:
    folder, _, name = member.name.rpartition("/")
    stem, _, extension = name.partition(".")
    return f"{folder}/{stem}" if folder and stem else stem, extension.lower()


def _sample_members(reading: Reading, content: Content) -> Iterator[Member]:
    """Leaves out what loaders skip: hidden files, names without an extension, and `__meta__` entries."""
    try:
        for member in members(reading, content):
            top = member.name.partition("/")[0]
            if all(_key_and_extension(member)) and not (top.startswith("__") and top.endswith("__")):
                yield member
    except Damage as damage:  # reported here, so that the sample before it is still counted
        reading.damaged(content.name, damage)


def _unparsable(sample: dict[str, bytes | None]) -> str | None:
    for extension, data in sample.items():
        if data and extension.rpartition(".")[2] == "json":
            try:
                json.loads(data)
            except (ValueError, RecursionError) as error:
                return f"has a .{extension} member that is not JSON ({brief(error, 100)})"
    return None
