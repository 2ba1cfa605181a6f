"""Whatever happens to a dataset, a run of what has changed says what a full run says."""

import os
import random
import shutil

import pytest

import auditor
from auditor.core.plain import to_plain
from tests.layouts.stores.specimens import STORES
from tests.readers.specimens import LABELLED, SPECIMENS
from tests.support import labelled, stores
from tests.support.damage import flip
from tests.support.lab import files_read
from tests.support.writers import example, framed, picture, tar, tfds, write

pytestmark = pytest.mark.slow

_OF_THE_RUN = ("id", "started_at", "finished_at", "oldest_read_at", "coverage")


def essence(run):
    return {key: value for key, value in to_plain(run).items() if key not in _OF_THE_RUN}


class Twins:
    """Two databases of one dataset. One knows only full runs."""

    def __init__(self, lab):
        self._lab, self._full = lab, str(lab.folder / "full.db")

    def audit(self, depth, changed=True):
        full = auditor.audit("toy", registry=self._lab.registry, depth=depth, db=self._full)
        run = self._lab.audit(depth, changed=changed)
        assert essence(run) == essence(full)
        return run

    def accept(self):
        command = ("accept", "toy", "--reason", "meant")
        full, own = (self._lab.run(*command, code=None, DB=each) for each in (self._full, self._lab.location))
        assert own.returncode == full.returncode


def _put_back(data, copy, *, with_times):
    """Only what differs, as rsync --checksum does."""
    for path in [each for each in data.rglob("*") if each.is_file() and not (copy / each.relative_to(data)).exists()]:
        path.unlink()
    for kept in (each for each in copy.rglob("*") if each.is_file()):
        path = data / kept.relative_to(copy)
        if not path.exists() or path.read_bytes() != kept.read_bytes():
            (shutil.copy2 if with_times else shutil.copyfile)(kept, path)


def _blamed(run):
    return {each.file for each in run.findings if each.severity == "error" and each.code != "file_unexpected"}


def _history(lab, rng, steps, edit=None):
    """Damage that leaves size and time alone is followed by a full run, since nothing else could show it."""
    twins, data, copy = Twins(lab), lab.data, lab.folder / "backup"
    shutil.copytree(data, copy)
    assert twins.audit("pipeline").status == "passed"
    assert files_read(twins.audit("pipeline")) == 0
    for _ in range(steps):
        depth, present = rng.choice(["scan", "pipeline"]), sorted(each for each in data.rglob("*") if each.is_file())
        path = rng.choice([each for each in present if each.stat().st_size] or [None])
        event = rng.choice(["cut", "flip", "rot", "lose", "touch", "copy", "mend", "mend", "mend", "edit", "edit"])
        if event == "mend" or not path:
            _put_back(data, copy, with_times=rng.random() < 0.5)
        elif event == "edit" and edit:
            edit(rng)
        elif event == "cut":
            os.truncate(path, rng.randrange(path.stat().st_size))
        elif event in ("flip", "rot"):
            flip(path, rng.randrange(path.stat().st_size))
        elif event == "lose":
            path.unlink()
        elif event == "copy":
            write(path, rng.choice(present).read_bytes())
        if event in ("flip", "touch") and path:
            path.touch()
        if rng.random() < 0.3:
            twins.audit("stat")
        run = twins.audit(depth, changed=event != "rot")
        if event == "rot" and path and str(path.relative_to(data)) not in _blamed(run):
            path.touch()  # or its repair would be as silent as the damage
            twins.audit(depth)
        if event == "edit" and rng.random() < 0.5:
            twins.accept()


@pytest.mark.parametrize(
    "specimen", [*SPECIMENS.values(), *LABELLED, *STORES], ids=lambda each: f"{each.format} {each.name}"
)
def test_of_every_format(lab, data, specimen):
    labelled.put(data, {**specimen.beside, specimen.name: specimen.content})
    lab.register(format=specimen.format, **specimen.options)
    _history(lab, random.Random(specimen.name), 2)


@pytest.mark.parametrize("kind", ["hub_cache", "download", "datasets_cache", "img2dataset", "tfds"])
def test_of_folders_that_libraries_keep(lab, data, kind):
    (tfds if kind == "tfds" else stores.EVERY_KIND[kind][1])(data)
    lab.register()
    _history(lab, random.Random(kind), 4)


def _examples(rng):
    return framed(
        example(label=rng.randrange(10), x=[rng.random()], id=rng.randrange(150)) for _ in range(rng.randint(4, 9))
    )


def _table(rng):
    rows = (f"{rng.randrange(150)},{rng.random()},{rng.choice(['cat', 'dog'])}\n" for _ in range(rng.randint(4, 9)))
    return "id,x,label\n" + "".join(rows)


def _samples(rng):
    ids = rng.sample(range(150), 4)
    return tar(
        (f"{at}.{end}", content) for at in ids for end, content in (("cls", b"%d" % (at % 3)), ("id", b"%d" % at))
    )


SHARDED = {
    "tfrecord": ("{split}-{at}.tfrecord", _examples),
    "csv": ("{split}/{at}.csv", _table),
    "parquet": ("{split}/day={at}/part.parquet", lambda rng: stores.parquet(rng.sample(range(150), 5))),
    "webdataset": ("{split}-{at}.tar", _samples),
    "imagefolder": ("{split}/{label}/{at}.png", lambda rng: picture(size=(8, rng.randint(8, 12)), rng=rng)),
}
ENTRIES = [
    {},
    {"changes": "append", "duplicates": {"by": ["id"], "max_overlap": 0.5}},
    {"changes": "allow", "duplicates": {}},
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", SHARDED)
def test_of_many_shards_with_edits(lab, data, kind, seed):
    (pattern, content), rng = SHARDED[kind], random.Random(f"{kind}{seed}")

    def put(split, at):
        write(data / pattern.format(split=split, at=at, label=("cat", "dog")[at % 2]), content(rng))

    for split, count in (("train", 5), ("test", 2)):
        for at in range(1, count + 1):
            put(split, at)
    write(data / "labels.txt", "cat\ndog\n")
    entry = ENTRIES[seed]
    lab.register(format=kind, **{"changes": "append"} if kind == "imagefolder" and seed == 1 else entry)
    _history(lab, rng, 6, lambda rng: put(rng.choice(["train", "test"]), rng.randint(1, 9)))


def test_on_postgresql(postgres_lab):
    rng = random.Random(7)

    def put(rng, at=None):
        write(postgres_lab.data / f"train-{at or rng.randint(1, 9)}.tfrecord", _examples(rng))

    for at in range(1, 6):
        put(rng, at)
    postgres_lab.register(format="tfrecord", duplicates={})
    _history(postgres_lab, rng, 14, put)
