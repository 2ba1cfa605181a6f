"""The quick ways of listing and comparing many files, against the plain ones."""

import os
import pickle
import random

from auditor.core import side_files
from auditor.core.packed import Packed
from auditor.core.plan import Entry
from auditor.core.snapshot import FileState
from auditor.rules.changes import changes
from auditor.storage import local_walk
from auditor.storage.tree import unwatched


def test_the_listing_is_the_same_without_the_c_code(tmp_path, monkeypatch):
    for name in (*(f"many/{at}" for at in range(700)), "a/b/é", "a.txt", "a/\udcff", "line\nbreak"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(bytes(len(name)))
    os.mkfifo(tmp_path / "many/pipe")
    os.utime(tmp_path / "a.txt", ns=(0, -1_500_000_001))
    for name, target in (("dangling", "gone"), ("to-file", "../a.txt"), ("to-folder", "../a"), ("loop", "loop")):
        (tmp_path / "many" / name).symlink_to(target)
    quick = local_walk.listing_of(str(tmp_path), unwatched)
    monkeypatch.setattr(local_walk, "_regular", None)
    assert quick == local_walk.listing_of(str(tmp_path), unwatched)
    assert len(quick.entries) == 708
    assert Entry("a.txt", 5, -1_500_000_001, "file", (tmp_path / "a.txt").stat().st_ctime_ns) in quick.entries


def test_a_plain_name_is_nothing_else():
    parts = ["a", "README", "x.", "log", "tmp", ".", "/", "~", "$", "_$folder$", "md5", ".1", "gz", "MD5SUMS", "jpg"]
    parts += ["nohup.out", "_temporary", "incomplete", ".tmp", "-", "7f", "db-wal", ".crc", "events.out.tfevents"]
    rng, plain = random.Random(1), 0
    for _ in range(30_000):
        name = "".join(rng.choices(parts, k=rng.randrange(1, 6)))
        marked = side_files.is_side_file(name) or side_files.working_folder(name) or side_files.scratch_mark(name)
        assert not (marked and side_files.is_plain(name)), name
        plain += side_files.is_plain(name)
    assert plain > 10_000


def test_a_packed_listing_shows_the_same_changes_as_its_rows():
    rng, changed = random.Random(2), 0
    for _ in range(200):
        before = [
            FileState(f"{at % 3}/{at}", rng.randrange(3), rng.randrange(3), "d") for at in range(rng.choice([5, 1100]))
        ]
        after = [each._replace(digest=None) for each in before if rng.random() > 0.002]
        for field, value in (("size", 7), ("mtime_ns", 1 << 70), ("name", "0/\udcff")):
            at = rng.randrange(len(after))
            after[at] = after[at]._replace(**{field: value}) if rng.random() < 0.4 else after[at]
        before, after = sorted(before), sorted(after)
        packed = pickle.loads(pickle.dumps(Packed.of(FileState, [after[:2], Packed.of(Entry, [after[2:]])])))
        assert packed == tuple(after)
        assert changes(before, packed) == changes(before, after)
        changed += bool(changes(before, after))
    assert 50 < changed < 190
