"""WebDataset: neighbouring members of a tar that share a name up to its first dot are one sample."""

import io
import json
import math
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from auditor.core.damage import Damage
from auditor.core.observation import Summary
from auditor.core.text import brief, plural
from auditor.core.vocabulary import Code
from auditor.readers.archives.tar import Member, members
from auditor.readers.compression import Content, content_of
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block, Position, Rows
from auditor.readers.text import json_values
from auditor.storage.stream import Stream

_KEYS_REMEMBERED = 100_000
_NEVER_EMPTY = ("cls", "json", "npy", "npz")  # loaders decode these, and raise
_REPACK = "Pack it again without them; on macOS, with COPYFILE_DISABLE=1."


def read_file(reading: Reading, stream: Stream) -> Iterator[Block]:
    rows = reading.rows = Rows(reading.options.batch_size, textual=True)
    keys, scattered = set[str](), False
    content = content_of(stream)
    samples = groupby(_sample_members(reading, content), lambda member: _key_and_extension(member)[0])
    for number, (key, group) in enumerate(samples):
        parts = list(group)
        if key in keys and not scattered:
            scattered = True
            what = f"has members of {key} apart from each other, which loaders take for several samples."
            reading.report(Code.ODDITY, content.name, what, number, parts[0].offset)
        if len(keys) < _KEYS_REMEMBERED:
            keys.add(key)
        if not all(part.whole for part in parts):
            continue
        if damage := _damage_in(parts):
            what = f"record {number}: the sample {key} {damage[1]}."
            reading.report(damage[0], content.name, what, number, parts[0].offset, "Write the shard again.", key)
            continue
        reading.records += 1
        if reading.options.records:
            sample = {_key_and_extension(part)[1]: part.data for part in parts}
            for name, data in sample.items() if not reading.options.sampling else ():
                if data and name.endswith("npy") and (summary := _summary_of(data)):
                    reading.marks.add_tensor(name, summary, content.name, reading.records - 1, number)
            size = sum(len(part.data or b"") for part in parts)
            yield from rows.add(sample, Position(content.name, number, parts[0].offset, key), size)


def _key_and_extension(member: Member) -> tuple[str, str]:
    folder, _, name = member.name.rpartition("/")
    stem, _, extension = name.partition(".")
    return f"{folder}/{stem}" if folder and stem else stem, extension.lower()


def _is_own_sample(member: Member) -> bool:
    """Whether loaders take a hidden file for a sample: they skip `._0.jpg`, but give `imgs/._0.jpg` the key `imgs/`."""
    folder, _, name = member.name.rpartition("/")
    return name.startswith(".") and bool(folder) and "." not in folder.rpartition("/")[2]


def _sample_members(reading: Reading, content: Content) -> Iterator[Member]:
    """Leaves out what is no part of a sample: links, hidden files, names without an extension, `__meta__` entries."""
    links, hidden = _Tally(), _Tally()
    last_key, intruder, torn = None, None, False
    with reading.reporting(content.name):  # reported here, so that the sample before it is still counted
        for member in members(reading, content):
            top, (key, extension) = member.name.partition("/")[0], _key_and_extension(member)
            if top.startswith("__") and top.endswith("__"):
                continue
            if _is_own_sample(member) and not member.link:
                hidden.add(intruder := member)
            elif key and extension and member.link:
                links.add(member)
            elif key and extension:
                if intruder and key == last_key and not torn:
                    torn = True
                    what = f"has {intruder.name} inside the sample {key}, where loaders cut that sample in two."
                    reading.report(Code.FILE_CORRUPT, content.name, what, advice=_REPACK, offset=intruder.offset)
                last_key, intruder = key, None
                yield member
    if hidden.count and not torn:
        what = f"has {hidden.described('hidden file')}, which loaders take for samples of their own."
        reading.report(Code.ODDITY, content.name, what, advice=f"They were not counted. {_REPACK}")
    if links.count:
        what = f"has {links.described('link')} in place of content. Loaders skip links, and so did the count."
        reading.report(Code.ODDITY, content.name, what, advice="Pack it with `tar --dereference --hard-dereference`.")


@dataclass
class _Tally:
    count: int = 0
    first: str = ""

    def add(self, member: Member) -> None:
        self.count, self.first = self.count + 1, self.first or member.name

    def described(self, noun: str) -> str:
        return f"{plural(self.count, noun)}, such as {self.first}"


def _damage_in(parts: Sequence[Member]) -> tuple[Code, str] | None:
    sample = {_key_and_extension(part)[1]: part.data for part in parts}
    if len(sample) < len(parts):
        return Code.RECORD_UNDECODABLE, "has two members of one extension"
    for extension, data in sample.items():
        kind = extension.rpartition(".")[2]
        if data == b"" and kind in _NEVER_EMPTY:
            return Code.RECORD_UNDECODABLE, f"has an empty .{extension} member"
        if data and kind in _DECODERS and not _DECODERS[kind][0](data):
            return Code.RECORD_UNDECODABLE, f"has a .{extension} member that is not {_DECODERS[kind][1]}"
        if data and kind == "json":
            try:
                json_values.parse(data.decode(json.detect_encoding(data), "surrogatepass"))
            except json_values.TooLarge as error:
                return Code.LIMIT_EXCEEDED, f"has a .{extension} member that {error}"
            except ValueError as error:
                return Code.RECORD_UNDECODABLE, f"has a .{extension} member that is not JSON ({brief(error, 100)})"
    return None


def _is_whole_array(data: bytes) -> bool:
    from auditor.readers.arrays.npy_header import header_of

    file = io.BytesIO(data)
    try:
        shape, _, dtype = header_of(file)
    except Damage as damage:
        if damage.code is not Code.FILE_CORRUPT:
            raise
        return False
    return bool(dtype.hasobject or len(data) - file.tell() >= math.prod(shape) * dtype.itemsize)


def _summary_of(data: bytes) -> Summary | None:
    from auditor.readers.arrays.numpy import summary_of_floats

    return summary_of_floats(io.BytesIO(data))


def _is_whole_archive(data: bytes) -> bool:
    return zipfile.is_zipfile(io.BytesIO(data))


def _taken_by(decode: Callable[[bytes], object]) -> Callable[[bytes], bool]:
    def is_taken(data: bytes) -> bool:
        with suppress(ValueError):
            decode(data)
            return True
        return False

    return is_taken


_DECODERS: dict[str, tuple[Callable[[bytes], bool], str]] = {  # those of the library's `decode`, which raise
    **dict.fromkeys(("cls", "cls2"), (_taken_by(int), "a whole number")),
    **dict.fromkeys(("txt", "text", "transcript"), (_taken_by(bytes.decode), "UTF-8")),
    "npy": (_is_whole_array, "a whole NumPy array"),
    "npz": (_is_whole_archive, "a whole NumPy archive"),
}
