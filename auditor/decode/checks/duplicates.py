"""Finds equal records in bounded memory: hashes are on disk, and are sorted one part at a time."""

import os
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from auditor.core.observation import Place, Repeats
from auditor.core.plan import Spill
from auditor.decode.checks import resemblance
from auditor.decode.checks.near_hashes import Kind
from auditor.decode.checks.spills import ROW
from auditor.storage.tree import Progress

_ROWS_AT_ONCE = 1 << 20
_EXAMPLES = 3


def _rows(spills: Sequence[Spill], progress: Progress) -> Iterator[Any]:
    first_source = 0
    for spill in spills:
        with open(spill.path, "rb") as file:
            while len(rows := np.fromfile(file, ROW, _ROWS_AT_ONCE)):
                progress(0)
                rows["source"] += first_source
                yield rows
        first_source += len(spill.files)


def _share_out(rows: Any, paths: Sequence[str]) -> None:
    parts = (rows["low"] % len(paths)).astype(np.min_scalar_type(len(paths)))
    rows = rows.take(np.argsort(parts, kind="stable"))
    for path, piece in zip(paths, np.split(rows, np.cumsum(np.bincount(parts))), strict=False):
        if len(piece):
            with open(path, "ab") as part:
                part.write(piece.data)


def _without_singles(rows: Any) -> Any:
    """Drops the rows whose hash is unique. Most are, and sorting on half of the hash finds them much faster."""
    ordered = np.sort(rows["high"])
    return rows[np.isin(rows["high"], ordered[1:][ordered[1:] == ordered[:-1]])]


def _distinct(path: str, split_of: Any, progress: Progress) -> tuple[Any, Any, Any]:
    """One row for each hash in each split, in order of hash, with how often it occurs and its second occurrence.

    Folding piece by piece keeps memory bounded even if every record is the same.
    """
    firsts, seconds, counts = np.zeros(0, ROW), np.zeros(0, ROW), np.zeros(0, np.int64)
    with open(path, "rb") as file:
        while len(new := np.fromfile(file, ROW, _ROWS_AT_ONCE + _ROWS_AT_ONCE // 8)):
            progress(0)
            if new.nbytes == os.path.getsize(path) and not len(new := _without_singles(new)):
                break
            rows, others = np.concatenate([firsts, new]), np.concatenate([seconds, new])
            weights = np.concatenate([counts, np.ones(len(new), np.int64)])
            order = np.lexsort((split_of[rows["source"]], rows["low"], rows["high"]))
            rows, others, weights = rows.take(order), others.take(order), weights[order]
            starts = np.flatnonzero(_changes(rows["high"]) | _changes(rows["low"]) | _changes(split_of[rows["source"]]))
            firsts, counts = rows.take(starts), np.add.reduceat(weights, starts)
            seconds = np.where(weights[starts] > 1, others[starts], rows[np.minimum(starts + 1, len(rows) - 1)])
    os.unlink(path)
    return firsts, seconds, counts


def _changes(values: Any) -> Any:
    return np.concatenate([[True], values[1:] != values[:-1]])


class _Search:
    def __init__(self, spills: Sequence[Spill], progress: Progress) -> None:
        self.repeats, self._progress = Repeats(), progress
        for spill in spills:
            self.repeats.compared[spill.split] += os.path.getsize(spill.path) // ROW.itemsize
        self._splits = [name for name, _ in self.repeats.compared.most_common()]
        self._sources = [(spill.split, file) for spill in spills for file in spill.files]
        self._split_of = np.array([self._splits.index(split) for split, _ in self._sources], np.int32)

    def _place(self, row: Any) -> Place:
        split, file = self._sources[row["source"]]
        return Place(split, file, None if row["record"] < 0 else int(row["record"]))

    def _note(self, pair: tuple[str, str], count: int, left: Any, right: Any) -> None:
        if count:
            self.repeats.counts[pair] += count
            examples = self.repeats.examples.setdefault(pair, [])
            examples += zip(map(self._place, left[: _EXAMPLES - len(examples)]), map(self._place, right), strict=False)

    def _by_split(self, rows: Any) -> list[tuple[str, Any]]:
        """Each split's name with the indices of its rows, the largest split first."""
        numbers = self._split_of[rows["source"]]
        return [(name, np.flatnonzero(numbers == number)) for number, name in enumerate(self._splits)]

    def among_equals(self, path: str) -> None:
        firsts, seconds, counts = _distinct(path, self._split_of, self._progress)
        if not len(firsts):
            return
        hashes, members = np.cumsum(_changes(firsts["high"]) | _changes(firsts["low"])), self._by_split(firsts)
        for name, own in members:
            again = own[counts[own] > 1]
            shown = again[:_EXAMPLES]
            self._note((name, name), int((counts[again] - 1).sum()), firsts[shown], seconds[shown])
        for (larger, theirs), (smaller, ours) in combinations(members, 2):
            _, left, right = np.intersect1d(hashes[theirs], hashes[ours], assume_unique=True, return_indices=True)
            shared = int(counts[ours[right]].sum())
            self._note((larger, smaller), shared, firsts[theirs[left[:_EXAMPLES]]], firsts[ours[right[:_EXAMPLES]]])

    def among_pictures(self, rows: Any) -> None:
        hashes = np.stack([rows["high"], rows["low"]], axis=1)
        members = [(name, own) for name, own in self._by_split(rows) if len(own)]
        for (larger, theirs), (smaller, ours) in (*zip(members, members, strict=True), *combinations(members, 2)):
            found = resemblance.matches(hashes[theirs], None if larger == smaller else hashes[ours], self._progress)
            alike = np.flatnonzero(found != resemblance.NONE)
            shown = alike[:_EXAMPLES]
            self._note((larger, smaller), len(alike), rows[theirs[found[shown]]], rows[ours[shown]])


def find_repeats(spills: Sequence[Spill], folder: str, progress: Progress) -> Repeats:
    search, pictures = _Search(spills, progress), [np.zeros(0, ROW)]
    parts = range(search.repeats.compared.total() // _ROWS_AT_ONCE + 1)
    paths = [os.path.join(folder, f"part-{index}") for index in parts]
    for path in paths:
        open(path, "wb").close()
    for rows in _rows(spills, progress):
        if rows["kind"].any():
            pictures.append(rows[rows["kind"] == Kind.PICTURE])
            rows = rows[rows["kind"] == Kind.EXACT]
        _share_out(rows, paths)
    for path in paths:
        search.among_equals(path)
    search.among_pictures(np.concatenate(pictures))
    return search.repeats
