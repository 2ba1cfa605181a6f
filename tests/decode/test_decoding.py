import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.lab import codes, found, only, warnings
from tests.support.writers import FEATURES, example, framed, picture, records, shards, write

VECTORS = {
    "x": {"type": "float", "shape": [2], "max": 0.1},
    "tags": {"type": "int", "shape": [None], "min": 0},
    "word": {"type": "string", "values": ["a", "b"]},
    "note": {"type": "string", "optional": True},
}


def vector(index=0, **changed):
    features = {"id": index, "x": [0.1, -1.0], "tags": list(range(index % 3)), "word": b"ab"[index % 2 :][:1]} | changed
    return example(**{name: value for name, value in features.items() if value is not None})


@pytest.mark.parametrize("batch_size", [1, 7, 40, 1000])
def test_the_count_is_exact_at_every_batch_size(lab, data, batch_size):
    shards(data)
    split = lab.check(features=FEATURES, batch_size=batch_size).splits[0]
    assert split.found == 40
    assert split.batches == -(-40 // batch_size)
    assert split.element_spec == {
        "image": {"dtype": "uint8", "shape": [None, None, None, 3]},
        "label": {"dtype": "int64", "shape": [None]},
    }


def test_images_of_many_sizes_and_kinds(lab, data):
    kinds = [("JPEG", "CMYK"), ("JPEG", "L"), ("GIF", "RGB"), ("WEBP", "RGB"), ("PNG", "RGBA")] * 8
    shards(
        data,
        [example(image=picture(kind, (8 + at, 60 - at), mode), label=at % 10) for at, (kind, mode) in enumerate(kinds)],
    )
    run = lab.check(features=FEATURES | {"image": {"type": "image", "shape": [None, None, 3]}})
    assert run.status == "passed"
    assert warnings(run) == ["oddity"]
    assert run.splits[0].profile["image"] == {"count": 40, "height": [21, 60], "width": [8, 47]}


def test_a_cmyk_jpeg_among_plain_images_is_noticed(lab, data):
    shards(data, records(at3=example(image=picture("JPEG", mode="CMYK"), label=3)))
    assert only(lab.check(), "oddity").record == 3


@pytest.mark.parametrize(
    "declared", [FEATURES, {}, {"label": "int"}], ids=["declared", "nothing declared", "label declared"]
)
@pytest.mark.parametrize("at", [0, 13])
@pytest.mark.parametrize(
    "payload",
    [example(image=picture("JPEG", (64, 64))[:1500], label=0), example(image=b"junk", label=0), b"\xff\xff"],
    ids=["half", "no image", "no Example"],
)
def test_a_record_that_does_not_decode_is_named_and_the_rest_counted(lab, data, declared, at, payload):
    paths = shards(data, records(**{f"at{at}": payload}))
    run = lab.check(features=declared)
    fault = only(run, "record_undecodable")
    assert fault.file == paths[at // 10].name
    assert fault.record == at % 10
    assert found(run) == {"train": 39}
    assert paths[at // 10].read_bytes()[fault.offset + 12 :].startswith(payload)


def test_an_empty_image_among_undeclared_ones(lab, data):
    shards(data, records(at5=example(image=b"", label=5)))
    assert only(lab.check(), "record_undecodable").record == 5


def test_scan_does_not_decode(lab, data):
    shards(data, records(at1=b"\xff\xff"))
    assert lab.check("scan", features=FEATURES).status == "passed"


def test_fixed_ragged_optional_and_vocabulary_features_with_their_profile(lab, data):
    shards(data, [vector(index, note=b"n" if index % 5 else None) for index in range(40)])
    run = lab.check(features=VECTORS)
    assert run.findings == ()
    profile = run.splits[0].profile
    assert profile["word"]["classes"] == {"a": 20, "b": 20}
    assert profile["x"]["min"] == -1
    assert profile["x"]["mean"] == -0.45
    assert profile["tags"]["count"] == 39


@pytest.mark.parametrize(
    ("changed", "code"),
    [
        ({"x": [0.0]}, "schema_mismatch"),
        ({"x": [0, 0]}, "schema_mismatch"),
        ({"x": None}, "schema_mismatch"),
        ({"tags": None}, "schema_mismatch"),
        ({"note": [b"one", b"two"]}, "schema_mismatch"),
        ({"note": b"\xff"}, "schema_mismatch"),
        ({"x": [float("nan"), 0.0]}, "value_out_of_range"),
        ({"x": [float("-inf"), 0.0]}, "value_out_of_range"),
        ({"x": [0.0, 0.11]}, "value_out_of_range"),
        ({"tags": [1, -1]}, "value_out_of_range"),
        ({"word": b"c"}, "value_out_of_range"),
    ],
    ids=str,
)
def test_a_record_that_fails_a_check_is_named_and_still_counts(lab, data, changed, code):
    paths = shards(data, [vector(index, **(changed if index == 25 else {})) for index in range(40)])
    run = lab.check(features=VECTORS)
    assert [(each.code, each.file, each.record) for each in run.findings] == [(code, paths[2].name, 5)]
    assert found(run) == {"train": 40}


def test_nan_passes_where_it_is_allowed_or_undeclared(lab, data):
    shards(data, [example(x=[float("nan"), float(index)]) for index in range(40)])
    for declared in ({}, {"x": {"type": "float", "shape": [2], "allow_nan": True}}):
        run = lab.check(features=declared)
        assert run.findings == ()
        assert run.splits[0].profile["x"]["max"] == 39


def test_undeclared_keys_may_come_go_and_change_far_from_the_sample(lab, data):
    write(
        data / "train.tfrecord",
        framed([*(example(a=index) for index in range(3000)), example(b=1.0), example(a=b"text"), b""]),
    )
    run = lab.check()
    assert run.status == "passed"
    assert found(run) == {"train": 3003}
    assert [(each.severity, each.count) for each in run.findings] == [("warning", 2), ("warning", 1)]


def test_labels_that_are_off_by_one_get_a_hint(lab, data):
    shards(data, [example(id=index, label=1 + index % 10) for index in range(40)])
    assert "off by one" in lab.check(features={"label": FEATURES["label"]}).findings[0].message
    assert lab.check(features={"label": {"type": "int", "min": 1, "max": 10}}).findings == ()


def test_a_declared_class_without_examples_is_a_warning(lab, data):
    shards(data)
    run = lab.check(features={"label": {"type": "int", "min": 0, "max": 11}})
    assert run.status == "passed"
    assert "10, 11" in only(run, "oddity").message


def test_a_profile_gives_up_on_endless_classes(lab, data):
    write(data / "train.tfrecord", framed(example(label=7 * index) for index in range(30_000)))
    assert set(lab.check().splits[0].profile["label"]) == {"count", "min", "max", "mean"}


def test_every_bad_record_is_in_the_total(lab, data):
    write(data / "train.tfrecord", framed(example(label=index) for index in range(500)))
    run = lab.check(features={"label": {"type": "int", "max": 99}})
    assert sum(each.count for each in run.findings) == 400


def test_sequence_examples(lab, data):
    import tensorflow as tf

    def sequence(frames, width=2):
        message = tf.train.SequenceExample()
        message.context.feature["label"].int64_list.value.append(len(frames))
        for frame in frames:
            message.feature_lists.feature_list["frames"].feature.add().bytes_list.value.append(frame)
            message.feature_lists.feature_list["pose"].feature.add().float_list.value.extend([0.5] * width)
        return message.SerializeToString()

    write(
        data / "train.tfrecord",
        framed([sequence([picture()] * 3), sequence([picture(), picture()[:70]]), sequence([picture()], 3)]),
    )
    assert codes(lab.check()) == ["record_undecodable"]
    run = lab.check(features={"pose": {"type": "float", "shape": [None, 2]}})
    assert [(each.code, each.record) for each in run.findings] == [("record_undecodable", 1), ("schema_mismatch", 2)]


def test_other_protocol_buffers_are_opaque(lab, data):
    write(data / "train.tfrecord", framed([b"\x08\x01\x1a\x03abc", b"12", b"\x0a\x03abc", example(a=1)]))
    run = lab.check()
    assert run.findings == ()
    assert list(run.splits[0].element_spec) == ["record"]


@pytest.mark.parametrize("extension", ["jsonl", "parquet"])
@pytest.mark.parametrize(("x", "errors"), [(9, []), (10, ["value_out_of_range"])])
def test_a_field_inside_a_list_of_mappings_is_checked(lab, data, extension, x, errors):
    rows = [{"boxes": [{"at": {"x": 1}}, {"at": {"x": x}}]}, {"boxes": []}]
    if extension == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), data / "train.parquet")
    else:
        write(data / "train.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    assert codes(lab.check(features={"boxes/at/x": {"type": "int", "shape": [None], "max": 9}})) == errors
