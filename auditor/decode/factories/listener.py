"""Adds up the probe's messages about one pass of one input pipeline."""

import marshal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from blake3 import blake3
from pyroaring import BitMap64

from auditor.core.finding import FINDINGS_PER_FILE, Finding, FindingCap, finding
from auditor.core.observation import FactoryFacts, Observation
from auditor.core.spec import FeatureSpec
from auditor.core.text import plural, quoted, some
from auditor.core.vocabulary import Code
from auditor.decode.factories.inspector import Element, Inspector
from auditor.decode.factories.parts import shape_of, type_of
from auditor.decode.tf_errors import without_graph
from auditor.storage.tree import Progress

Error = Mapping[str, str]  # as the probe describes one
_WITHOUT_REFERENCES = 2  # a version of marshal in which equal values have equal bytes


def _said(error: Error) -> str:
    return f"{error['type']}: {quoted(error['text'])}" + (f" ({error['place']})" if error["place"] else "")


def _failure(error: Error, records: int) -> Finding:
    text, after = error["text"], f"after {plural(records, 'record')}"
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
    return finding(Code.READER_FAILED, f"The factory failed:\n{error['frames']}{error['type']}: {quoted(text, 1500)}")


class Listener:
    def __init__(self, features: Sequence[FeatureSpec] | None, progress: Progress, *, digests: bool) -> None:
        """Without `features`, values are not looked at."""
        self._findings = FindingCap(FINDINGS_PER_FILE, lambda _: None)
        self._inspector = None if features is None else Inspector(features, self._findings, progress)
        self._facts, self._is_batched, self._is_rebatched, self._is_whole = FactoryFacts(), False, False, True
        self._element_spec: Mapping[str, Any] | None = None
        self._first: Element | None = None
        self._last: Element | None = None
        self.records, self.digest = 0, blake3() if digests else None
        self.indices, self._numbered = BitMap64(), 0

    def hear(self, kind: str, value: Any) -> None:
        match kind:
            case "begin":
                self._begin(**value)
            case "elements":
                self._take(value)
            case "raised":
                self._raised(*value)
            case "failed":
                self.give_up(_failure(value, self.records))
            case "end":
                self._facts = replace(self._facts, batches=value[0], ended=value[1])

    def give_up(self, why: Finding) -> None:
        self._findings.add(why)
        self._is_whole = False

    def _begin(self, batched: bool, rebatched: bool = False, element_spec: Any = None, **facts: Any) -> None:
        self._is_batched, self._is_rebatched, self._element_spec = batched, rebatched, element_spec
        self._facts = FactoryFacts(**facts)

    def _take(self, elements: Sequence[Element]) -> None:
        if self._inspector:
            self._inspector.look(elements, self.records, batched=self._is_batched)
        for size, indices, parts in elements:
            self.records += size
            if self.digest:
                self.digest.update(marshal.dumps(sorted(parts.items()), _WITHOUT_REFERENCES))
            if indices and self._facts.indexed and min(indices) >= 0:
                self.indices.update(indices)
                self._numbered += len(indices)
        self._first, self._last = self._first or elements[0], elements[-1]

    def _raised(self, error: Error, indices: Sequence[int] | None, how: str) -> None:
        if indices is None:
            fact = f"Record {self.records} of the pass raised {_said(error)}."
            self.give_up(finding(Code.RECORD_UNDECODABLE, fact, "The pass could not go on.", record=self.records))
        elif how == "once":
            fact = f"The batch of the records {some(indices)} raised {_said(error)}."
            self._findings.add(finding(Code.READER_FAILED, fact, "Each of them loads alone."))
        else:
            self._blame(error, indices, how)

    def _blame(self, error: Error, indices: Sequence[int], how: str) -> None:
        code, what, advice = Code.RECORD_UNDECODABLE, "raised", None
        if how != "alone":
            code, what = Code.SCHEMA_MISMATCH, "has an unusual shape, and its batch raised"
        elif error["type"] == "IndexError":
            advice = "The dataset's `__len__` may be too large."
        for index in list[int | None](indices) or [None]:
            subject = "A record" if index is None else f"Record {index}"
            self._findings.add(finding(code, f"{subject} {what} {_said(error)}.", advice, record=index))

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

    def observation(self, of_lower_ranks: BitMap64) -> Observation:
        """`of_lower_ranks` has the indices that they have had."""
        if self._inspector:
            self._inspector.finish()
        has_each_once = len(self.indices) == self._numbered > 0
        facts = replace(
            self._facts,
            first_batch=self._shapes(self._first),
            last_batch=self._shapes(self._last),
            batch_size=self._first[0] if self._first and self._is_batched and not self._is_rebatched else None,
            indexed=self._facts.indexed if has_each_once else None,
            shared=self.indices.intersection_cardinality(of_lower_ranks),
        )
        return Observation(
            self.records,
            complete=self._is_whole and facts.ended,
            findings=self._findings.findings(),
            profile=self._inspector.profile if self._inspector else {},
            element_spec=self._described(),
            factory=facts,
        )
