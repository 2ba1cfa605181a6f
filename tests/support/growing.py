"""Datasets as people keep them. Each can `grow` by a batch, and be revised without losing a record."""

import gzip
import io
import json
import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tests.support import labelled, stores
from tests.support.writers import example, framed, picture, tar, write

ROWS = 20


class Growing:
    pattern = "*"

    def __init__(self, folder):
        self.folder, self.batches, self.random = folder, 0, random.Random(folder.name)
        folder.mkdir(parents=True)
        for _ in range(3):
            self.grow()

    def grow(self):
        self.put(self.batches)
        self.batches += 1

    def revise(self):
        self.put(self.random.randrange(self.batches))

    def record_files(self):
        return sorted(each for each in self.folder.rglob(self.pattern) if each.is_file())

    def rows(self, batch):
        return [
            {"id": batch * ROWS + at, "text": self.random.randbytes(12).hex(" "), "score": self.random.random()}
            for at in range(ROWS)
        ]

    def picture(self, kind):
        return picture(kind, (24, 24), rng=self.random)


class TFRecords(Growing):
    def put(self, batch):
        payloads = [example(text=row["text"].encode(), label=row["id"] % 3) for row in self.rows(batch)]
        write(self.folder / f"train-{batch:04d}.tfrecord", framed(payloads))


class OneFile(Growing):
    start = b""

    def __init__(self, folder):
        self.pieces = {}
        super().__init__(folder)

    def put(self, batch):
        self.pieces[batch] = self.piece(self.rows(batch))
        write(self.folder / self.pattern, self.start + b"".join(self.pieces.values()))


class JsonLines(OneFile):
    pattern = "train.jsonl"

    def piece(self, rows):
        return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


class Gzip(JsonLines):
    pattern = "train.jsonl.gz"

    def piece(self, rows):
        return gzip.compress(super().piece(rows), mtime=0)


class Csv(OneFile):
    pattern, start = "train.csv", b"id,text,score\n"

    def piece(self, rows):
        return "".join(",".join(map(str, row.values())) + "\n" for row in rows).encode()


class Parquet(Growing):
    def put(self, batch):
        pq.write_table(pa.Table.from_pylist(self.rows(batch)), out := io.BytesIO())
        write(self.folder / f"part-{batch:04d}.parquet", out.getvalue())


class WebDataset(Growing):
    def put(self, batch):
        samples = ({f"{batch}_{at}.png": self.picture("PNG"), f"{batch}_{at}.cls": b"1"} for at in range(3))
        write(self.folder / f"train-{batch:04d}.tar", tar([member for each in samples for member in each.items()]))


class Classes(Growing):
    def put(self, batch):
        for label in ("cat", "dog"):
            write(self.folder / "train" / label / f"{batch}.jpg", self.picture("JPEG"))


class Yolo(Growing):
    pattern = "*.jpg"

    def put(self, batch):
        if not batch:
            write(self.folder / "data.yaml", b"train: images/train\nval: images/val\nnames: [cat, dog]\n")
        for split in ("train", "val"):
            write(self.folder / f"images/{split}/{split}{batch}.jpg", self.picture("JPEG"))
            row = f"{batch % 2} 0.5 0.5 {self.random.uniform(0.1, 0.4):.4f} 0.25\n"
            write(self.folder / f"labels/{split}/{split}{batch}.txt", row.encode())


class Delta(Growing):
    def put(self, batch):
        self.table = stores.delta(self.folder, range(batch * ROWS, (batch + 1) * ROWS), columns={"n": [0] * ROWS})

    def revise(self):
        self.table.update({"n": "n + 1"}, predicate=f"id = {self.random.randrange(ROWS)}")

    def record_files(self):
        return sorted(filter(Path.exists, stores.live_files(self.table)), key=lambda each: each.stat().st_mtime_ns)


class Zarr(Growing):
    pattern = "c/*/0"

    def put(self, batch):
        values = np.random.default_rng(self.random.getrandbits(32)).random((ROWS, 8))
        if not self.batches:
            self.array = stores.zarr_store(self.folder, {"x": values}, rows=16)["x"]
        elif batch == self.batches:
            self.array.append(values)
        else:
            self.array[batch * ROWS : (batch + 1) * ROWS] = values

    def revise(self):
        self.put(0)


class LeRobot(Growing):
    pattern = "*.parquet"

    def put(self, batch):
        for name, content in labelled.lerobot(2, [5 + at % 3 for at in range(batch + 1)]).items():
            if name.startswith("meta/") or not (self.folder / name).exists():
                write(self.folder / name, content)

    def revise(self):
        path = self.random.choice(self.record_files())
        table = pq.read_table(path)
        actions = pa.array([[self.random.random()] * 2 for _ in range(len(table))], table["action"].type)
        pq.write_table(table.set_column(table.column_names.index("action"), "action", actions), path)


KINDS = (TFRecords, JsonLines, Gzip, Csv, Parquet, WebDataset, Classes, Yolo, Delta, Zarr, LeRobot)
