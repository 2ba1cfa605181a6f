"""What a view costs, for large datasets and for many."""

import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from tests.benchmarks import workloads
from tests.benchmarks.measure import Figure, quickest
from tests.support.lab import Lab
from tests.support.writers import write


@contextmanager
def _lab():
    with tempfile.TemporaryDirectory() as scratch, Lab(Path(scratch), f"{scratch}/a.db") as lab:
        yield lab


def _viewer(lab):
    client = httpx.Client(base_url=lab.serve("--no-audits").url, timeout=600)
    return lambda path: client.get(path).raise_for_status()


def _ratio(what, few, many, most):
    small, large = quickest(15, few, many)
    return Figure(f"{what} ({1000 * large:.0f} ms)", large / small, "x", most=most)


def _of_files(root):
    with _lab() as small, _lab() as large:
        labs = {small: workloads.image_folder(root, 5_000), large: workloads.image_folder(root, 500_000)}
        for lab, folder in labs.items():
            lab.register(path=str(folder / "data"))
            assert [lab.audit(depth).status for depth in ("scan", "stat")] == ["passed", "passed"]
        views = [_viewer(lab) for lab in labs]
        for what, path in (("a dataset", "/datasets/toy"), ("a run", "/runs/1"), ("a review", "/review/toy")):
            yield _ratio(f"{what}, 500,000 files over 5,000", *(partial(view, path) for view in views), most=2)
        for lab, folder in labs.items():
            kept = min((folder / "data/train").iterdir())
            (lab.data / "train").mkdir()
            (lab.data / "train" / kept.name).symlink_to(kept)
            lab.register()
            assert lab.audit("stat").status == "failed"
        lost = (partial(view, "/datasets/toy") for view in views)
        yield _ratio("the dataset, once all classes but one are lost", *lost, most=2)


def _of_datasets():
    with _lab() as few, _lab() as many:
        for lab, count in ((few, 100), (many, 1000)):
            for index in range(count):
                for split in ("train", "test"):
                    write(lab.data / f"{index}/{split}.csv", f"a,b\n{index},{split}\n")
            entries = {f"set{index}": {"path": f"data/{index}"} for index in range(count)}
            lab.register_all(entries, schedule={"stat": "every 1h", "scan": "0 2 * * *"})
            lab.run("audit", "--all", "--depth", "scan")
            for _ in range(3):
                lab.run("audit", "--all", "--depth", "stat")
        views = (partial(_viewer(lab), "/") for lab in (few, many))
        yield _ratio("the overview, 1,000 datasets over 100", *views, most=3)


def views(root):
    yield from _of_files(root)
    yield from _of_datasets()
