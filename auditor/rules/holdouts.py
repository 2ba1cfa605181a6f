"""Held-out records that are in the dataset."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from auditor.core.finding import Finding, finding
from auditor.core.holdout import Holdout, Match, Searched, path_of
from auditor.core.limits import MAX_PAIRS
from auditor.core.pairs import Pair, Pairs, place_text, places_of_pairs
from auditor.core.plan import Plan
from auditor.core.run import HoldoutResult
from auditor.core.text import field_name, plural, some
from auditor.core.vocabulary import Code, Severity
from auditor.rules.evidence import Evidence


class _Shard(NamedTuple):
    split: str | None
    name: str
    records: int
    searched: Searched


def _searched(evidence: Evidence, holdout: Holdout) -> Iterator[_Shard]:
    splits = evidence.splits()
    others = [each for each in splits if not holdout.is_all_of(evidence.plan, each.shards)]
    inside = ((split.name, shard.name, seen) for split in others or splits for shard, seen in evidence.shards(split))
    for split, name, seen in chain(inside, ((None, *each) for each in evidence.outside.items())):
        if seen.searched:
            yield _Shard(split, name, seen.records, seen.searched)


def not_searched(every: Iterable[Searched | None]) -> str | None:
    """Names the files that may hold text or images, but could not be read whole as that."""
    own = [each for each in every if each and each.skipped]
    more = sum(each.skipped for each in own) - 1
    return own[0].first_skipped + f" and {plural(more, 'more file')}" * bool(more) if own else None


def _gaps(evidence: Evidence, holdout: Holdout, shards: Sequence[_Shard]) -> Iterator[Finding]:
    """Where there was nothing to compare."""
    sought, name = holdout.sought, holdout.spec.dataset
    assert sought
    inside = [each for each in shards if each.split is not None and each.records]
    beside = [each.searched for each in shards if each.split is None]
    if not evidence.plan.main_traits.medium:  # text beside media is captions, but beside tokens a vocabulary
        beside = [replace(each, has_text=False) for each in beside]
    unlike = [each.name for each in inside if not each.searched.has_the_like_of(sought)]
    has_like = len(unlike) < len(inside)
    if unlike and (has_like or not any(each.has_the_like_of(sought) for each in beside)):
        kinds = ["text"] * bool(sought.texts) + ["image"] * bool(sought.pictures)
        where = some(unlike) if has_like else evidence.spec.name
        fact = f"There is no {' or '.join(kinds)} in {where}, so {name} cannot be found there."
        advice = "If it holds tokens, search the text that they were made of." if "text" in kinds else None
        yield finding(Code.ODDITY if has_like else Code.AMBIGUOUS, fact, advice)
    if skipped := not_searched(each.searched for each in shards):
        yield finding(Code.ODDITY, f"{skipped} could not be read as text or images, so {name} may still be there.")


def _sources(holdout: Holdout, matches: Iterable[Match]) -> set[str]:
    """The files that have most of a holdout, as the download or the raw table has that it was taken from."""
    held = defaultdict[str, set[int]](set)
    for each in matches:
        held[each.archive or each.file].update(record for record, _ in holdout.owners[each.item])
    return {name for name, own in held.items() if 2 * len(own) > len(holdout.places) - len(holdout.unjudged)}


def result_of(holdout: Holdout, found: Set[int]) -> HoldoutResult:
    spec = holdout.spec
    return HoldoutResult(spec.dataset, spec.split, len(holdout.places), len(found), len(holdout.unjudged - found))


class Leaks:
    """All that was found of one holdout."""

    def __init__(self, evidence: Evidence, holdout: Holdout) -> None:
        assert holdout.sought
        self._holdout, self._sought, self._are_all = holdout, holdout.sought, True
        self._matches = defaultdict[tuple[str | None, str], list[Match]](list)
        searched = list(_searched(evidence, holdout))
        self.notes = list(_gaps(evidence, holdout, searched))
        for split, _, _, own in searched:
            self._are_all &= not own.has_more
            for each in (each for each in own.matches if each.digest == self._sought.digest):
                self._matches[split, each.file].append(each)
        if holdout.lies_in(evidence.plan):
            self._leave_out_its_own(evidence.plan)
        items = {each.item for own in self._matches.values() for each in own}
        self.found = {record for item in items for record, _ in holdout.owners[item]}
        self.result = result_of(holdout, self.found)
        self._pairs, room = list[list[Pair]](), MAX_PAIRS
        for (split, _), matches in self._matches.items():
            pairs = self._pairs_of(split, matches)
            self._pairs.append(list(islice(pairs, max(1, room))))  # each finding needs an example
            room -= len(self._pairs[-1])
            self._are_all &= next(pairs, None) is None

    def _leave_out_its_own(self, plan: Plan) -> None:
        """Among the files in no split: the holdout's own, and its sources."""
        holdout = self._holdout
        beside = {file: own[0].archive or file for (split, file), own in self._matches.items() if split is None}
        own_files = {name for name in beside.values() if path_of(plan, name) in holdout.files}
        sources = _sources(holdout, (each for file in beside for each in self._matches[None, file])) - own_files
        for file in (file for file, name in beside.items() if name in own_files or name in sources):
            del self._matches[None, file]
        if sources:
            fact = f"Most of the holdout {holdout.spec.dataset} is also in {some(sorted(sources))}, in no split."
            self.notes.append(finding(Code.ODDITY, fact, "That is taken for its source, so do not train on it."))

    def _pairs_of(self, split: str | None, matches: list[Match]) -> Iterator[Pair]:
        """One for each two records, by the field that matches best."""
        holdout, told = self._holdout, set[tuple[int | None, int]]()
        for each in sorted(matches, key=lambda each: (each.record or 0, -each.score, each.item)):
            for held, field in holdout.owners[each.item]:
                if (each.record, held) not in told:
                    told.add((each.record, held))
                    name, (file, record) = holdout.spec.dataset, holdout.places[held]
                    yield Pair(split, each.file, each.record, name, file, record, each.score, field)

    def pairs(self) -> Pairs:
        return Pairs.of((each for own in self._pairs for each in own), are_all=self._are_all)

    def findings(self) -> Iterator[Finding]:
        yield from self.notes
        spec, result = self._holdout.spec, self.result
        is_too_much = result.share > spec.max_overlap
        limit = f", {'above' if is_too_much else 'within'} `max_overlap` of {spec.max_overlap}" * bool(spec.max_overlap)
        whole = f"In all, {result.found} of its {plural(result.records, 'record')} were found{limit}."
        for pairs, (match, *_) in zip(self._pairs, self._matches.values(), strict=True):
            first, count = pairs[0], len({each.record for each in pairs})
            original = f"{field_name(str(first.field))} of {place_text(first.other_file, first.other_record)}"
            others = f", and {plural(count - 1, 'more record')} of the file hold others" * (count > 1)
            yield finding(
                Code.HOLDOUT_OVERLAP,
                f"{place_text(first.file, first.record)} holds {original} in {spec.dataset}{others}.",
                whole,
                split=first.split,
                file=match.archive or first.file,
                record=None if match.archive else first.record,
                count=count,
                severity=Severity.ERROR if is_too_much else Severity.WARNING,
                places=places_of_pairs(pairs, are_all=self._are_all),
            )


def leaks_of(evidence: Evidence) -> list[Leaks]:
    return [Leaks(evidence, each) for each in evidence.holdouts if each.sought]
