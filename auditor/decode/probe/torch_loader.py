"""One pass over a PyTorch DataLoader, with its own workers, sampler and collate function."""

from __future__ import annotations

import operator
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from torch.utils.data import DataLoader, IterableDataset, default_collate

from .iterables import check_hope, stated_length, take_all
from .sink import Enough, Sink
from .structure import Parts, Structure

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


class LoaderPass:
    def __init__(self, loader: Any, sink: Sink, *, batched: bool) -> None:
        self._loader, self._sink, self._batched = loader, sink, batched or loader.batch_sampler is not None
        self._structure = Structure(batched=self._batched, by_default_collate=loader.collate_fn is default_collate)
        self._is_iterable_style = isinstance(loader.dataset, IterableDataset)

    def run(self) -> None:
        loader, sink = self._loader, self._sink
        self._begin()
        is_plain = type(loader).__iter__ is DataLoader.__iter__ and getattr(loader, "in_order", True)
        if sink.goes_on and is_plain and not (self._is_iterable_style or loader._iterator):
            self._with_indices()
        elif error := take_all(iter(loader), self._take_unnumbered):
            _check_workers(error)
            sink.raised(error, None)

    def _begin(self) -> None:
        loader, records = self._loader, stated_length(self._loader.dataset)
        if self._is_iterable_style:  # its loader's length is only a guess, since each worker has a last batch
            facts = {"workers": loader.num_workers or 1, "stated_records": records if loader.batch_size else None}
            length = None if loader.batch_size or self._batched else records
            facts["droppable"] = loader.drop_last * (loader.num_workers or 1) * ((loader.batch_size or 1) - 1)
        else:
            is_drawn = getattr(getattr(loader.batch_sampler, "sampler", loader.sampler), "replacement", False)
            facts, length = {"indexed": None if is_drawn else records}, stated_length(loader)
        self._sink.begin(batched=self._batched, cardinality="unknown" if length is None else length, **facts)

    def _take(self, element: Any, asked: int | None, indices: list[int] | None) -> Parts:
        parts = self._structure.parts(element, asked)
        size = self._structure.size(element, parts, asked)
        self._sink.take(parts, size, indices if indices and len(indices) == size else None)
        return parts

    def _take_unnumbered(self, element: Any, _: int) -> None:
        self._take(element, self._loader.batch_size, None)
        self._sink.step()

    def _outcomes(self, recorder: _Recorder) -> Iterator[tuple[Any, Parts | Exception]]:
        """Yields what the sampler asked for, and what came of it. PyTorch's iterator goes on after an error."""
        recorder.asked.clear()
        elements = iter(self._loader)
        while True:
            try:
                element = next(elements)
            except StopIteration:
                if recorder.error or recorder.asked:  # the latter if a record raised StopIteration
                    self._sink.raised(recorder.error[0] if recorder.error else StopIteration(), None)
                return
            except Exception as error:
                _check_workers(error)
                yield recorder.asked.popleft(), error
            else:
                asked = recorder.asked.popleft()
                yield asked, self._take(element, len(asked) if isinstance(asked, list) else None, _indices(asked))

    def _with_indices(self) -> None:
        name = "sampler" if self._loader.batch_sampler is None else "batch_sampler"
        recorder, failed = _Recorder(getattr(self._loader, name)), list[tuple[list[Any], Exception]]()
        vars(self._loader)[name] = recorder
        with suppress(Enough):
            for asked, outcome in self._outcomes(recorder):
                if isinstance(outcome, Exception) and isinstance(asked, list) and asked[1:]:
                    failed.append((asked, outcome.with_traceback(None)))
                elif isinstance(outcome, Exception):
                    self._sink.raised(outcome, _indices(asked) or [])
                self._sink.step()
        if failed:
            self._take_apart(recorder, failed)

    def _take_apart(self, recorder: _Recorder, failed: list[tuple[list[Any], Exception]]) -> None:
        """Loads the records of the batches that raised one by one, through the same workers."""
        recorder.source = [[each] for asked, _ in failed for each in asked]
        shapes: list[Any] = []
        for asked, outcome in self._outcomes(recorder):
            if isinstance(outcome, Exception):
                self._sink.raised(outcome, _indices(asked) or [])
                check_hope(self._sink, len(shapes), outcome)
                shapes.append(None)
            else:
                shapes.append(tuple((name, tuple(getattr(part, "shape", ()))) for name, part in outcome.items()))
        usual, in_turn = Counter(filter(None, shapes)).most_common(1), iter(shapes)
        for asked, error in failed:
            own = list(zip(asked, in_turn))
            if all(shape is not None for _, shape in own):
                odd = [each for each, shape in own if usual and shape != usual[0][0]]
                self._sink.raised(error, _indices(odd or asked) or [], "in a batch" if odd else "once")
