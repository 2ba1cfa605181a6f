"""Checks each file as its own type, whatever the dataset's format. A name alone never proves damage."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from auditor.core import names
from auditor.core.coverage import Level
from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.finding import is_damage, unadvised
from auditor.core.globs import anywhere
from auditor.core.plan import Entry, Shard
from auditor.core.read_options import ReadOptions
from auditor.core.side_files import is_side_file
from auditor.core.snapshot import place_of
from auditor.core.vocabulary import Code, Severity
from auditor.readers.compression import Content, compression_of, content_of
from auditor.readers.digested_files import Files
from auditor.readers.file_types import FileType, FileTypes
from auditor.readers.impostors import HEAD_BYTES, impostor, impostor_among_files, wrong_start
from auditor.readers.reading import Reading
from auditor.readers.text.lines import TEXT_BYTES
from auditor.storage.stream import Stream, open_stream
from auditor.storage.tree import HeldFile, Tree

_NEVER_ZEROS = ("txt", "xml", "yaml", "yml", "toml", "pkl", "pickle", "pt", "pth", "safetensors")


def _is_wiped(name: str, head: bytes, named: FileType | None) -> bool:
    """Whether zeros stand where the type has none. An empty tar is all zeros, and media may be padded with some."""
    if (named and named.traits.text) or names.extension(name) in _NEVER_ZEROS:
        head = head[:HEAD_BYTES]
    elif not named or named.is_archive:
        return False
    return bool(head) and not any(head)


class _Compressed(FileType):
    name = "compressed"
    checker = __name__


def check_file(reading: Reading, stream: Stream) -> None:
    """Checks any gzip, bz2, xz or zstd file, by the compression's checksums and end marker."""
    content = content_of(stream)
    while content.skip(TEXT_BYTES):
        reading.progress(0)
    content.check_end()


class Checks:
    """Checks the files of one shard."""

    def __init__(self, reading: Reading, types: FileTypes) -> None:
        self._reading, self._types = reading, types
        self._telling = [
            each for each in types.every if each.ending and not (each.traits.text or each.has_weak_signature)
        ]
        self._opaque = anywhere(reading.options.opaque) if reading.options.opaque else None
        self._sound = Counter[str]()  # files that start as their names say, by folder and ending
        self._mismatched: list[tuple[Entry, bytes, FileType]] = []

    def check(self, entry: Entry, data: bytes | None = None, *, digest: bool = False) -> bool:
        """Checks a file; `data` is its content, if read. With `digest`, returns whether the check also digested it."""
        if self._opaque and self._opaque.fullmatch(entry.name):
            return False
        reading = self._reading
        tree = reading.tree if data is None else HeldFile(reading.tree, entry.name, data)
        try:
            kind, named, head = self._recognised(tree, entry, data)
        except Unreadable:  # reported later, when it is read for its digest
            return False
        if kind is None:
            if impostor_among_files(entry.name, head[:HEAD_BYTES]):  # whoever digests the file reports that
                return False
            if _is_wiped(entry.name, head, named):
                reading.damaged(entry.name, wrong_start("", head[:HEAD_BYTES], None))
            elif named:
                self._mismatched.append((entry, head[:HEAD_BYTES], named))
            return False
        self._sound[place_of(entry.name)] += 1
        decode = bool(kind.traits.medium) and reading.options.decode_media
        options = ReadOptions(records=decode, contents=False, examine=decode)
        own = reading.of(Shard((entry,), reader=kind.name), kind.traits, options)
        if digest:
            own.files = reading.files
        else:
            own.tree, own.progress = tree, lambda _: reading.progress(0)
            own.files = Files(tree, options, own.progress)
        kind.check(own)
        self._keep(own)
        return digest and (reading.files.digest_of(entry.name) is not None or entry.name in reading.files.void)

    def _recognised(
        self, tree: Tree, entry: Entry, data: bytes | None
    ) -> tuple[FileType | None, FileType | None, bytes]:
        """The type to check, the type that the name says, and the first bytes, unpacked. Raises Unreadable."""
        name, (head, is_packed) = entry.name, _head(tree, entry, data)
        is_json = "json" in name and names.extension(name) in ("json", "geojson")
        named = self._types.named("json") if is_json else self._types.by_name(name)
        if not named and (names.is_part_of_a_file(name) or is_side_file(name)):  # such as Parquet's `_metadata`
            return None, None, head
        alike = [each for each in self._types.every if each.traits.medium] if named and named.traits.medium else []
        found = next((each for each in (named, *alike, *self._telling) if each and each.starts_as_one(head)), None)
        return _Compressed() if is_packed and not (found and found.unpacks) else found, named, head

    def _keep(self, own: Reading) -> None:
        """Keeps only the findings that mean damage: the rules for records do not apply to a file that holds none."""
        name, findings = own.shard.name, [each for each in own.findings() if each.file == own.shard.name]
        for found in filter(is_damage, findings):
            self._reading.add(found)
        for found in own.unless_counted:
            self._reading.add(replace(unadvised(found), code=Code.ODDITY, severity=Severity.WARNING))
        self._reading.consulted += own.consulted
        if not own.unparsed and not any(each.severity is Severity.BLOCKED for each in findings):
            self._reading.checked[name] = Level.DECODED if own.options.examine else Level.PARSED

    def finish(self) -> None:
        """Reports the files whose first bytes do not fit their extension, if at least as many of their siblings' do."""
        mismatches = Counter(place_of(entry.name) for entry, _, _ in self._mismatched)
        for entry in self._reading.shard.neighbours:  # a large file has no siblings in its own bucket
            if entry.kind == "file" and (place := place_of(entry.name)) in mismatches:
                self._reading.consulted.append(entry)
                with suppress(Unreadable):
                    kind, _, _ = self._recognised(self._reading.tree, entry, None)
                    (self._sound if kind else mismatches)[place] += 1
        for entry, head, named in self._mismatched:
            is_outvoted = self._sound[place_of(entry.name)] >= mismatches[place_of(entry.name)]
            is_text = named.traits.text or named.traits.may_be_empty
            if damage := impostor(head):
                self._reading.damaged(entry.name, damage)
            elif is_outvoted and not head and not is_text:
                self._reading.damaged(entry.name, Damage(Code.FILE_EMPTY, "is empty.", complete=True))
            elif is_outvoted and head and not (named.traits.text and any(head)):
                self._reading.damaged(
                    entry.name, self._reading.not_a("the type that its name says", head, complete=True)
                )


def _head(tree: Tree, entry: Entry, data: bytes | None) -> tuple[bytes, bool]:
    """The file's first bytes after decompression, and whether it was compressed."""
    if data is not None and not compression_of(data[:HEAD_BYTES]):
        return data[:TEXT_BYTES], False
    with open_stream(tree, entry) as stream:
        codec = compression_of(stream.head(HEAD_BYTES))
        return Content(stream, codec).take(TEXT_BYTES), bool(codec)
