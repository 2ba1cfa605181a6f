"""Megatron's pairs: tokens in a .bin file, and where each sequence lies in an .idx file."""

import re

from auditor.core import names
from auditor.core.plan import Plan, Shard
from auditor.layouts.streaming.vocabularies import Vocabularies
from auditor.plan import stores
from auditor.plan.layout import Claim, Format
from auditor.plan.survey import Survey

MAGIC = b"MMIDIDX\0\0"
_ENDINGS = (".idx", ".bin")
_AS_ITS_TOOL_NAMES_THEM = re.compile(r"_(document|sentence)$")
_MOST_LOOKS = 8


def _is_index(survey: Survey, name: str) -> bool:
    return survey.head(name, len(MAGIC)) == MAGIC


def _stems(survey: Survey) -> list[str]:
    """The stems of the .idx/.bin pairs, complete or not. A damaged index is recognised by its name or its siblings."""
    files = [name for name in survey.ending_in(*_ENDINGS) if not survey.selection.ignores(name)]
    indexes = [name for name in files if name.endswith(".idx")]
    named = {stem for stem in map(names.stem, files) if _AS_ITS_TOOL_NAMES_THEM.search(stem)}
    looked_at = indexes[:: len(indexes) // _MOST_LOOKS + 1]
    if not (named or survey.spec.format == "megatron" or any(_is_index(survey, name) for name in looked_at)):
        return []
    paired = (name for name in indexes if f"{names.stem(name)}.bin" in survey.files or _is_index(survey, name))
    stems = named | set(map(names.stem, paired))
    families = {names.without_split(names.family(stem)) for stem in stems}
    return sorted(
        stems | {stem for stem in map(names.stem, files) if names.without_split(names.family(stem)) in families}
    )


class Megatron(Format):
    name = "megatron"
    record = "a sequence"
    claims_files = True
    module = "auditor.layouts.streaming.megatron.reader"

    def claim(self, survey: Survey) -> Claim | None:
        roots = sorted(set(map(stores.root_of, _stems(survey))))
        found = stores.claim(survey, roots, "it has Megatron's pairs of .idx and .bin")
        has_vocabulary = "tokenizer.json" in survey.files and len(roots) == 1 and stores.are_alone(survey, roots)
        return found and found._replace(marks_root=has_vocabulary or stores.are_parts(survey, roots))

    def plan(self, survey: Survey) -> Plan:
        planned, vocabularies, stems = stores.Parts(survey), Vocabularies(survey), _stems(survey)
        homes = [stores.splits_of(survey, (stem + ending for stem in stems)) for ending in ("", *_ENDINGS)]
        for stem in stems:
            pair = [stem + ending for ending in _ENDINGS]
            split = next(filter(None, (own[name] for own, name in zip(homes, (stem, *pair), strict=True))), None)
            beside = map(survey.tree.stat, pair) if survey.listing.single_file else map(survey.files.get, pair)
            present = [each for each in beside if each and (each.kind == "file" or each.name in survey.files)]
            for name in set(pair).difference(each.name for each in present) if planned.wants(split) else ():
                survey.missing(name, names.base(present[0].name), split)
            planned.add(split, [Shard(tuple(present), context=vocabularies.of(stem))])
        return planned.layout()
