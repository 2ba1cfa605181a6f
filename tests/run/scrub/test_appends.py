"""An append costs what was appended."""

import pytest

from tests.support import stores
from tests.support.damage import flip
from tests.support.lab import codes, files_read, found
from tests.support.writers import picture, shards, write

pytestmark = pytest.mark.slow


def test_one_new_image_among_thousands_costs_a_bucket_or_two(lab, data):
    image = picture()
    for at in range(1, 6000):
        write(data / f"{at:05d}.png", image)
    lab.register(changes="append")
    lab.audit()
    write(data / "00000.png", image)
    run = lab.audit(changed=True)
    assert found(run) == {"train": 6000}
    assert files_read(run) <= 2048


def _grow_zarr(data):
    import zarr

    zarr.open_group(str(data))["x"].append(stores.noise(4, 16))


@pytest.mark.parametrize(
    ("fill", "grow", "entry", "records"),
    [
        (stores.delta, lambda data: stores.delta(data, range(5, 9)), {}, 9),
        (stores.lance_table, lambda data: stores.lance_table(data, range(30, 35), "append"), {}, 35),
        (lambda data: stores.zarr_store(data, {"x": stores.noise(1100, 16)}, rows=1), _grow_zarr, {}, 1104),
        (
            lambda data: stores.zarr_store(data, {"x": stores.noise(2200, 16)}, rows=1),
            _grow_zarr,
            {"record": "file"},
            1,
        ),
    ],
    ids=["delta", "lance", "zarr", "zarr as one record"],
)
def test_an_append_to_a_store_leaves_its_old_parts_alone(lab, data, fill, grow, entry, records):
    fill(data)
    lab.register(changes="append", **entry)
    before = lab.audit()
    grow(data)
    run = lab.audit(changed=True)
    assert run.status == "passed"
    assert found(run) == {"train": records}
    assert run.oldest_read_at == before.finished_at
    assert run.fingerprint == lab.audit().fingerprint


def test_a_lance_table_whose_schema_alone_has_changed_is_read_again(lab, data):
    table = stores.lance_table(data, range(30), columns={"extra": range(30)})
    lab.register(changes="allow", features={"extra": "int"})
    assert lab.audit("pipeline").status == "passed"
    table.drop_columns(["extra"])
    assert codes(lab.audit("pipeline", changed=True)) == ["schema_mismatch"]


def test_a_supporting_file_may_grow_but_not_rot(lab, data):
    shards(data)
    vocabulary = write(data / "vocab.txt", "cat\n")
    lab.register(changes="append")
    lab.audit()
    write(vocabulary, "cat\ndog\n")
    assert lab.audit().findings == ()
    flip(vocabulary, 0, 1)
    assert codes(lab.audit()) == ["file_changed"]
    flip(vocabulary, 0, 1)
    assert lab.audit(changed=True).findings == ()


@pytest.mark.parametrize("changes", ["append", "forbid"])
def test_rot_in_a_shape_is_no_growth(lab, data, changes):
    stores.zarr_store(data, {"x": stores.noise(10, 16)}, rows=4)
    metadata = data / "x/zarr.json"
    last_digit = metadata.read_bytes().index(b"10") + 1
    lab.register(changes=changes)
    lab.audit()
    flip(metadata, last_digit, 1)
    lab.audit("stat")
    run = lab.audit(changed=True)
    assert ("file_changed", "x/zarr.json") in [(each.code, each.file) for each in run.findings]
    flip(metadata, last_digit, 1)
    assert lab.audit(changed=True).findings == ()
