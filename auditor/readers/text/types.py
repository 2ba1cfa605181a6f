"""JSON, JSON Lines, CSV, plain text, XML and YAML."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from auditor.core import names, text_names
from auditor.core.options import RecordOption, Settings, keys_of, options_from
from auditor.core.splits import SPLIT_WORD
from auditor.core.traits import Traits
from auditor.readers.file_types import CheckedType, FileType, Holds
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block
from auditor.readers.text import json_values
from auditor.readers.text.csv.csv_options import Dialect
from auditor.readers.text.encodings import EncodingOption
from auditor.readers.text.lines import HOLE, as_text, is_text, text_at_start
from auditor.storage.stream import Stream


def _is_json_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


_FEW_LETTERS = 8
_OF_A_RUN = re.compile(r"results?|scores|metrics", re.I)
_ARRAY = re.compile(r"[\s\ufeff]*\[\s*(?P<first>[-\[\]{\"\d])")


class _JsonRecords(FileType):
    traits = Traits(text=True)
    also_named = ("json",)
    on_the_hub = True
    holds = Holds.ROWS
    unpacks = True
    module = "auditor.readers.text.json_records"

    def columns(self, stream: Stream, settings: Settings) -> frozenset[str] | None:
        return json_values.first_keys(text_at_start(stream, 1 << 20))


class JsonLines(_JsonRecords):
    name = "jsonl"
    record = "a line that is not blank"
    aliases = ("ndjson", "jsonlines")
    ending = r"\.(jsonl|ndjson|jsonlines)(-\d+-of-\d+)?"
    also_reads = "json"

    def reads_like(self, text: str, name: str) -> bool:
        lines = [line for line in text.split("\n") if line.strip()]
        return len(lines) > 1 and _is_json_object(lines[0])

    def starts_as_one(self, head: bytes) -> bool:
        first, is_whole, _ = as_text(head).lstrip("\ufeff \t\r\n").partition("\n")
        return _is_json_object(first) if is_whole else first.startswith('{"')


class Json(_JsonRecords):
    """An array of records, or an object. It has no `ending`, since most .json files are metadata."""

    name = "json"
    record = "an element of its one list, a line, or else the object"
    options = RecordOption
    also_reads = "jsonl"
    checked_ending = r"\.(?:geo)?json"
    checker = "auditor.readers.text.json_records"

    def reads_like(self, text: str, name: str) -> bool:
        if names.extension(name) not in ("json", "") or not (start := _ARRAY.match(text)):
            return False
        stem = names.base(name).partition(".")[0]
        if start["first"] != "{":  # a list of ids or classes, unless it is plainly a split
            return bool(SPLIT_WORD.fullmatch(stem))
        is_output = names.is_leftover(stem) or _OF_A_RUN.search(stem)
        return not is_output and (names.split_of(stem, ()) is not None or not names.is_metadata(name))

    def starts_as_one(self, head: bytes) -> bool:
        return as_text(head).lstrip("\ufeff \t\r\n").startswith(("{", "["))


class Csv(FileType):
    name = "csv"
    record = "a row that is not blank"
    aliases = ("tsv",)
    options = Dialect
    traits = Traits(
        text=True,
        tabular=True,
        spells_numbers=True,
        dialect=tuple(keys_of(Dialect)),
        splits_only=("delimiter", "header"),
    )
    ending = r"\.(csv|tsv)(-\d+-of-\d+)?"
    also_named = ("txt",)
    on_the_hub = True
    holds = Holds.ROWS
    unpacks = True
    module = "auditor.readers.text.csv.reader"
    checker = "auditor.readers.text.csv.outline"

    def reads_like(self, text: str, name: str) -> bool:
        whole = [line for line in text.split("\n") if line.strip()][:-1][:20]
        if len(whole) < 2 or "\0" in text or names.is_document(name) or text_names.is_surely_text(name):
            return False
        return any(mark in whole[0] and len({line.count(mark) for line in whole}) == 1 for mark in ",;\t")

    def starts_as_one(self, head: bytes) -> bool:
        return "\0" not in as_text(head[:16])

    def columns(self, stream: Stream, settings: Settings) -> frozenset[str] | None:
        from auditor.readers.text.csv import outline

        return outline.columns(stream, options_from(Dialect, settings))

    def dialect(self, readings: Sequence[Reading], *, thorough: bool) -> Settings:
        from auditor.readers.text.csv.split_dialect import DialectGuess

        return asdict(DialectGuess(readings).dialect(thorough=thorough))


@dataclass(frozen=True)
class TextOptions(RecordOption, EncodingOption):
    pass


class Text(FileType):
    """Plain text. Most of it lies beside other data, so only `plan/plain_files.py` gives a file this type."""

    name = "text"
    record = "a line that is not blank, a block of CoNLL, a row of ARFF, or a document"
    aliases = ("txt",)
    options = TextOptions
    traits = Traits(text=True)
    on_the_hub = True
    holds = Holds.ROWS
    module = "auditor.readers.text.text_records"


class TextDocuments(FileType):
    """Reads `text` where each file is one record. It is no format."""

    name = "text documents"
    traits = Traits(text=True, files_are_records=True, may_be_empty=True)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.readers.text import documents

        return documents.read(reading, documents.TEXTS)


class JsonDocuments(FileType):
    """Reads `json` where each file is one record. It is no format."""

    name = "json documents"
    traits = Traits(text=True, files_are_records=True)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.readers.text import documents

        return documents.read(reading, documents.OBJECTS)


class SideText(CheckedType):
    traits = Traits(text=True, opaque=True)  # it may be a web page
    checked_ending = rf"\.(?:{'|'.join(each for each in text_names.EXTENSIONS if each != 'ts')})"
    checker = "auditor.readers.text.plain_text"

    def fits_its_name(self, head: bytes) -> bool:
        return is_text(head) or (head.find(0) >= _FEW_LETTERS and is_text(head.partition(HOLE)[0]))  # then a hole


class Xml(CheckedType):
    traits = Traits(opaque=True)  # it may be XHTML
    checked_ending = r"\.xml"
    checker = "auditor.readers.text.xml_files"

    def fits_its_name(self, head: bytes) -> bool:
        return as_text(head).lstrip("\ufeff \t\r\n").startswith("<")


class Yaml(SideText):
    traits = Traits(text=True)
    checked_ending = r"\.ya?ml"
    checker = "auditor.readers.text.yaml_files"
