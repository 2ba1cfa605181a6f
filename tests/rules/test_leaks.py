"""Near copies, and what a run says of overlap."""

import io
import json
import random
import re
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from auditor.decode.checks import resemblance
from auditor.decode.checks.record_hashes import record_hashes
from auditor.readers.records.blocks import Table
from tests.support.damage import flip
from tests.support.lab import only
from tests.support.writers import example, framed, shards, tar, write

NEAR = {"near": True}


def scene(seed):
    cells = np.random.default_rng(seed).integers(256, size=(12, 16, 3), dtype=np.uint8)
    return Image.fromarray(cells).resize((256, 192), Image.Resampling.BICUBIC)


def saved(image, kind="JPEG", **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def parquet(rows):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), out)
    return out.getvalue()


def lines(rows):
    return "".join(json.dumps(each) + "\n" for each in rows)


MASK = saved(scene(99), "PNG")
HOLDERS = {
    "folder": lambda split, images: {f"{split}/cat/{at}.jpg": each for at, each in enumerate(images)},
    "tfrecord": lambda split, images: {
        f"{split}.tfrecord": framed(example(a_mask=MASK, image=each, label=at) for at, each in enumerate(images))
    },
    "webdataset": lambda split, images: {
        f"{split}.tar": tar(
            pair for at, each in enumerate(images) for pair in ((f"{at}.jpg", each), (f"{at}.cls", b"1"))
        )
    },
    "parquet": lambda split, images: {
        f"{split}.parquet": parquet([{"image": {"bytes": each, "path": f"{at}"}} for at, each in enumerate(images)])
    },
}


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
@pytest.mark.parametrize("holder", HOLDERS)
def test_a_smaller_copy_is_found_and_blank_images_match_nothing(lab, data, holder, depth):
    blank, ramp = saved(Image.new("RGB", (64, 64), "white")), Image.linear_gradient("L")
    train = [*(saved(scene(seed), quality=90) for seed in range(6)), blank, blank, saved(ramp)]
    test = [
        saved(scene(50)),
        saved(scene(3).resize((128, 96)), quality=60),
        blank,
        saved(ramp.point(lambda each: each // 2)),
    ]
    for name, content in (HOLDERS[holder]("train", train) | HOLDERS[holder]("test", test)).items():
        write(data / name, content)
    (found,) = lab.check(depth, duplicates=NEAR).findings
    assert found.message.startswith("1 of 4 records (25%) are also in train, or nearly so.")
    assert re.search(r"test\S+(/1.jpg| record 1) matches train\S+(/3.jpg| record 3)\.", found.message)


@pytest.mark.parametrize(
    "copy",
    [
        lambda image: saved(image.convert("L"), "PNG"),
        lambda image: saved(image.quantize(), "GIF"),
        lambda image: saved(image.resize((224, 224)), "WEBP"),
        lambda image: saved(image.convert("RGBA"), "PNG"),
        lambda image: saved(Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257), "PNG"),
    ],
)
def test_a_copy_of_another_type_within_a_split(lab, data, copy):
    write(
        data / "train.tfrecord",
        framed(example(image=each) for each in (saved(scene(1)), saved(scene(2)), copy(scene(1)))),
    )
    assert (
        "record 2 matches train.tfrecord record 0"
        in only(lab.check("scan", duplicates=NEAR), "duplicate_records").message
    )


def test_tiny_images_match_only_if_they_are_equal(lab, data):
    digit = scene(1).resize((28, 28))
    images = saved(digit), saved(digit, quality=95), saved(digit)
    write(data / "train.tfrecord", framed(example(image=each, id=at) for at, each in enumerate(images)))
    assert only(lab.check("scan", duplicates=NEAR), "duplicate_records").record == 2


@pytest.mark.parametrize("few", [0, 10_000])
def test_the_search_agrees_with_comparing_all_pairs(monkeypatch, few):
    monkeypatch.setattr(resemblance, "_FEW", few)
    rng, most = np.random.default_rng(5), resemblance.MOST_BITS if few else 11
    bits = rng.integers(2, size=(40, 128))[rng.integers(40, size=400)] ^ (rng.random((400, 128)) < 0.07)
    hashes, apart = np.packbits(bits, axis=1).view("<u8"), (bits[:, None] != bits).sum(axis=2)
    for found, distances in (
        (resemblance.matches(hashes[:300], hashes[300:], lambda _: None), apart[300:, :300]),
        (resemblance.matches(hashes, None, lambda _: None), np.where(np.tri(400, k=-1), apart, 128)),
    ):
        matched = np.flatnonzero(found != resemblance.NONE)
        assert set(matched) >= set(np.flatnonzero(distances.min(axis=1) <= most))
        assert 20 < len(matched) < len(found)
        assert distances[matched, found[matched]].max() <= resemblance.MOST_BITS


TEXTS = {
    "jsonl": lambda rows: lines({"uuid": key, "turns": [{"id": key, "text": text}]} for key, text in rows),
    "csv": lambda rows: ",text,created_at\n" + "".join(f"{key},{text},{key}\n" for key, text in rows),
    "parquet": lambda rows: parquet([{"questionId": key, "turns": [{"text": text}]} for key, text in rows]),
    "tfrecord": lambda rows: framed(example(example_id=key, text=text.encode()) for key, text in rows),
    "tar": lambda rows: tar((f"{key}.json", json.dumps({"id": key, "text": text}).encode()) for key, text in rows),
}


@pytest.mark.parametrize("ending", TEXTS)
def test_equal_text_under_other_identifiers(lab, data, ending):
    write(data / f"train.{ending}", TEXTS[ending]([(at, f"Wie heißt Straße {at}?") for at in range(9)]))
    write(data / f"test.{ending}", TEXTS[ending]([(20, "Wie heißt Straße 20?"), (21, " WIE  heisst\xa0Strasse 4?")]))
    entry = {"format": "webdataset"} if ending == "tar" else {}
    assert lab.check("scan", duplicates={}, **entry).findings == ()
    assert (
        f"record 1 matches train.{ending} record 4"
        in only(lab.check("scan", duplicates=NEAR, **entry), "split_overlap").message
    )


def test_records_that_are_little_but_identifiers_are_compared_whole(lab, data):
    write(data / "train.jsonl", lines({"user_id": at, "item_id": at % 7, "rating": at % 5} for at in range(50)))
    write(data / "test.jsonl", lines({"user_id": at, "item_id": at % 7, "rating": at % 5} for at in range(49, 60)))
    assert [each.count for each in lab.check("scan", duplicates=NEAR).findings] == [1]


def test_cities_genres_flags_and_constants_do_not_tell_records_apart(lab, data):
    header = "date,user_id,licence,city,genre," + ",".join(f"flag{at}" for at in range(10))
    for split, users in (("train", range(50)), ("test", range(50, 60))):
        rows = (f"2026-01-01,{at},{'free ' * 9},New York City,Science Fiction{f',{at % 2}' * 10}\n" for at in users)
        write(data / f"{split}.csv", f"{header}\n{''.join(rows)}")
    assert lab.check("scan", duplicates=NEAR).findings == ()


@pytest.mark.parametrize("test", ["id,text,label\n9,a dull film,1\n", "id,text\n9,a dull film\n"])
def test_a_label_that_is_spelled_otherwise_or_withheld_hides_no_leak(lab, data, test):
    write(data / "train.csv", "id,text,label\n1,a fine film,\n2,a dull film,1.0\n")
    write(data / "test.csv", test)
    assert only(lab.check("scan", duplicates=NEAR), "split_overlap").count == 1


@pytest.mark.parametrize(("near", "count"), [(False, 2), (True, 1)])
def test_by_a_field_inside_a_list(lab, data, near, count):
    rows = [{"turns": [{"role": at, "text": "hi"}]} for at in range(2)] + [{"turns": [{"text": ""}]}] * 2
    write(data / "train.jsonl", lines(rows))
    assert only(lab.check("scan", duplicates={"by": "turns/text", "near": near}), "duplicate_records").count == count


def test_fields_that_have_other_names_are_not_passed_in_silence(lab, data):
    write(data / "train.jsonl", lines([{"text": "a dull film"}]))
    write(data / "test.jsonl", lines([{"sentence": "a dull film"}]))
    assert "may go unseen" in only(lab.check("scan", duplicates=NEAR), "oddity").message


def test_token_ids_are_content(lab, data):
    rng = random.Random(2)
    tokens = [[rng.randrange(999) for _ in range(12)] for _ in range(9)]
    write(
        data / "train.jsonl",
        lines({"id": at, "input_id": each, "mask": [1] * 12} for at, each in enumerate([*tokens, tokens[2]])),
    )
    assert only(lab.check("scan", duplicates=NEAR), "duplicate_records").count == 1


@pytest.mark.parametrize(
    ("values", "kinds"),
    [
        ([0, 1, -1, None], [pa.int8(), pa.int64()]),
        ([0.5, 0.0, float("nan"), None], [pa.float32(), pa.float64()]),
        (
            ["", "a", "b", None],
            [pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())],
        ),
        (
            [[], [0], [0, 0], [1, 2], [2, 1], [None], [None, 1], [1, None], None],
            [pa.list_(pa.int8()), pa.large_list(pa.int64())],
        ),
        ([[[1], [2]], [[1, 2]], [[1, 2], []], [[2], [1]], [[]], [None]], [pa.list_(pa.list_(pa.int8()))]),
        ([[[1, 2], [3, 4]], [[1, 4], [3, 2]], [[1, 3], [2, 4]]], [pa.list_(pa.list_(pa.int8(), 2))]),
        ([datetime(2026, 1, 1, 0, 0, 0, each, UTC) for each in (0, 1000)], [pa.timestamp("ms"), pa.timestamp("ns")]),
        ([Decimal("1.5"), Decimal("2.5"), None], [pa.decimal128(5, 1)]),
    ],
)
def test_columns_hash_by_their_values_and_not_by_how_they_are_stored(values, kinds):
    columns = [pa.array([values[-1], *values], kind)[1:] for kind in kinds] + [pa.array(values, kinds[0])]
    hashed = [record_hashes(Table("", 0, len(values), {"v": each}), (), opaque=False)[0].tolist() for each in columns]
    assert len(set(map(tuple, hashed[0]))) == len(values)
    assert all(each == hashed[0] for each in hashed)


def test_values_that_swap_columns_make_another_record():
    hashes, _ = record_hashes(Table("", 0, 2, {"a": pa.array([1, 2]), "b": pa.array([2, 1])}), (), opaque=False)
    assert hashes[0].tolist() != hashes[1].tolist()


@pytest.mark.parametrize(
    ("entry", "depth", "words"),
    [
        ({}, "scan", "not checked, beyond equal files"),
        ({"duplicates": {}}, "stat", "not checked."),
        ({"duplicates": {}}, "scan", "none, comparing exact records."),
        ({"duplicates": {"by": "text"}}, "scan", "1 of test (4%) in train, comparing exact records by text."),
        ({"duplicates": NEAR}, "scan", "1 of test (4%) in train, comparing near copies."),
        ({"duplicates": {"by": "answer"}}, "scan", "not checked."),
    ],
)
def test_show_and_the_gate_say_whether_overlap_was_checked(lab, data, entry, depth, words):
    write(data / "train.jsonl", lines({"id": at, "text": f"sentence no. {at}"} for at in range(50)))
    write(
        data / "test.jsonl",
        lines(
            {"id": -at, "text": f"sentence no. {at}"} | ({"answer": at} if "answer" in str(entry) else {})
            for at in range(49, 74)
        ),
    )
    lab.register(**entry)
    run = lab.audit(depth)
    assert f"Overlap between splits: {words}" in lab.run("show", run.id).stdout
    assert f"Overlap between splits: {words}" in lab.gate(depth=depth).reason


@pytest.mark.parametrize(
    ("row", "rules", "why"),
    [
        ({"text": "a"}, {}, "only train has `label`"),
        ({"text": "a", "label": 1.0}, {}, "other types in `label`"),
        ({"text": "a", "label": "1"}, {"by": ["text", "label"]}, "other types in `label`"),
        ({"text": "a"}, {"by": ["text", "label"]}, "only train has `label`"),
        ({"sentence": "a", "label": 1}, NEAR, "only test has `sentence`"),
        ({"text": "b"}, {"by": "text"}, None),
        ({"text": "b", "label": "1"}, NEAR, None),
    ],
)
def test_overlap_is_not_called_none_where_fields_could_not_be_compared(lab, data, row, rules, why):
    write(data / "train.jsonl", json.dumps({"text": "a", "label": 1}))
    write(data / "test.jsonl", json.dumps(row))
    lab.register(duplicates=rules)
    run = lab.audit()
    assert ("Overlap between splits: none" in lab.gate().reason, bool(run.overlap.checked)) == (not why, not why)
    assert why in only(run, "oddity").message if why else run.findings == ()


def test_nor_where_a_shard_was_not_read_to_its_end(lab, data):
    flip(shards(data)[0], 3)
    shards(data, prefix="test")
    assert lab.check("scan", duplicates={}).overlap.checked is None


def test_nor_where_the_splits_were_read_in_two_older_encodings(lab, data):
    write(
        data / "train.csv",
        "text,label\n山の上の小さな家に住んでいます,1\n川の向こうに大きな木があります,0\n".encode("shift_jis"),
    )
    write(data / "test.csv", "text,label\nIl fait très beau à Orléans,1\n".encode("cp1252"))
    assert lab.check("scan", duplicates={}).overlap.checked is None


@pytest.mark.parametrize("rows", [20, 3000])
def test_a_leak_between_json_and_parquet(lab, data, rows):
    records = [{"k": at, "x": at / 4, "text": f"row {at}", "ids": [at, None], "on": at > 3} for at in range(rows)]
    write(data / "train.jsonl", "".join(json.dumps(each) + "\n" for each in records))
    pq.write_table(pa.Table.from_pylist(records[5:-5]), data / "test.parquet")
    assert only(lab.check("scan", duplicates={"max_overlap": 0}), "split_overlap").count == rows - 10


def test_csv_beside_another_type_is_not_called_free_of_leaks(lab, data):
    write(data / "train.csv", "k,text\n1,a\n2,b\n")
    pq.write_table(pa.table({"k": [1], "text": ["a"]}), data / "test.parquet")
    run = lab.check("scan", duplicates={"max_overlap": 0})
    assert "numbers are text in train alone" in only(run, "oddity").message
    assert run.overlap.checked is None


@pytest.mark.parametrize("column", [list, pa.array])
def test_different_values_have_different_hashes(column):
    groups = [
        [1, 2, -1],
        [0.5, 1.5],
        ["1", "", "[]"],
        [[], [1], [1, 1], [None]],
        [{"a": 1}, {"b": 1}, {"a": 1, "b": 1}, {}],
    ]
    hashes = [record_hashes(Table("", 0, len(each), {"v": column(each)}), (), opaque=False)[0] for each in groups]
    assert len(np.unique(np.concatenate(hashes), axis=0)) == sum(map(len, groups))
