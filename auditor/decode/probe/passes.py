"""Chooses how to go through a dataset, without importing any library that it is not of."""

from __future__ import annotations

import sys
from typing import Any

from . import iterables
from .sink import Sink


def is_tf_data(dataset: Any) -> bool:
    return isinstance(dataset, getattr(getattr(sys.modules.get("tensorflow"), "data", None), "Dataset", ()))


def go_through(dataset: Any, sink: Sink, *, batched: bool) -> None:
    if is_tf_data(dataset):
        from . import tf_data

        tf_data.go_through(dataset, sink, batched=batched)
    elif iterables.is_instance(dataset, "torch.utils.data", "DataLoader"):
        from .torch_loader import LoaderPass

        LoaderPass(dataset, sink, batched=batched).run()
    else:
        iterables.go_through(dataset, sink, batched=batched)


def count(dataset: Any, *, batched: bool, limit: int | None) -> int:
    sink = Sink(limit)
    if not is_tf_data(dataset):
        go_through(dataset, sink, batched=batched)
        return sink.records
    from .tf_data import cardinality_of
    from .tf_size import evaluate_size

    sink.begin(batched=batched, cardinality=cardinality_of(dataset))
    return evaluate_size(dataset, batched=batched, limit=limit)  # which need not take each element out
