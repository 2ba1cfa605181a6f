"""Loaders of 40 records, sound and faulty. The split's name chooses one."""

import os
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.utils import data
from torch.utils.data import DataLoader, DistributedSampler

BAD = [3, 4, 17, 39]


class Records(data.Dataset):
    def __init__(self, make=None, length=40):
        self.make, self.length = make or pair, length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        return self.make(index)


class Stream(data.IterableDataset):
    def __init__(self, divided=True, make=None):
        self.divided, self.make = divided, make or pair

    def __iter__(self):
        worker = data.get_worker_info() if self.divided else None
        return map(self.make, range(worker.id, 40, worker.num_workers) if worker else range(40))


class SizedStream(Stream):
    length = 40

    def __len__(self):
        return self.length


class Boastful(SizedStream):
    length = 48


@dataclass
class Batch:
    pixels: torch.Tensor
    names: list


def pair(index):
    return torch.full([3, 32, 40], index / 40), index % 4


def named(index):
    return {"image": pair(index)[0], "label": index % 4, "tokens": [index, 1, 2], "name": f"n{index}"}


def raising(index):
    if index in BAD:
        raise OSError(f"image {index} is cut")
    return pair(index)


def with_nan(index):
    record = named(index)
    record["image"][2, 31, 39] = float("nan") if index in BAD else 0
    return record


def boxes(index):
    return torch.zeros(3, 8 + index, 8), {"boxes": torch.zeros(index % 3, 4)}


def without_nones(batch):
    return data.default_collate([each for each in batch if each is not None])


def time_first(batch):
    return torch.nn.utils.rnn.pad_sequence([torch.ones(9 + label) for _, label in batch]), torch.ones(len(batch))


def sequence(index):
    return torch.full([1 + index % 5], 99 if index in BAD else 1)


def padded(batch, **options):
    """It sorts its records, drops those that are None, and needs an even number, as mixup does."""
    assert len(batch) % 2 == 0
    kept = sorted((each for each in batch if each is not None), key=len, reverse=True)
    return {"ids": torch.nn.utils.rnn.pad_sequence(kept, **options)}


def joined(batch):
    return {"image": torch.ones(len(batch), 3, 8, 8), "ids": torch.cat(batch), "of": torch.cat(batch)}


def leaving_a_process(path, then):
    def make(index):
        if index == 20:
            helper = subprocess.Popen(["sleep", "600"], start_new_session=True)
            with Path(path, "..", "pids").open("a") as pids:
                print(helper.pid, os.getpid(), file=pids)
            then()
        return pair(index)

    return make


def crash():
    os.kill(os.getpid(), signal.SIGSEGV)


def make(split, path, rank, world_size):
    def shared(length=40, **options):
        return DataLoader(
            dataset := Records(length=length), 4, sampler=DistributedSampler(dataset, world_size, rank, **options)
        )

    def seeded():
        return torch.Generator().manual_seed(1)

    return {
        "dataset": Records,
        "plain": lambda: DataLoader(Records(), 16, shuffle=True),
        "workers": lambda: DataLoader(Records(named), 3, num_workers=2, persistent_workers=True),
        "spawned": lambda: DataLoader(Records(), 16, num_workers=1, multiprocessing_context="spawn"),
        "unbatched": lambda: DataLoader(Records(), None),
        "pairs": lambda: DataLoader(Records(), 2),
        "stream": lambda: DataLoader(SizedStream(), 16, num_workers=2),
        "listed": lambda: DataLoader(Records(named), 19, collate_fn=list),
        "zipped": lambda: DataLoader(Records(boxes), 3, collate_fn=lambda batch: tuple(zip(*batch, strict=True))),
        "time_first": lambda: DataLoader(Records(), 7, collate_fn=time_first),
        "objects": lambda: DataLoader(Records(), 7, collate_fn=lambda b: Batch(torch.ones(len(b), 2), ["a"] * len(b))),
        "halves": lambda: DataLoader(Records(lambda index: torch.ones(9000, dtype=torch.bfloat16)), 7),
        "packed": lambda: DataLoader(Records(sequence), 7, collate_fn=lambda batch: {"ids": torch.cat(batch)[None]}),
        "nested": lambda: DataLoader(
            Records(sequence), 7, collate_fn=lambda batch: torch.nested.nested_tensor(batch, layout=torch.jagged)
        ),
        "dropped": lambda: DataLoader(Records(), 16, drop_last=True),
        "undivided": lambda: DataLoader(Stream(divided=False), 4, num_workers=2),
        "swallowed": lambda: DataLoader(
            Records(lambda at: None if at in BAD else pair(at)), 8, collate_fn=without_nones
        ),
        "boastful": lambda: DataLoader(Boastful(), 8),
        "too_long": lambda: DataLoader(Records([*range(40)].__getitem__, 42), 8),
        "raising": lambda: DataLoader(Records(raising), 8, shuffle=True, num_workers=2),
        "raising_dataset": lambda: Records(raising),
        "raising_stream": lambda: DataLoader(Stream(make=raising), 1),
        "grey": lambda: DataLoader(Records(lambda index: torch.ones(1 if index in BAD else 3, 4, 4)), 8),
        "named": lambda: DataLoader(Records(named), 8, generator=seeded(), shuffle=True),
        "nan": lambda: DataLoader(Records(with_nan), 8, shuffle=True, generator=seeded()),
        "augmented": lambda: DataLoader(Records(lambda at: named(at) | {"image": torch.rand(3, 32, 40)}), 8),
        "sorted": lambda: DataLoader(Records(sequence), 6, collate_fn=lambda batch: padded(batch, batch_first=True)),
        "sorted_time_first": lambda: DataLoader(Records(sequence), 6, collate_fn=padded),
        "joined": lambda: DataLoader(Records(sequence), 6, collate_fn=joined),
        "doubled": lambda: DataLoader(
            Records(sequence), 6, collate_fn=lambda batch: padded(2 * batch, batch_first=True)
        ),
        "pairs_raising": lambda: DataLoader(
            Records(lambda at: raising(at) and torch.ones(2).long()), 6, collate_fn=padded
        ),
        "swallowed_time_first": lambda: DataLoader(
            Records(lambda at: None if at == 9 else torch.ones(9)), 4, collate_fn=padded
        ),
        "misspelt": lambda: DataLoader(Records(), 4, collate_fn=lambda batch: batch["typo"]),
        "train_seeded_apart": lambda: DataLoader(
            data.Subset(Records(torch.tensor), torch.randperm(42, generator=seeded().manual_seed(rank))[:14]), 7
        ),
        "train_subsets": lambda: DataLoader(data.Subset(Records(raising), range(rank, 42, world_size)), 7),
        "train_shared": lambda: shared(42),
        "train_padded": shared,
        "train_trimmed": lambda: shared(drop_last=True),
        "train_overlapping": lambda: shared(42, seed=rank),
        "train_whole": lambda: DataLoader(Records(), 4),
        "train_uneven": lambda: DataLoader(data.Subset(Records(), range(rank, 40, world_size)), 13),
        "val_uneven": lambda: DataLoader(data.Subset(Records(), range(rank, 40, world_size)), 13),
        "worker_crash": lambda: DataLoader(Records(leaving_a_process(path, crash)), 4, num_workers=2),
        "own_crash": lambda: DataLoader(Records(leaving_a_process(path, crash)), 4),
        "hang": lambda: DataLoader(Records(leaving_a_process(path, lambda: time.sleep(600))), 4, num_workers=2),
    }[split]()
