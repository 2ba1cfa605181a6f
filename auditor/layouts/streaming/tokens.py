"""Token files, with the vocabulary that lies beside them."""

import re
from dataclasses import replace

from auditor.core import names
from auditor.core.options import options_from
from auditor.core.plan import Plan
from auditor.layouts.streaming.vocabularies import Vocabularies
from auditor.plan import detection, patterns, placement
from auditor.plan.layout import Claim, Layout
from auditor.plan.survey import Survey
from auditor.readers.arrays.types import TokenOptions

_RAW = ("bin", "npy", "ds", "tokens", "tok", "raw", "dat")

_NO_TOKENS = re.compile(r"tokenizer|model|weights|training_args", re.I)


class TokensLayout(Layout):
    name = "tokens"
    claims_files = True

    def claim(self, survey: Survey) -> Claim | None:
        has_dtype = options_from(TokenOptions, survey.spec.settings).dtype
        return Claim(True, "the entry gives a `dtype`") if has_dtype and survey.ending_in(*_RAW) else None

    def plan(self, survey: Survey) -> Plan:
        matched, others, kinds = detection.sorting_of(survey)
        own = self.file_type(survey)
        raw = (
            each
            for each in others
            if names.extension(each.name) in _RAW and not _NO_TOKENS.search(names.base(each.name))
        )
        rest = others if survey.listing.single_file else sorted({*kinds.get(own, ()), *raw})
        if not options_from(TokenOptions, survey.spec.settings).dtype and kinds.get(own):
            # Siblings may have lost their header.
            series = {names.without_split(names.family(each.name)) for each in kinds[own]}
            rest = [each for each in rest if names.without_split(names.family(each.name)) in series]
        if survey.declared and len(matched) == len(survey.declared):
            survey.stray(rest, patterns.IN_NO_SPLIT)
            rest = []
        vocabularies = Vocabularies(survey)
        splits = (
            replace(split, shards=tuple(replace(each, context=vocabularies.of(each.name)) for each in split.shards))
            for split in placement.plain_splits(survey, own, matched, rest)
        )
        return placement.layout_of(survey, list(splits))
