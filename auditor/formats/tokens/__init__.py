"""Files that are one long run of token ids: raw, or behind llm.c's header."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from auditor.model.options import option, options_from
from auditor.model.plan import Layout
from auditor.model.spec import FeatureSpec
from auditor.model.traits import Traits
from auditor.planning import detection, names, patterns, placement
from auditor.planning.format import Claim, Format
from auditor.planning.survey import Survey
from auditor.planning.vocabularies import Vocabularies
from auditor.reading.shard import Reading
from auditor.records.blocks import Block

HEADERS = {struct.pack("<ii", 20240520, 1): "uint16", struct.pack("<ii", 20240801, 7): "uint32"}
_RAW = ("bin", "npy", "ds", "tokens", "tok", "raw", "dat")
_NO_TOKENS = re.compile(r"tokenizer|model|weights|training_args", re.I)


@dataclass(frozen=True)
class TokenOptions:
    dtype: Literal["uint8", "uint16", "uint32", "int16", "int32", "int64"] | None = option(
        None, "In token files without a header: the type of an id."
    )


class Tokens(Format):
    name = "tokens"
    record = "a token"
    options = TokenOptions
    claims_files = True
    traits = Traits(features=(FeatureSpec("token", "int", declared=False),))
    signature = re.compile(b"|".join(map(re.escape, HEADERS)))

    def describe(self, head: bytes) -> str:
        return "a file of tokens"

    def claim(self, survey: Survey) -> Claim | None:
        has_dtype = options_from(TokenOptions, survey.spec.settings).dtype
        return Claim(True, "the entry gives a `dtype`") if has_dtype and survey.ending_in(*_RAW) else None

    def plan(self, survey: Survey) -> Layout:
        matched, others, kinds = detection.sorting_of(survey)
        raw = (
            each
            for each in others
            if names.extension(each.name) in _RAW and not _NO_TOKENS.search(names.base(each.name))
        )
        rest = others if survey.listing.single_file else sorted({*kinds.get(self, ()), *raw})
        if not options_from(TokenOptions, survey.spec.settings).dtype and kinds.get(self):
            series = {names.without_split(names.family(each.name)) for each in kinds[self]}  # whose header may be lost
            rest = [each for each in rest if names.without_split(names.family(each.name)) in series]
        if survey.declared and len(matched) == len(survey.declared):
            survey.stray(rest, patterns.IN_NO_SPLIT)
            rest = []
        vocabularies = Vocabularies(survey)
        splits = (
            replace(split, shards=tuple(replace(each, about=vocabularies.of(each.name)) for each in split.shards))
            for split in placement.plain_splits(survey, self, matched, rest)
        )
        return placement.layout_of(survey, list(splits))

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.tokens import reader

        return reader.read(reading, HEADERS, options_from(TokenOptions, reading.options.settings).dtype)
