import random

import lmdb
import pytest

from auditor.readers.archives.lmdb.pages import Pages
from auditor.storage.locations import tree_at
from auditor.storage.stream import Stream
from tests.support.damage import cut, flip, overwrite
from tests.support.lab import codes, files, found, levels, only
from tests.support.stores import lmdb_store
from tests.support.writers import picture

PAGE = 4096


def ours(folder):
    tree = tree_at(str(folder))
    pages = Pages(stream := Stream(tree, tree.stat("data.mdb")))
    entries = [(key, b"".join(pages.pieces_of(value, 5000))) for key, value in pages.entries()]
    stream.release()
    return entries


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize("flags", [{}, {"dupsort": True}, {"dupsort": True, "dupfixed": True}, {"reverse_key": True}])
def test_after_any_history_the_entries_are_the_librarys(data, version, flags):
    rng = random.Random(0)
    sizes = [6] if "dupfixed" in flags else [1, 9, 300] if "dupsort" in flags else [0, 9, 300, 2500, 20_000]
    with lmdb.open(str(data), map_size=1 << 28, max_dbs=1, lib_version=version) as store:
        named = store.open_db(b"db", **flags)
        for _ in range(8):
            with store.begin(named, write=True) as change:
                for _ in range(600):
                    key = b"%d" % rng.choice([rng.randrange(3), rng.randrange(3, 2000)])
                    change.put(key, rng.randbytes(rng.choice(sizes)))
                    change.delete(b"%d" % rng.randrange(3, 4000))
            with store.begin(named) as view:
                assert ours(data) == [(b"db/" + key, value) for key, value in view.cursor()]


def test_no_page_in_use_can_be_zeroed_or_cut_off_unnoticed(lab, data):
    path = lmdb_store(data, {b"%08d" % at: bytes([1 + at % 200]) * 100 for at in range(300)})
    sound = path.read_bytes()
    for start in range(0, len(sound), PAGE):
        overwrite(path, start, bytes(PAGE))
        assert lab.check("scan").status == "failed", start
        cut(path, start)
        assert lab.check("scan").status == "failed", start
        path.write_bytes(sound)


def test_a_key_that_no_lookup_would_find_is_damage(lab, data):
    path = lmdb_store(data)
    flip(path, path.read_bytes().index(b"00000005"), 0x04)
    assert "out of order" in only(lab.check("scan"), "file_corrupt").message


def test_images_among_other_values_are_decoded_even_if_their_start_is_lost(lab, data):
    entries = {b"image-%09d" % at: picture() for at in range(9)} | {b"label-%09d" % at: b"word" for at in range(9)}
    lmdb_store(data, entries | {b"num-samples": b"9"})
    run = lab.check()
    assert (run.findings, found(run)) == ((), {"train": 19})
    lmdb_store(data, {b"image-000000001": picture()[:-30], b"image-000000007": bytes(8) + picture()[8:]})
    assert [each.record for each in lab.check().findings] == [1, 7]
    lmdb_store(data, {b"num-samples": b"10"})
    assert codes(lab.check("scan")) == ["shard_size_mismatch"]


def test_a_folder_may_hold_several_and_a_lock_promises_its_data(lab, data):
    for name in ("train/a", "train/b", "val"):
        lmdb_store(data / name)
    lmdb_store(data / "test.lmdb", subdir=False)
    run = lab.check("scan")
    assert (run.findings, found(run)) == ((), {"train": 24, "val": 12, "test": 12})
    assert levels(run) == {"parsed": 4, "ignored": 4}
    (data / "train/b/data.mdb").unlink()
    assert files(lab.check("stat"), "file_missing") == ["train/b/data.mdb"]


def test_the_lock_of_a_single_file_promises_it_too(lab, data):
    for name in ("train", "val"):
        lmdb_store(data / f"{name}.lmdb", subdir=False)
    (data / "train.lmdb").unlink()
    assert files(lab.check("stat"), "file_missing") == ["train.lmdb"]


def test_the_keys_of_a_text_recognition_set_say_what_is_an_image(lab, data):
    lmdb_store(data, {b"image-1": b"", b"image-2": b"<html>404</html>", b"image-3": picture(), b"label-1": b"GIF89a"})
    assert sorted(each.record for each in lab.check().findings) == [0, 1]


def test_an_entry_may_change_over_from_files(lab, data):
    lmdb_store(data)
    lab.register(format="files")
    lab.audit()
    lab.register(format="lmdb")
    assert lab.audit().findings == ()
