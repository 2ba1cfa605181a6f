"""Appends as each format's own writer makes them, and then a loss of old labels."""

import json
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import labelled, stores
from tests.support.lab import codes
from tests.support.labelled import edit_json, image, parquet, put
from tests.support.writers import write

pytestmark = pytest.mark.slow

SHORT_LOG = {"delta.logRetentionDuration": "interval 0 seconds", "delta.enableExpiredLogCleanup": "false"}


class Coco:
    """Each export numbers its images and annotations anew."""

    def __init__(self, data, rng):
        self.data, self.rng, self.labels = data, rng, {}

    def append(self):
        for _ in range(self.rng.randint(1, 3)):
            name = f"{self.rng.getrandbits(32):08x}.jpg"
            write(self.data / "train2017" / name, image(name))
            self.labels[name] = self.rng.randint(1, 2)
        document = labelled.coco_document(names := sorted(self.labels))
        for name, annotation in zip(names, document["annotations"], strict=True):
            annotation["category_id"] = self.labels[name]
        document["info"] = {"date_created": str(self.rng.random())}
        self.path = write(
            self.data / "annotations/instances_train2017.json", json.dumps(document, indent=self.rng.choice([None, 2]))
        )

    def lose(self, old):
        at = sorted(self.labels).index(self.rng.choice(list(self.labels)[:old]))
        change = self.rng.choice(
            [
                lambda each: each.pop(at),
                lambda each: each[at].update(category_id=3 - each[at]["category_id"]),
                lambda each: each[at].update(bbox=[4, 5, 20.5, 11]),
            ]
        )
        edit_json(self.path, lambda document: change(document["annotations"]))

    def __len__(self):
        return len(self.labels)


class Yolo:
    def __init__(self, data, rng):
        self.data, self.rng, self.count = data, rng, 0

    def append(self):
        self.count += self.rng.randint(2, 3)
        every = labelled.yolo({"train": self.count, "val": 2})
        put(self.data, {name: content for name, content in every.items() if not (self.data / name).exists()})
        write(self.data / "labels/train.cache", self.rng.randbytes(self.rng.randint(10, 99)))

    def lose(self, old):
        at = self.rng.randrange(old)
        write(self.data / f"labels/train/train_{at}.txt", self.rng.choice(["", f"{1 - at % 2} 0.5 0.5 0.25 0.25\n"]))

    def __len__(self):
        return self.count


class LeRobot2:
    version = 2

    def __init__(self, data, rng):
        self.data, self.rng, self.lengths = data, rng, []

    def append(self):
        self.lengths.append(self.rng.randint(4, 9))
        every = labelled.lerobot(self.version, self.lengths)
        put(
            self.data,
            {name: new for name, new in every.items() if "episode_0" not in name or not (self.data / name).exists()},
        )

    def lose(self, old):
        labelled.replace_in(self.data / "meta" / self.rng.choice(["tasks.jsonl", "episodes.jsonl"]), "pick", "drop")

    def __len__(self):
        return len(self.lengths)


class LeRobot3(LeRobot2):
    version = 3

    def lose(self, old):
        if self.rng.random() < 0.5:
            write(
                self.data / "meta/tasks.parquet", parquet(pa.table({"task_index": [0], "__index_level_0__": ["drop"]}))
            )
            return
        table = pq.read_table(path := self.data / "data/chunk-000/file-000.parquet")
        write(path, parquet(table.set_column(0, "action", table["observation.state"])))


class Mds:
    """Each writer has a folder, and `merge_index` writes the index above them again."""

    def __init__(self, data, rng):
        self.data, self.rng, self.count = data, rng, 0

    def append(self):
        stores.mds(self.data / str(self.count), first=12 * self.count)
        self.count += 1
        self.merge(range(self.count))

    def merge(self, parts):
        listed = []
        for part in parts:
            for shard in json.loads((self.data / f"{part}/index.json").read_text())["shards"]:
                shard["raw_data"]["basename"] = f"{part}/{shard['raw_data']['basename']}"
                listed.append(shard)
        write(self.data / "index.json", json.dumps({"version": 2, "shards": listed}))

    def lose(self, old):
        part = self.rng.randrange(old)
        if self.rng.random() < 0.5:
            self.merge(each for each in range(self.count) if each != part)
        else:
            stores.mds(self.data / str(part), first=500)
            self.merge(range(self.count))

    def __len__(self):
        return self.count


class Zarr:
    def __init__(self, data, rng):
        self.rng = rng
        self.group = stores.zarr_store(data, {"x": stores.noise(1, 4), "y": np.ones(1, int)}, rng.choice([2, 3]), 16)

    def append(self):
        count = self.rng.randint(1, 12)
        self.group["x"].append(stores.noise(count, 4, seed=len(self)))
        self.group["y"].append(np.arange(count) + 1)
        self.group.attrs["num_samples"] = len(self)

    def lose(self, old):
        self.group["y"][self.rng.choice([slice(old), old - 1])] = 0

    def __len__(self):
        return self.group["x"].shape[0]


class Delta:
    def __init__(self, data, rng):
        self.data, self.rng, self.count = data, rng, 0

    def append(self):
        ids = range(self.count, self.count + 5)
        self.table = stores.delta(self.data, ids, columns={"label": [1] * 5}, configuration=SHORT_LOG)
        self.count += 5
        self.rng.choice([self.table.create_checkpoint, self.table.optimize.compact, lambda: None])()

    def clean(self):
        self.table.create_checkpoint()
        self.table.cleanup_metadata()

    def lose(self, old):
        self.table.update({"label": "0"}, predicate=f"id = {self.rng.randrange(old)}")
        self.append()
        if self.rng.random() < 0.7:
            self.clean()

    def __len__(self):
        return self.count


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", [Coco, Yolo, LeRobot2, LeRobot3, Mds, Zarr, Delta])
def test_a_history_passes_every_plain_append_and_no_loss(lab, data, kind, seed):
    rng = random.Random(f"{kind.__name__}{seed}")
    dataset = kind(data, rng)
    dataset.append()
    lab.register(changes="append")
    assert codes(lab.audit("pipeline" if kind is Zarr else "scan")) == []
    for _ in range(rng.randint(1, 4)):
        for _ in range(rng.randint(1, 2)):
            dataset.append()
        if rng.random() < 0.5:
            assert codes(lab.audit("stat")) == []
        assert codes(run := lab.audit(changed=rng.random() < 0.7)) == [], run.findings
        assert lab.gate().go
    old = len(dataset)
    dataset.append()
    dataset.lose(old)
    if rng.random() < 0.5:
        lab.audit("stat")
    assert not lab.gate().go
    assert [lab.audit(changed=True).status, lab.audit().status] == ["failed", "failed"]
