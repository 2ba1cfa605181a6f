"""One pass over a plain iterable or a map-style dataset."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .sink import How, Sink
from .structure import Structure


def is_instance(value: Any, module: str, name: str) -> bool:
    """Imports nothing: whoever made such a value has done so."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def stated_length(dataset: Any) -> int | None:
    try:
        return len(dataset)
    except (TypeError, NotImplementedError):
        return None


def is_map_style(dataset: Any) -> bool:
    is_iterable_style = is_instance(dataset, "torch.utils.data", "IterableDataset")
    return hasattr(dataset, "__getitem__") and not is_iterable_style and stated_length(dataset) is not None


def _check_iterable(dataset: Any) -> None:
    has_keys = isinstance(dataset, Mapping) or hasattr(dataset, "iloc")  # these would yield their keys
    if isinstance(dataset, (str, bytes)) or has_keys or not (hasattr(dataset, "__iter__") or is_map_style(dataset)):
        raise TypeError(f"expected an iterable of records or batches, not {type(dataset).__name__}")
    for each in dataset[:1] if isinstance(dataset, (list, tuple)) else ():
        if type(each).__name__.endswith(("Loader", "Dataset")):
            raise TypeError(f"expected one {type(each).__name__}, not a {type(dataset).__name__} of them")


def go_through(dataset: Any, sink: Sink, *, batched: bool) -> None:
    _check_iterable(dataset)
    length, structure = stated_length(dataset), Structure(batched=batched)
    may_filter = any(each.__module__.startswith("grain.") for each in type(dataset).__mro__)  # and keep its length
    cardinality = "infinite" if length == sys.maxsize else "unknown" if may_filter or length is None else length
    sink.begin(batched=batched, cardinality=cardinality)
    has_indices = is_map_style(dataset) and not (batched or may_filter)

    def take(element: Any, index: int) -> None:
        sink.take(*structure.taken_apart(element, None), [index] if has_indices else None)
        sink.step()

    error = take_all(iter(dataset), take) if hasattr(dataset, "__iter__") else None
    if error and not (sink.goes_on and is_map_style(dataset)):
        sink.raised(error, None)
    elif error or not hasattr(dataset, "__iter__"):
        _by_index(dataset, take, sink, may_filter, "batch" if batched else "alone")
    sink.records += structure.correction()


def take_all(elements: Iterator[Any], take: Callable[[Any, int], None]) -> Exception | None:
    """Returns the error that the dataset raised, if any. Those of `take` are not the dataset's."""
    index = 0
    while True:
        try:
            element = next(elements)
        except StopIteration:
            return None
        except Exception as error:
            return error
        take(element, index)
        index += 1


def _by_index(dataset: Any, take: Callable[[Any, int], None], sink: Sink, may_filter: bool, how: How) -> None:
    """Takes the elements that the sink does not have yet. After a filter, only counting them finds the first."""
    to_skip = sink.elements * may_filter
    for index in range(0 if may_filter else sink.elements, len(dataset)):
        try:
            element = dataset[index]
        except Exception as error:
            sink.raised(error, [index], how)
            sink.step()
            continue
        if element is None and may_filter:
            continue
        if (to_skip := to_skip - 1) < 0:
            take(element, index)
