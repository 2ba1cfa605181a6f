"""Loaders as teams write them. Run as a script, it iterates one of them and does nothing else."""

import sys
from pathlib import Path


def photos(path, records):
    import numpy as np
    import torch
    from PIL import Image

    class Photos(torch.utils.data.Dataset):
        files = sorted(Path(path).rglob("*.jpg"))

        def __len__(self):
            return records

        def __getitem__(self, index):
            image = Image.open(self.files[index % len(self.files)]).resize((224, 224))
            return torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255, index % 10

    return torch.utils.data.DataLoader(Photos(), 64, shuffle=True, num_workers=2)


def tensors(path, records):
    import torch

    dataset = torch.utils.data.TensorDataset(
        torch.ones(1, 28, 28).expand(records, 1, 28, 28), torch.arange(records) % 10
    )
    return torch.utils.data.DataLoader(dataset, 64, shuffle=True)


def tokens(path, records):
    import datasets
    import numpy as np

    ids = np.random.default_rng(0).integers(50_000, size=(2000, 256))
    rows = datasets.Dataset.from_dict(
        {"input_ids": [each[: 64 + each[0] % 192] for each in ids], "label": ids[:, 0] % 2}
    )
    return datasets.concatenate_datasets([rows] * (records // 2000))


def token_batches(path, records):
    import torch

    def padded(batch):
        ids = torch.nn.utils.rnn.pad_sequence([each["input_ids"] for each in batch], batch_first=True)
        return {"input_ids": ids, "label": torch.stack([each["label"] for each in batch])}

    return torch.utils.data.DataLoader(tokens(path, records).with_format("torch"), 32, shuffle=True, collate_fn=padded)


def grain_batches(path, records):
    import grain
    import numpy as np

    def record(index):
        return {"x": np.full(512, index, np.float32), "label": index % 10}

    return grain.MapDataset.range(records).shuffle(seed=1).map(record).to_iter_dataset().batch(64)


def numbers(path, records):
    return ({"id": at, "label": at % 10} for at in range(records))


if __name__ == "__main__":
    for _ in globals()[sys.argv[1]](sys.argv[2], int(sys.argv[3])):
        pass
