"""Hugging Face's datasets and Grain's, of 40 records. The split's name chooses one."""

import io

import datasets
import grain
import numpy as np
from PIL import Image
from torch.utils.data import DataLoader

BAD = [3, 17]


def table(cut=()):
    Image.new("RGB", (40, 32)).save(png := io.BytesIO(), "PNG")
    rows = {
        "image": [{"bytes": png.getvalue()[: 50 if at in cut else None], "path": None} for at in range(40)],
        "label": [at % 4 for at in range(40)],
    }
    return datasets.Dataset.from_dict(rows).cast_column("image", datasets.Image())


def record(index):
    return {"image": np.full([32, 40, 3], index, np.uint8), "label": index % 4}


def raising(index):
    if index in BAD:
        raise ValueError("no such image")
    return record(index)


def make(split):
    numbers = grain.MapDataset.range(40)
    return {
        "hub": table,
        "hub_stream": lambda: table().to_iterable_dataset(num_shards=4).shuffle(seed=1, buffer_size=8),
        "hub_loader": lambda: DataLoader(table().with_format("torch"), 16, num_workers=2),
        "hub_batches": lambda: table().with_format("numpy").iter(16),
        "hub_cut": lambda: table(BAD),
        "grain": lambda: numbers.shuffle(seed=1).map(record),
        "grain_filtered": lambda: grain.MapDataset.range(80).filter(lambda at: at < 40).map(record),
        "grain_batches": lambda: numbers.map(record).to_iter_dataset().batch(16),
        "grain_dropped": lambda: numbers.map(record).batch(16, drop_remainder=True),
        "grain_raising": lambda: numbers.map(raising),
        "grain_endless": lambda: numbers.map(record).repeat(),
    }[split]()
