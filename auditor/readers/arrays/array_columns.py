"""NumPy values in the forms that the checks take."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from auditor.readers.records import census
from auditor.readers.records.blocks import Sparse, Table


def _sparse(cells: Sequence[Any]) -> Sparse:
    column = Sparse(len(cells))
    column.cells = dict(enumerate(cells))
    return column


def _are_mostly(values: Iterable[bytes], *wanted: str) -> bool:
    kinds = [census.kind_of_bytes(each) for each in values]
    return 2 * sum(each in wanted for each in kinds) > len(kinds)


def as_lists(values: Any, lengths: Any) -> Any:
    """Flat numbers, cut into one list for each record."""
    import pyarrow as pa

    offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    return pa.LargeListArray.from_arrays(offsets, values.astype(values.dtype.newbyteorder("="), copy=False))


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.ndarray):
        return [_plain(each) for each in cell] if cell.dtype.hasobject else cell.tolist()
    return cell


def of_cells(cells: Sequence[Any]) -> Any:
    """Joins one array per record into a column. As Python lists, they would be a hundred times slower to check."""
    first = cells[0]
    if not all(isinstance(each, np.ndarray) and (each.dtype, each.ndim) == (first.dtype, first.ndim) for each in cells):
        return _sparse([_plain(each) for each in cells])
    if first.dtype.kind in "biuf" and first.ndim == 1:
        return as_lists(np.concatenate(cells), [len(each) for each in cells])
    if first.dtype.kind in "biuf" and all(each.shape == first.shape for each in cells):
        return np.stack(cells)
    return _sparse([_plain(each) for each in cells])


def with_arrays(table: Table) -> Table:
    """Joins the array cells of a table whose rows were gathered one by one."""
    arrays = {name: list(each) for name, each in table.columns.items() if isinstance(next(iter(each)), np.ndarray)}
    return replace(table, columns={**table.columns, **{name: of_cells(cells) for name, cells in arrays.items()}})


def of_array(array: Any) -> Any:
    """An array as a column. Encoded media, which array stores keep as byte strings or runs of uint8, becomes bytes."""
    kind = array.dtype.kind
    if kind == "T":
        return _sparse(array.tolist())
    if kind == "O":
        are_bytes = array.ndim == 1 and all(getattr(each, "dtype", None) == np.uint8 for each in array)
        if are_bytes and _are_mostly((each[:100].tobytes() for each in array), census.IMAGE, census.RECORDING):
            return _sparse([each.tobytes() for each in array])
        return of_cells(list(array))
    if kind in "SV" and array.ndim == 1 and not array.dtype.names:
        cells = array.tolist()
        return _sparse(cells) if kind == "V" or _are_mostly(cells, census.IMAGE) else array
    return array
