"""Held-out records that are in the dataset."""

from collections import defaultdict
from collections.abc import Iterator, Set
from itertools import islice

from auditor.core.finding import Finding, finding
from auditor.core.holdout import Holdout, Match
from auditor.core.limits import MAX_PAIRS
from auditor.core.observation import Observation
from auditor.core.pairs import Pair, Pairs, place_text, places_of_pairs
from auditor.core.run import HoldoutResult
from auditor.core.text import field_name, plural, some
from auditor.core.vocabulary import Code, Severity
from auditor.rules.evidence import Evidence


def _searched(evidence: Evidence, holdout: Holdout) -> Iterator[tuple[str | None, str, Observation]]:
    """Yields the split, the name and the observation of each shard that was searched."""
    splits = evidence.splits()
    others = [each for each in splits if not holdout.is_all_of(evidence.plan, each.shards)]
    for split in others or splits:
        yield from ((split.name, shard.name, seen) for shard, seen in evidence.shards(split) if seen.searched)
    for shard in (each for each in evidence.plan.strays if not holdout.is_all_of(evidence.plan, [each])):
        if (seen := evidence.outside.get(shard.name)) and seen.searched:
            yield None, shard.name, seen


def result_of(holdout: Holdout, found: Set[int]) -> HoldoutResult:
    spec = holdout.spec
    return HoldoutResult(spec.dataset, spec.split, len(holdout.places), len(found), len(holdout.unjudged - found))


class Leaks:
    """All that was found of one holdout."""

    def __init__(self, evidence: Evidence, holdout: Holdout) -> None:
        assert holdout.sought
        self._holdout, self._sought, self._are_all = holdout, holdout.sought, True
        self._matches = defaultdict[tuple[str | None, str], list[Match]](list)
        self._unlike, self._has_like, self._name = list[str](), False, evidence.spec.name
        for split, name, seen in _searched(evidence, holdout):
            assert seen.searched
            self._are_all &= not seen.searched.has_more
            for each in (each for each in seen.searched.matches if each.digest == self._sought.digest):
                self._matches[split, each.file].append(each)
            if seen.searched.has_the_like_of(self._sought):
                self._has_like = True
            elif seen.records and split is not None:
                self._unlike.append(name)
        items = {each.item for own in self._matches.values() for each in own}
        self.found = {record for item in items for record, _ in holdout.owners[item]}
        self.result = result_of(holdout, self.found)
        self._pairs, room = list[list[Pair]](), MAX_PAIRS
        for (split, _), matches in self._matches.items():
            pairs = self._pairs_of(split, matches)
            self._pairs.append(list(islice(pairs, max(1, room))))  # each finding needs an example
            room -= len(self._pairs[-1])
            self._are_all &= next(pairs, None) is None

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

    def gaps(self) -> Iterator[Finding]:
        """Where there was nothing to compare."""
        if self._unlike:
            kinds = ["text"] * bool(self._sought.texts) + ["image"] * bool(self._sought.pictures)
            where = some(self._unlike) if self._has_like else self._name
            fact = (
                f"There is no {' or '.join(kinds)} in {where}, so {self._holdout.spec.dataset} cannot be found there."
            )
            advice = "If it holds tokens, search the text that they were made of." if "text" in kinds else None
            yield finding(Code.ODDITY if self._has_like else Code.AMBIGUOUS, fact, advice)

    def findings(self) -> Iterator[Finding]:
        yield from self.gaps()
        spec, result = self._holdout.spec, self.result
        is_too_much = result.share > spec.max_overlap
        limit = f", {'above' if is_too_much else 'within'} `max_overlap` of {spec.max_overlap}" * bool(spec.max_overlap)
        whole = f"In all, {result.found} of its {plural(result.records, 'record')} were found{limit}."
        for pairs in self._pairs:
            first, count = pairs[0], len({each.record for each in pairs})
            original = f"{field_name(str(first.field))} of {place_text(first.other_file, first.other_record)}"
            others = f", and {plural(count - 1, 'more record')} of the file hold others" * (count > 1)
            yield finding(
                Code.HOLDOUT_OVERLAP,
                f"{place_text(first.file, first.record)} holds {original} in {spec.dataset}{others}.",
                whole,
                split=first.split,
                file=first.file,
                record=first.record,
                count=count,
                severity=Severity.ERROR if is_too_much else Severity.WARNING,
                places=places_of_pairs(pairs, are_all=self._are_all),
            )


def leaks_of(evidence: Evidence) -> list[Leaks]:
    return [Leaks(evidence, each) for each in evidence.holdouts if each.sought]
