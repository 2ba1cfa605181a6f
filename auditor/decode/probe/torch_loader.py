"""One pass over a PyTorch DataLoader, with its own workers, sampler and collate function."""

from __future__ import annotations

import copy
import operator
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from torch.utils.data import DataLoader, IterableDataset, default_collate, default_convert

from .iterables import stated_length, take_all
from .sink import Enough, Sink
from .structure import Parts, Structure

_BATCHES_THAT_SHOW_SHAPES = 50
_OF_WORKERS = ("DataLoader worker (pid", "DataLoader timed out")


class _Recorder:
    """Stands in for a loader's sampler, and notes what it asks for. Batches come in the same order."""

    def __init__(self, source: Any) -> None:
        self.source, self.asked, self.error = source, deque[Any](), list[Exception]()

    def __len__(self) -> int:
        return len(self.source)

    def __iter__(self) -> Iterator[Any]:
        try:
            for each in self.source:
                self.asked.append(list(each) if isinstance(each, list) else each)  # a sampler may reuse its list
                yield each
        except Exception as error:
            self.error.append(error)


def _indices(asked: Any) -> list[int] | None:
    with suppress(TypeError):  # a sampler may give keys of any type
        return list(map(operator.index, asked if isinstance(asked, list) else [asked]))
    return None


def _check_workers(error: Exception) -> None:
    if str(error).startswith(_OF_WORKERS):
        raise error


def _shapes(parts: Parts) -> tuple[Any, ...]:
    return tuple(
        (name, getattr(part, "dtype", None), tuple(getattr(part, "shape", ())[1:])) for name, part in parts.items()
    )


class LoaderPass:
    def __init__(self, loader: Any, sink: Sink, *, batched: bool) -> None:
        self._loader, self._sink, self._batched = loader, sink, batched or loader.batch_sampler is not None
        self._keeps_order = loader.collate_fn in (default_collate, default_convert)
        self._structure = Structure(batched=self._batched, by_default_collate=loader.collate_fn is default_collate)
        self._is_iterable_style = isinstance(loader.dataset, IterableDataset)
        self._usual_shapes = Counter[Any]()

    def run(self) -> None:
        loader, sink = self._loader, self._sink
        self._begin()
        is_plain = type(loader).__iter__ is DataLoader.__iter__ and getattr(loader, "in_order", True)
        if is_plain and not self._is_iterable_style:
            self._loader = copy.copy(loader)  # the caller's own keeps its sampler and its workers
            self._with_indices()
            return
        if error := take_all(iter(loader), self._take_unnumbered):
            _check_workers(error)
            sink.raised(error, None)
        sink.records += self._structure.correction()

    def _begin(self) -> None:
        loader, records = self._loader, stated_length(self._loader.dataset)
        if self._is_iterable_style:  # its loader's length is only a guess, since each worker has a last batch
            facts = {"workers": loader.num_workers or 1, "stated_records": records if loader.batch_size else None}
            length = None if loader.batch_size or self._batched else records
            facts["droppable"] = loader.drop_last * (loader.num_workers or 1) * ((loader.batch_size or 1) - 1)
        else:
            is_drawn = getattr(getattr(loader.batch_sampler, "sampler", loader.sampler), "replacement", False)
            facts, length = {"indexed": None if is_drawn else records}, stated_length(loader)
        cardinality = "unknown" if length is None else length
        self._sink.begin(batched=self._batched, cardinality=cardinality, is_stacked=self._keeps_order, **facts)

    def _take_unnumbered(self, element: Any, _: int) -> None:
        self._sink.take(*self._structure.taken_apart(element, self._loader.batch_size), None)
        self._sink.step()

    def _outcomes(self, source: Any) -> Iterator[tuple[Any, Any]]:
        """Yields what the sampler asked for, with its element or error. PyTorch's iterator goes on after an error."""
        recorder = _Recorder(source)
        name = "sampler" if self._loader.batch_sampler is None else "batch_sampler"
        vars(self._loader).update({name: recorder, "_iterator": None})
        elements = iter(self._loader)
        while True:
            try:
                outcome = next(elements)
            except StopIteration:
                if recorder.error or recorder.asked:  # the latter if a record raised StopIteration
                    self._sink.raised(recorder.error[0] if recorder.error else RuntimeError("StopIteration"), None)
                return
            except Exception as error:
                _check_workers(error)
                outcome = error
            yield recorder.asked.popleft(), outcome

    def _with_indices(self) -> None:
        loader, sink, failed = self._loader, self._sink, list[tuple[list[Any], Exception]]()
        with suppress(Enough):
            for asked, outcome in self._outcomes(
                loader.sampler if loader.batch_sampler is None else loader.batch_sampler
            ):
                if not isinstance(outcome, Exception):
                    self._take(outcome, asked)
                elif isinstance(asked, list) and sink.goes_on:
                    failed.append((asked, outcome.with_traceback(None) if failed else outcome))
                else:
                    sink.raised(outcome, _indices(asked) or [], "batch" if self._batched else "alone")
                sink.step()
        sink.records += self._structure.correction()
        if len(failed) == sink.elements > 1 and loader.batch_sampler is not None:
            self._check_collate(*failed[0])
        self._take_apart(failed, sink.suspects())

    def _take(self, element: Any, asked: Any) -> None:
        is_a_batch = isinstance(asked, list)
        parts, size = self._structure.taken_apart(element, len(asked) if is_a_batch else None)
        self._sink.take(parts, size, _indices(asked) if is_a_batch or not self._batched else None)
        if self._sink.elements < _BATCHES_THAT_SHOW_SHAPES:
            self._usual_shapes[_shapes(parts)] += size

    def _check_collate(self, asked: list[Any], error: Exception) -> None:
        """Raises if a record loads, but makes no batch even with its own like. Then the fault is in no record."""
        try:
            record = self._loader.dataset[asked[0]]
        except Exception:
            return
        try:
            self._loader.collate_fn([record] * len(asked))
        except Exception:
            raise error from None

    def _take_apart(self, failed: list[tuple[list[Any], Exception]], suspects: list[list[int]]) -> None:
        """Loads each of their records through the same workers, paired with itself, as a collate may need pairs."""
        uncounted = [each for asked, _ in failed for each in asked]
        wanted = [*uncounted, *(each for batch in suspects for each in batch)]
        shapes: list[Any] = []
        for asked, outcome in self._outcomes([[each, each] for each in wanted]) if wanted else ():
            indices = _indices(asked[:1]) or []
            if isinstance(outcome, Exception):
                self._sink.raised(outcome, indices)
                shapes.append(None)
                continue
            parts, size = self._structure.taken_apart(outcome, 2)
            self._sink.records += size > 0 and len(shapes) < len(uncounted)
            if indices:
                self._sink.take_alone(parts, size, indices[0])
            shapes.append(_shapes(parts))
        self._blame_shapes(failed, shapes)

    def _blame_shapes(self, failed: list[tuple[list[Any], Exception]], shapes: list[Any]) -> None:
        """For the batches that raised although each of their records loads."""
        self._usual_shapes.update(filter(None, shapes))
        usual, in_turn = self._usual_shapes.most_common(1), iter(shapes)
        for asked, error in failed:
            own = list(zip(asked, in_turn))
            if all(shape is not None for _, shape in own):
                are_unlike = len({shape for _, shape in own}) > 1
                odd = [each for each, shape in own if are_unlike and shape != usual[0][0]]
                self._sink.raised(error, _indices(odd or asked) or [], "in a batch" if odd else "once")
