"""What shard numbers promise: train-00002-of-00004 has three siblings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Sized
from itertools import islice, pairwise
from typing import NamedTuple

from auditor.core import names
from auditor.core.plan import Entry
from auditor.core.spec import SplitSpec
from auditor.core.stamps import dating_of
from auditor.core.text import plural, some
from auditor.core.vocabulary import Code
from auditor.plan.survey import Survey

_OF = re.compile(
    r"(?P<prefix>.*?)(?<!\d)(?P<index>\d{1,9})(?P<of>[-_]of[-_])(?P<total>\d{1,9})(?!\d)(?P<suffix>[^/]*)", re.S
)
_COUNTER = re.compile(r"(.*[-_.]|(?:.*/)?(?=\d{5}))(\d{1,6})(\D*)", re.S)
_MOST_MISSING = 100_000


class Numbered(NamedTuple):
    name: str
    number: int
    suffix: str


def check(survey: Survey, split: SplitSpec, entries: Sequence[Entry]) -> None:
    before = len(survey.findings)
    sets: dict[str, dict[int, list[Numbered]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        if match := _OF.fullmatch(entry.name):
            sets[match["prefix"]][int(match["total"])].append(
                Numbered(entry.name, int(match["index"]), match["suffix"])
            )
    for generations in sets.values():
        total = max(generations, key=lambda each: (each == split.shards, len(generations[each]), -each))
        for other in (shard for each, shards in generations.items() if each != total for shard in shards):
            _intruder(survey, split, other, f"is left from another generation than the {total} shards beside it")
        _one_generation(survey, split, generations[total], total)
    if not sets and not _is_feed(survey, entries):
        for gap in _gaps(entries):
            survey.report(Code.ODDITY, gap, "Check that no file is lost.", split=split.name)
    if all(each.code is Code.ODDITY for each in survey.findings[before:]):
        check_count(survey, split, entries)


def _is_feed(survey: Survey, entries: Sequence[Entry]) -> bool:
    """Whether the numbers in the names are a growing dataset's dates, whose gaps another rule checks."""
    grows = survey.spec.feed or survey.spec.changes == "append"
    return bool(grows and dating_of([entry.name for entry in entries], 0.5))


def check_count(survey: Survey, split: SplitSpec, entries: Sized) -> None:
    if split.shards not in (None, len(entries)):
        code = Code.FILE_MISSING if len(entries) < (split.shards or 0) else Code.FILE_UNEXPECTED
        message = f"The split has {plural(len(entries), 'file')}, but `shards` says {split.shards}."
        survey.report(code, message, "Compare it with a good copy, or correct `shards`.", split=split.name)


def _intruder(survey: Survey, split: SplitSpec, shard: Numbered, why: str) -> None:
    message = f"{shard.name} {why}, and a loader would read it too."
    survey.report(Code.FILE_UNEXPECTED, message, "Move it away.", split=split.name, file=shard.name)


def _one_generation(survey: Survey, split: SplitSpec, shards: list[Numbered], total: int) -> None:
    suffixes = Counter(shard.suffix for shard in shards)
    usual = min(suffixes, key=lambda suffix: (-suffixes[suffix], len(suffix)))
    present: dict[int, Numbered] = {}
    for shard in sorted(shards, key=lambda each: each.suffix != usual):
        twin = present.setdefault(shard.number, shard)
        if shard.number > total:
            _intruder(survey, split, shard, f"is numbered beyond the {total} shards of its set")
        elif twin is not shard and _is_second_copy(shard, twin, suffixes):
            _intruder(survey, split, shard, f"has the same shard number as {twin.name}")
    first = int(total in present and 0 not in present)
    model = _OF.fullmatch(shards[0].name)
    assert model
    if suffixes[usual] == 1 < len(present):  # Hugging Face ends each name with a hash of its own
        usual = f"*.{names.extension(model.string)}"
    elsewhere = {name for name in survey.files if name.startswith(model["prefix"])} if len(present) < total else ()
    absent = (number for number in range(first, first + total) if number not in present)
    for number in islice(absent, _MOST_MISSING):
        name = f"{model['prefix']}{number:0{len(model['index'])}d}{model['of']}{model['total']}{usual}"
        if name not in elsewhere:  # another split may have taken it
            survey.missing(name, "the numbering of its siblings", split.name)


def _is_second_copy(shard: Numbered, twin: Numbered, suffixes: Counter[str]) -> bool:
    """Whether a shard duplicates its twin, rather than being of a parallel set such as `-left` and `-right`."""
    suffix, other = shard.suffix, twin.suffix
    return suffix.startswith(other) or suffixes[suffix] < suffixes[other] or bool(re.search(r"[0-9a-f]{8}", suffix))


def _gaps(entries: Sequence[Entry]) -> Iterator[str]:
    sets: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for entry in entries:
        if match := _COUNTER.fullmatch(re.sub(r"\.bz2$", "", entry.name)):
            sets[match[1], match[3]][int(match[2])] = entry.name
    for numbered in sets.values():
        numbers = sorted(numbered)
        holes = numbers[-1] - numbers[0] + 1 - len(numbers)
        if numbers[0] <= 1 and 0 < holes <= len(numbers) // 2:
            after = [numbered[low] for low, high in pairwise(numbers) if high > low + 1]
            yield f"The shard numbers skip {plural(holes, 'number')}, after {some(after)}."
