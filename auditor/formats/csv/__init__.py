"""CSV and TSV."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from auditor.model.options import Settings, keys_of, options_from
from auditor.model.traits import Traits
from auditor.planning import names
from auditor.planning.file_types import Holds
from auditor.planning.format import Format
from auditor.reading.csv_options import Dialect
from auditor.reading.first_text import as_text
from auditor.reading.impostors import HEAD_BYTES
from auditor.reading.shard import Reading
from auditor.records.blocks import Block
from auditor.storage.stream import Stream


class Csv(Format):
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

    def reads_like(self, text: str, name: str) -> bool:
        whole = [line for line in text.split("\n") if line.strip()][:-1][:20]
        if len(whole) < 2 or "\0" in text or names.is_document(name):
            return False
        return any(mark in whole[0] and len({line.count(mark) for line in whole}) == 1 for mark in ",;\t")

    def starts_as_one(self, head: bytes) -> bool:
        return "\0" not in as_text(head[:HEAD_BYTES])

    def columns(self, stream: Stream, settings: Settings) -> frozenset[str] | None:
        from auditor.formats.csv import outline

        return outline.columns(stream, options_from(Dialect, settings))

    def check(self, reading: Reading) -> None:
        from auditor.formats.csv import outline

        outline.check(reading)

    def dialect(self, readings: Sequence[Reading], *, thorough: bool) -> Settings:
        from auditor.formats.csv.split_dialect import DialectGuess

        return asdict(DialectGuess(readings).dialect(thorough=thorough))

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.csv import reader

        return reader.read(reading)
