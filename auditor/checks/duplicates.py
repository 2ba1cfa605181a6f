"""Finds equal records in bounded memory: hashes go to disk, and are sorted one part at a time."""

import os
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from auditor.checks.record_hashes import record_hashes
from auditor.model.observation import Place, Repeats
from auditor.model.plan import Shard, Spill
from auditor.records.blocks import Block
from auditor.storage.tree import Progress

# `source` is first the file within its shard, and then within the whole dataset.
_ROW = np.dtype([("high", "<u8"), ("low", "<u8"), ("record", "<i8"), ("source", "<u4")])
_ROWS_AT_ONCE = 1 << 20
_EXAMPLES = 3


def spilled(blocks: Iterator[Block], shard: Shard, path: str, by: Sequence[str], opaque: bool) -> Iterator[Block]:
    sources = {entry.name: index for index, entry in enumerate(shard.files)}
    with open(path, "wb") as spill:
        for block in blocks:
            hashes = record_hashes(block, by, opaque=opaque)
            kept = [row for row, each in enumerate(hashes) if each]
            rows = np.zeros(len(kept), _ROW)
            rows["high"], rows["low"] = np.frombuffer(b"".join(filter(None, hashes)), "<u8").reshape(-1, 2).T
            if positions := getattr(block, "positions", None):
                rows["record"] = [-1 if positions[row].record is None else positions[row].record for row in kept]
                rows["source"] = [sources[positions[row].file] for row in kept]
            else:
                rows["record"] = np.array(kept, np.int64) + block.first
            spill.write(rows.tobytes())
            yield block


def _parts(spills: Sequence[Spill], folder: str, progress: Progress) -> Iterator[Any]:
    count = sum(os.path.getsize(spill.path) for spill in spills) // _ROW.itemsize // _ROWS_AT_ONCE + 1
    paths = [os.path.join(folder, f"part-{index}") for index in range(count)]
    for path in paths:
        open(path, "wb").close()
    first_source = 0
    for spill in spills:
        with open(spill.path, "rb") as file:
            while len(rows := np.fromfile(file, _ROW, _ROWS_AT_ONCE)):
                progress(0)
                rows["source"] += first_source
                parts = (rows["low"] % count).astype(np.int64)
                rows = rows[np.argsort(parts, kind="stable")]
                for path, piece in zip(
                    paths, np.split(rows, np.cumsum(np.bincount(parts, minlength=count))[:-1]), strict=True
                ):
                    if len(piece):
                        with open(path, "ab") as part:
                            part.write(piece.tobytes())
        first_source += len(spill.files)
    yield from paths


def _distinct(path: str, split_of: Any, progress: Progress) -> tuple[Any, Any, Any]:
    """One row for each hash in each split, in order of hash, with how often it occurs and its second occurrence.

    Folding piece by piece keeps memory bounded even if every record is the same.
    """
    firsts, seconds, counts = np.zeros(0, _ROW), np.zeros(0, _ROW), np.zeros(0, np.int64)
    with open(path, "rb") as file:
        while len(new := np.fromfile(file, _ROW, _ROWS_AT_ONCE + _ROWS_AT_ONCE // 8)):
            progress(0)
            rows, others = np.concatenate([firsts, new]), np.concatenate([seconds, new])
            weights = np.concatenate([counts, np.ones(len(new), np.int64)])
            order = np.lexsort((split_of[rows["source"]], rows["low"], rows["high"]))
            rows, others, weights = rows[order], others[order], weights[order]
            starts = np.flatnonzero(_changes(rows["high"]) | _changes(rows["low"]) | _changes(split_of[rows["source"]]))
            firsts, counts = rows[starts], np.add.reduceat(weights, starts)
            seconds = np.where(weights[starts] > 1, others[starts], rows[np.minimum(starts + 1, len(rows) - 1)])
    os.unlink(path)
    return firsts, seconds, counts


def _changes(values: Any) -> Any:
    return np.concatenate([[True], values[1:] != values[:-1]])


def find_repeats(spills: Sequence[Spill], folder: str, progress: Progress) -> Repeats:
    repeats, splits = Repeats(), list(dict.fromkeys(spill.split for spill in spills))
    sources = [(spill.split, file) for spill in spills for file in spill.files]
    split_of = np.array([splits.index(split) for split, _ in sources], np.int32)
    for spill in spills:
        repeats.compared[spill.split] += os.path.getsize(spill.path) // _ROW.itemsize

    def place(row: Any) -> Place:
        split, file = sources[row["source"]]
        return Place(split, file, None if row["record"] < 0 else int(row["record"]))

    def note(pair: tuple[str, str], count: int, left: Any, right: Any) -> None:
        if count:
            repeats.counts[pair] += count
            examples = repeats.examples.setdefault(pair, [])
            examples += zip(map(place, left[: _EXAMPLES - len(examples)]), map(place, right), strict=False)

    for path in _parts(spills, folder, progress):
        firsts, seconds, counts = _distinct(path, split_of, progress)
        if not len(firsts):
            continue
        hashes = np.cumsum(_changes(firsts["high"]) | _changes(firsts["low"]))
        members = [np.flatnonzero(split_of[firsts["source"]] == index) for index in range(len(splits))]
        for name, own in zip(splits, members, strict=True):
            again = own[counts[own] > 1]
            note((name, name), int((counts[again] - 1).sum()), firsts[again[:_EXAMPLES]], seconds[again[:_EXAMPLES]])
        by_size = sorted(zip(splits, members, strict=True), key=lambda pair: -repeats.compared[pair[0]])
        for (larger, theirs), (smaller, ours) in combinations(by_size, 2):
            _, left, right = np.intersect1d(hashes[theirs], hashes[ours], assume_unique=True, return_indices=True)
            shared = int(counts[ours[right]].sum())
            note((larger, smaller), shared, firsts[theirs[left[:_EXAMPLES]]], firsts[ours[right[:_EXAMPLES]]])
    return repeats
