"""Checks each file as its own type, whatever the dataset's format. A name alone never proves damage."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from auditor.core import names
from auditor.core.coverage import Level
from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.finding import Finding, advised, is_damage, unadvised
from auditor.core.globs import anywhere
from auditor.core.labels import Measure
from auditor.core.limits import MAX_PROFILED_TENSORS
from auditor.core.observation import absorb_into
from auditor.core.plan import Entry, Shard
from auditor.core.read_options import ReadOptions
from auditor.core.side_files import is_side_file
from auditor.core.snapshot import place_of
from auditor.core.text import plural
from auditor.core.vocabulary import Code, Severity
from auditor.readers.compression import Content, compression_of, unpacked
from auditor.readers.digested_files import Files
from auditor.readers.file_types import CheckedType, FileType, FileTypes
from auditor.readers.impostors import HEAD_BYTES, impostor, impostor_among_files, wrong_start
from auditor.readers.reading import Reading
from auditor.readers.text.lines import TEXT_BYTES, is_text
from auditor.storage.stream import open_stream
from auditor.storage.tree import HeldFile, Tree


def _is_wiped(head: bytes, named: FileType | None) -> bool:
    """Whether zeros stand where the type has none. An empty tar is all zeros, and media may be padded with some."""
    if not named or named.is_archive:
        return False
    return bool(head) and not any(head[:HEAD_BYTES] if named.traits.text or isinstance(named, CheckedType) else head)


class _Compressed(CheckedType):
    """Any gzip, bz2, xz or zstd file, which is checked by the compression's checksums and end marker."""

    def check(self, reading: Reading) -> None:
        with reading.opened(reading.shard.files[0]) as stream:
            if stream:
                with unpacked(stream):
                    pass


_COMPRESSED = _Compressed()


class Checks:
    """Checks the files of one shard."""

    def __init__(self, reading: Reading, types: FileTypes) -> None:
        self._reading, self._types = reading, types
        self._telling = [
            each
            for each in types.every
            if (each.ending or each.signature) and not (each.traits.text or each.has_weak_signature)
        ]
        self._opaque = anywhere(reading.options.opaque) if reading.options.opaque else None
        self._sound = Counter[str]()  # files that start as their names say, by folder and ending
        self._mismatched: list[tuple[Entry, bytes, FileType | None]] = []
        self._oddities: dict[tuple[str, str], Finding] = {}  # the first of each kind in each folder, with their count

    def check(self, entry: Entry, data: bytes | None = None, *, digest: bool = False) -> bool:
        """Checks a file; `data` is its content, if read. With `digest`, returns whether the check also digested it."""
        if self._opaque and self._opaque.fullmatch(entry.name):
            return False
        reading = self._reading
        if reading.options.measure:
            _count_lines(reading, entry, data)
        tree = reading.tree if data is None else HeldFile(reading.tree, entry.name, data)
        try:
            kind, named, head = self._recognised(tree, entry, data)
        except Unreadable:  # reported later, when it is read for its digest
            return False
        if kind is None:
            if impostor_among_files(entry.name, head[:HEAD_BYTES]):  # whoever digests the file reports that
                return False
            if _is_wiped(head, named):
                reading.damaged(entry.name, wrong_start("", head[:HEAD_BYTES], None))
            elif named or not (names.extension(entry.name) or any(head[:HEAD_BYTES])):
                self._mismatched.append((entry, head[:HEAD_BYTES], named))
            return False
        self._sound[_siblings(entry.name)] += 1
        decode = reading.options.decode_media and bool(kind.traits.medium or kind.decodes)
        options = ReadOptions(
            records=decode and bool(kind.traits.medium),
            contents=False,
            examine=decode,
            measure=reading.options.measure,
        )
        own = reading.of(Shard((entry,), reader=kind.name), kind.traits, options)
        if digest:
            own.files = reading.files
        else:
            own.tree, own.progress = tree, lambda _: reading.progress(0)
            own.files = Files(tree, options, own.progress)
        kind.check(own)
        self._keep(own, kind)
        return digest and (reading.files.digest_of(entry.name) is not None or entry.name in reading.files.void)

    def _recognised(
        self, tree: Tree, entry: Entry, data: bytes | None
    ) -> tuple[FileType | None, FileType | None, bytes]:
        """The type to check, the type that the name says, and the first bytes, unpacked. Raises Unreadable."""
        name, (head, is_packed) = entry.name, _head(tree, entry, data)
        named = self._types.checked_by_name(name) or self._types.by_name(name)
        candidates = self._telling
        if not named and (names.is_part_of_a_file(name) or is_side_file(name)):  # such as Parquet's `_metadata`
            candidates, is_packed = [each for each in candidates if each.often_unnamed], False
        elif named and named.traits.medium:
            candidates = [*(each for each in self._types.every if each.traits.medium), *candidates]
        fitting = (each for each in candidates if each.starts_as_one(head))
        found = named if named and named.fits_its_name(head) else next(fitting, None)
        if is_packed and not (found and found.unpacks):
            found = _COMPRESSED
        return found, named or (_COMPRESSED if names.is_compressed(name) else None), head

    def _keep(self, own: Reading, kind: FileType) -> None:
        """Keeps only the findings that mean damage: the rules for records do not apply to a file that holds none."""
        name, findings = own.shard.name, [each for each in own.findings() if each.file == own.shard.name]
        for found in filter(is_damage, findings):
            self._reading.add(found)
        for found in own.unless_counted:
            self._reading.add(replace(unadvised(found), code=Code.ODDITY, severity=Severity.WARNING))
        for found in findings if isinstance(kind, CheckedType) else ():
            if found.code in (Code.LIMIT_EXCEEDED, Code.READER_FAILED):
                self._reading.add(advised(unadvised(found), "To guard its bytes alone, list it under `opaque`."))
            elif found.code is Code.ODDITY:
                key = names.folder(name), found.message.removeprefix(name)
                first = self._oddities.get(key, replace(found, count=0))
                self._oddities[key] = replace(first, count=first.count + 1)
        self._reading.consulted += own.consulted
        self._reading.measures |= own.measures
        absorb_into(self._reading.profile, own.profile, most=MAX_PROFILED_TENSORS)
        for tensor, summary in own.profile.items():
            self._reading.marks.add_tensor(tensor, summary, name, self._reading.records)
        if not own.unparsed and not any(each.severity is Severity.BLOCKED for each in findings):
            self._reading.checked[name] = Level.DECODED if own.options.examine else Level.PARSED

    def finish(self) -> None:
        """Reports the files whose first bytes do not fit their extension, if at least as many of their siblings' do."""
        for found in self._oddities.values():
            more = f"The same goes for {plural(found.count - 1, 'more file')} in its folder."
            self._reading.add(advised(found, more) if found.count > 1 else found)
        mismatches = Counter(_siblings(entry.name) for entry, _, _ in self._mismatched)
        for entry in self._reading.shard.neighbours:  # a large file has no siblings in its own bucket
            if entry.kind == "file" and (place := _siblings(entry.name)) in mismatches:
                self._reading.consulted.append(entry)
                with suppress(Unreadable):
                    kind, _, _ = self._recognised(self._reading.tree, entry, None)
                    (self._sound if kind else mismatches)[place] += 1
        for entry, head, named in self._mismatched:
            is_outvoted = self._sound[_siblings(entry.name)] >= mismatches[_siblings(entry.name)]
            is_of_text = bool(named and named.traits.text)
            if damage := impostor(head, pointers_only=bool(named and named.traits.opaque)):
                self._reading.damaged(entry.name, damage)
            elif is_outvoted and not head and not (is_of_text or (named and named.traits.may_be_empty)):
                self._reading.damaged(entry.name, Damage(Code.FILE_EMPTY, "is empty.", complete=True))
            elif is_outvoted and head and not (is_of_text and any(head)):
                self._reading.damaged(entry.name, self._reading.not_a("a file with such a name", head, complete=True))


def _count_lines(reading: Reading, entry: Entry, data: bytes | None) -> None:
    """Of a small text, whose partner may have as many frames."""
    data = data or Files(reading.tree, ReadOptions(), lambda _: None).at_once(entry)
    if (data and is_text(data)) or not entry.size:
        lines = (data or b"").splitlines()
        reading.measures[entry.name] = Measure(lengths=(sum(map(bool, map(bytes.strip, lines))),))


def _siblings(name: str) -> str:
    """What a file shares with those that should be of its type: its folder, and its ending or else its name's form."""
    return place_of(name) if names.extension(name) else names.family(name)


def _head(tree: Tree, entry: Entry, data: bytes | None) -> tuple[bytes, bool]:
    """The file's first bytes after decompression, and whether it was compressed."""
    if data is not None and not compression_of(data[:HEAD_BYTES]):
        return data[:TEXT_BYTES], False
    with open_stream(tree, entry) as stream:
        codec = compression_of(stream.head(HEAD_BYTES))
        return Content(stream, codec).take(TEXT_BYTES), bool(codec)
