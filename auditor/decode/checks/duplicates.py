"""Finds equal records in bounded memory: hashes are on disk, and are sorted one part at a time."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, repeat
from typing import Any

import numpy as np

from auditor.core.limits import MAX_PAIRS
from auditor.core.observation import Repeats
from auditor.core.pairs import Pairs
from auditor.core.plan import Spill
from auditor.decode.checks import resemblance
from auditor.decode.checks.hashes import Hashes, changes
from auditor.decode.checks.near_hashes import Kind
from auditor.decode.checks.spills import ROW
from auditor.storage.tree import Progress

_ROWS_AT_ONCE = 1 << 20
_PAIRS_AT_ONCE = 1 << 14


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


def _sorted(path: str, split_of: Any, progress: Progress) -> tuple[Any, Any, Any]:
    """The rows by hash, split and place; which are the first of their hash and split; and how many each stands for.

    Those past the limit on pairs are folded into others, so memory is bounded even if every record is the same.
    """
    rows, is_first, weights = np.zeros(0, ROW), np.zeros(0, bool), np.zeros(0, np.int64)
    with open(path, "rb") as file:
        while len(new := np.fromfile(file, ROW, _ROWS_AT_ONCE + _ROWS_AT_ONCE // 8)):
            progress(0)
            if new.nbytes == os.path.getsize(path) and not len(new := _without_singles(new)):
                break
            rows, weights = np.concatenate([rows, new]), np.concatenate([weights, np.ones(len(new), np.int64)])
            order = np.lexsort((split_of[rows["source"]], rows["low"], rows["high"]))
            rows = rows.take(order)
            is_first = changes(rows["high"]) | changes(rows["low"]) | changes(split_of[rows["source"]])
            kept = np.flatnonzero(is_first | (np.cumsum(~is_first) <= MAX_PAIRS))
            rows, is_first, weights = rows.take(kept), is_first[kept], np.add.reduceat(weights[order], kept)
    os.unlink(path)
    return rows, is_first, weights


class _Search:
    def __init__(self, spills: Sequence[Spill], progress: Progress) -> None:
        self.repeats, self._progress = Repeats(), progress
        for spill in spills:
            self.repeats.compared[spill.split] += os.path.getsize(spill.path) // ROW.itemsize
        self._splits = [name for name, _ in self.repeats.compared.most_common()]
        self._files = np.array([file for spill in spills for file in spill.files], object)
        self._split_of = np.array([self._splits.index(each.split) for each in spills for _ in each.files], np.int32)
        self._found, self._room = defaultdict[tuple[str, str], list[Any]](list), MAX_PAIRS

    def _note(self, splits: tuple[str, str], count: int, rows: Any, originals: Any, repeats: Any) -> None:
        if count:
            self.repeats.counts[splits] += count
            most = max(self._room, splits not in self._found)  # each finding needs an example
            self._found[splits].append(np.stack([rows[repeats[:most]], rows[originals[:most]]], axis=1))
            self._room -= len(repeats)

    def _by_split(self, rows: Any) -> list[tuple[str, Any]]:
        """Each split's name with the indices of its rows, the largest split first."""
        numbers = self._split_of[rows["source"]]
        return [(name, np.flatnonzero(numbers == number)) for number, name in enumerate(self._splits)]

    def among_equals(self, path: str) -> None:
        rows, is_first, weights = _sorted(path, self._split_of, self._progress)
        hashes, members = np.cumsum(changes(rows["high"]) | changes(rows["low"])), self._by_split(rows)
        first_of = np.flatnonzero(is_first)[np.cumsum(is_first) - 1]
        for name, own in members:
            again = own[~is_first[own]]
            count = int(weights[own].sum() - is_first[own].sum())
            self._note((name, name), count, rows, first_of[again], again)
        for (larger, theirs), (smaller, ours) in combinations(members, 2):
            shared = ours[np.isin(hashes[ours], hashes[theirs])]
            originals = theirs[np.searchsorted(hashes[theirs], hashes[shared])]
            self._note((larger, smaller), int(weights[shared].sum()), rows, originals, shared)

    def among_pictures(self, rows: Any) -> None:
        hashes = _hashes(rows)
        members = [(name, own) for name, own in self._by_split(rows) if len(own)]
        for (larger, theirs), (smaller, ours) in (*zip(members, members, strict=True), *combinations(members, 2)):
            found = resemblance.matches(hashes[theirs], None if larger == smaller else hashes[ours], self._progress)
            alike = np.flatnonzero(found != resemblance.NONE)
            self._note((larger, smaller), len(alike), rows, theirs[found[alike]], ours[alike])

    def _listed(self, split: str, pairs: Any) -> Iterator[tuple[Any, ...]]:
        order = np.lexsort((pairs["record"][:, 0], pairs["source"][:, 0]))
        for start in range(0, len(order), _PAIRS_AT_ONCE):
            self._progress(0)
            piece = pairs[order[start : start + _PAIRS_AT_ONCE]]
            files = self._files[piece["source"]].T.tolist()
            records = np.where(piece["record"] < 0, np.array(None), piece["record"]).T.tolist()
            scores = resemblance.scores(_hashes(piece[:, 0]), _hashes(piece[:, 1])).tolist()
            yield from zip(repeat(split), files[0], records[0], repeat(None), files[1], records[1], scores)

    def finish(self) -> Repeats:
        for splits, found in self._found.items():
            pairs = np.concatenate(found)
            are_all = len(pairs) == self.repeats.counts[splits]
            self.repeats.pairs[splits] = Pairs.of(self._listed(splits[1], pairs), are_all=are_all)
        return self.repeats


def _hashes(rows: Any) -> Hashes:
    return np.stack([rows["high"], rows["low"]], axis=1)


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
    return search.finish()
