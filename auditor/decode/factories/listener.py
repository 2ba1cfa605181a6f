"""Adds up the probe's messages about one pass of one input pipeline."""

import marshal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from blake3 import blake3

from auditor.core.finding import Finding, finding
from auditor.core.observation import FactoryFacts, Observation, Repeated
from auditor.core.places import ELSEWHERE
from auditor.core.spec import FeatureSpec
from auditor.core.text import plural, quoted, some
from auditor.core.vocabulary import Code
from auditor.decode.factories.blame import Blame
from auditor.decode.factories.gaps import Gaps
from auditor.decode.factories.inspector import Inspector
from auditor.decode.factories.parts import Element, parts_of, shape_of, type_of
from auditor.decode.factories.shares import Shares
from auditor.decode.probe.sink import How
from auditor.decode.tf_errors import without_graph
from auditor.storage.tree import Progress

Error = Mapping[str, str]  # as the probe describes one
_WITHOUT_REFERENCES = 2  # a version of marshal in which equal values have equal bytes


def _said(error: Error) -> str:
    return f"{error['type']}: {quoted(error['text'])}" + (f" ({error['place']})" if error["place"] else "")


def _failure(error: Error, records: int) -> Finding:
    text, after = error["text"], f"after {plural(records, 'record')} had come"
    if error["type"] == "DataLossError":
        code = Code.FILE_TRUNCATED if "truncated" in text else Code.FILE_CORRUPT
        what = f"The pipeline met damaged data {after}: {without_graph(text, error['type'])}."
        return finding(code, what, "Audit its files to find which one it is.", record=records)
    if error["type"] == "FailedPreconditionError" and "expected to contain" in text:
        return finding(Code.SHARD_SIZE_MISMATCH, f"The declared cardinality is wrong: {without_graph(text, '')}.")
    if text.startswith("DataLoader worker (pid"):
        return finding(Code.READER_FAILED, f"A worker of the loader crashed {after}: {quoted(text)}.")
    if text.startswith("DataLoader timed out"):
        return finding(Code.TIMEOUT, f"A worker of the loader hung {after}: {quoted(text)}.")
    if text.startswith("attempted relative import"):
        return finding(
            Code.READER_FAILED, f"The factory failed: {_said(error)}.", "Name it as package.module:function."
        )
    return finding(Code.READER_FAILED, f"The factory failed:\n{error['frames']}{error['type']}: {quoted(text, 1500)}")


class Listener:
    def __init__(
        self, features: Sequence[FeatureSpec] | None, progress: Progress, rank: int, ranks: int, *, digests: bool
    ) -> None:
        """Without `features`, values are not looked at."""
        self.blame, self._own, self._rank, self._ranks = Blame(), Shares(), rank, ranks
        self._inspector = None if features is None else Inspector(features, self.blame, progress)
        self._facts, self._gaps, self._is_whole = FactoryFacts(), Gaps(), True
        self._first: Element | None = None
        self._last: Element | None = None
        self.records, self.digest = 0, blake3() if digests else None
        self._begin(batched=False)

    def hear(self, kind: str, value: Any) -> None:
        match kind:
            case "begin":
                self._begin(**value)
            case "elements":
                self._take(value)
            case "alone":
                self._look([value], is_alone=True)
            case "raised":
                self._raised(*value)
            case "failed":
                self.give_up(_failure(value, self.records))
            case "end":
                self.records, self._facts = value[0], replace(self._facts, batches=value[1], ended=value[2])

    def give_up(self, why: Finding) -> None:
        self.blame.add(why)
        self._is_whole = False

    def _begin(
        self, batched: bool, rebatched: bool = False, is_stacked: bool = False, element_spec: Any = None, **facts: Any
    ) -> None:
        self._is_batched, self._is_rebatched, self._is_stacked = batched, rebatched, is_stacked or not batched
        self._element_spec: Mapping[str, Any] | None = element_spec
        self._facts = FactoryFacts(**facts)

    def _look(self, elements: Sequence[Element], *, is_alone: bool) -> None:
        if not self._inspector:
            return
        rows = self.blame.turn_to(elements, self.records, is_stacked=self._is_stacked, is_alone=is_alone)
        parts = parts_of(elements, batched=self._is_batched, is_stacked=self._is_stacked)
        if rows:
            self._inspector.look(parts, rows, is_profiled=not is_alone)
        if self._ranks > 1 and not is_alone:
            self._own.add_contents((parts[name] for name in sorted(parts)), rows)

    def _take(self, elements: Sequence[Element]) -> None:
        self._look(elements, is_alone=False)
        for size, indices, parts in elements:
            self._gaps.add(tuple(parts), self.records, size)
            self.records += size
            if self.digest:
                self.digest.update(marshal.dumps(sorted(parts.items()), _WITHOUT_REFERENCES))
            if indices and self._facts.indexed and min(indices) >= 0:
                self._own.indices.add(indices)
        self._first, self._last = self._first or elements[0], elements[-1]

    def _raised(self, error: Error, indices: Sequence[int] | None, how: How) -> None:
        raised = f"raised {_said(error)}."
        if indices is None:
            is_a_batch = self._is_batched and not (self._last and self._last[0] == 1)
            subject = "The batch that starts at record" if is_a_batch else "Record"
            fact, advice = f"{subject} {self.records} of the pass {raised}", "The pass could not go on."
            places = (ELSEWHERE,) * is_a_batch
            self.give_up(finding(Code.RECORD_UNDECODABLE, fact, advice, record=self.records, places=places))
        elif how == "batch":
            self.blame.add(finding(Code.RECORD_UNDECODABLE, f"Batch {some(indices)} {raised}", places=(ELSEWHERE,)))
        elif how == "once":
            fact = f"The batch of the records {some(indices)} {raised}"
            self.blame.add(finding(Code.READER_FAILED, fact, "Each of them loads alone."))
        elif how == "in a batch":
            self._of_each(Code.SCHEMA_MISMATCH, indices, f"has an unusual shape or type, and its batch {raised}", None)
        else:
            is_past_the_end = error["type"] == "IndexError" and self._is_the_last(indices)
            advice_on_length = "The dataset's `__len__` may be too large." if is_past_the_end else None
            self._of_each(Code.RECORD_UNDECODABLE, indices, raised, advice_on_length)

    def _is_the_last(self, indices: Sequence[int]) -> bool:
        return any(each + 1 == (self._facts.indexed or self._facts.cardinality) for each in indices)

    def _of_each(self, code: Code, indices: Sequence[int], what: str, advice: str | None) -> None:
        for index in indices:
            self.blame.add(finding(code, f"Record {index} {what}", advice, record=index))
        if not indices:  # the sampler's keys are no numbers
            self.blame.add(finding(code, f"A record {what}", advice, places=(ELSEWHERE,)))

    def _shapes(self, element: Element | None) -> dict[str, Any] | None:
        return {name: shape_of(each)[self._is_rebatched :] for name, each in element[2].items()} if element else None

    def _described(self) -> Mapping[str, Any] | None:
        """A loader states no shapes, so the lengths that its first and last elements agree on stand for them."""
        if self._element_spec is not None or not self._first:
            return self._element_spec
        described, last = {}, self._shapes(self._last) or {}
        for name, value in self._first[2].items():
            shape = [
                each if last.get(name, [])[at : at + 1] == [each] else None for at, each in enumerate(shape_of(value))
            ]
            shape[: self._is_batched] = [None] * bool(self._is_batched and shape)
            described[name] = {"dtype": type_of(value), "shape": shape}
        return described

    def observation(self, lower_ranks: Shares) -> Observation:
        """It adds its own records to those of `lower_ranks`."""
        if self._inspector:
            self._inspector.finish(self._gaps)
        own, indexed = self._own, self._facts.indexed
        is_a_share = indexed is not None and self.records <= -(-indexed // self._ranks)
        facts = replace(
            self._facts,
            first_batch=self._shapes(self._first),
            last_batch=self._shapes(self._last),
            batch_size=self._first[0] if self._first and self._is_batched and not self._is_rebatched else None,
            indexed=indexed if is_a_share and own.indices.count else None,
            by_index=Repeated(own.indices.repeats, lower_ranks.indices.join(own.indices)),
            by_content=Repeated(own.contents.repeats, lower_ranks.contents.join(own.contents)),
        )
        return Observation(
            self.records,
            complete=self._is_whole and facts.ended,
            findings=self.blame.findings(None if is_a_share or self._ranks == 1 else f"rank {self._rank}"),
            profile=self._inspector.profile if self._inspector else {},
            element_spec=self._described(),
            factory=facts,
        )
