"""The marked records of a whole split."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from auditor.core.finding import Finding, finding
from auditor.core.marks import NAMED_RECORDS, Mark, Marked
from auditor.core.observation import Observation
from auditor.core.places import ELSEWHERE
from auditor.core.text import plural, some
from auditor.core.vocabulary import Code, Severity

FEW = 0.1
_NAMED_FILES = 3

IsWaived = Callable[[Code, str | None], bool]


@dataclass(frozen=True)
class Group:
    """The records with one mark in one feature, by file. Their places are among the split's records."""

    files: Sequence[Marked]
    margins: int = 0  # the shards that have them only at their start or end

    @cached_property
    def whole(self) -> Marked:
        whole = replace(self.files[0])
        for each in self.files[1:]:
            whole.absorb(each)
        return whole

    def by_file(self) -> Iterator["Group"]:
        return (Group([each]) for each in self.files)

    def by_waiver(self, code: Code, is_waived: IsWaived) -> Iterator["Group"]:
        """One finding stands for many files, so the waived ones need their own."""
        parts = defaultdict[bool, list[Marked]](list)
        for each in self.files:
            parts[is_waived(code, each.file)].append(each)
        return map(Group, parts.values())

    def finding(self, code: Code, severity: Severity, what: str, among: int, advice: str) -> Finding:
        """`what` starts a sentence that goes on with "in 3 of 40 records"."""
        whole, named = self.whole, [each for each in self.files if each.file][:_NAMED_FILES]
        rest = whole.records - sum(each.records for each in named)
        places = [*map(_place, named), *([f"{rest} in other files"] if rest else [])]
        return finding(
            code,
            f"{what} in {whole.records} of {plural(among, 'record')}: {'; '.join(places)}.",
            advice,
            file=whole.file,
            record=next(iter(whole.firsts), None),
            count=whole.records,
            feature=whole.feature,
            severity=severity,
            places=tuple(each for marked in self.files for each in marked.places or [ELSEWHERE]),
        )


def _place(marked: Marked) -> str:
    file, records, firsts = marked.file, marked.records, marked.firsts
    if not firsts:
        return str(file)
    if records == 1:
        return f"{file} record {firsts[0]}"
    if marked.runs == 1:
        return f"{file} records {firsts[0]} to {firsts[0] + records - 1}"
    more = f" and {records - len(firsts)} more" if records > len(firsts) else ""
    return f"{file} records {some(firsts, NAMED_RECORDS)}{more}"


Groups = dict[tuple[Mark, str, str], Group]


def groups_of(shards: Iterable[Observation]) -> Groups:
    """By mark, feature and value."""
    files, before = defaultdict[tuple[Mark, str, str], list[Marked]](list), 0
    margins = Counter[tuple[Mark, str, str]]()
    for seen in shards:
        for each in seen.marks:
            placed = replace(each, start=before + each.start, end=before + each.end)
            files[each.mark, each.feature, each.value].append(placed)
            ends = (not each.start) + (each.end >= seen.records)
            margins[each.mark, each.feature, each.value] += each.runs <= ends and each.records < seen.records
        before += seen.records
    return {key: Group(own, margins[key]) for key, own in files.items()}


def count_of(groups: Groups, mark: Mark, feature: str) -> int:
    return group.whole.records if (group := groups.get((mark, feature, ""))) else 0
