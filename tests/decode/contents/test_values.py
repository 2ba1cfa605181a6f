"""Values that carry nothing are named where they are few, or lie together."""

import io
import random
import shutil
import struct

import av
import numpy as np
import pytest
import safetensors.numpy
import tifffile
from PIL import Image

import auditor
from auditor.core.stand_ins import stand_in
from tests.decode.contents.containers import lines, npy, said, sharded
from tests.readers.specimens import written
from tests.support.lab import codes, files_read, only
from tests.support.labelled import put
from tests.support.media import photo, saved, scene, sound, wav
from tests.support.writers import example, framed, tar, write


def rows(count=200):
    rng = random.Random(0)
    return [
        {
            "input": "" if rng.random() < 0.6 else f"question {at}",
            "output": f"answer {at}",
            "wind": rng.random() * 30,
            "vector": [rng.random() for _ in range(16)],
        }
        for at in range(count)
    ]


def vectors(count=300):
    return np.random.default_rng(0).normal(size=(count, 16)).astype("f4")


FAULTS = {
    "is blank": {"output": " \n"},
    "has NaN or infinity": {"wind": float("nan")},
    "has -9999": {"wind": -9999.0},
    "has 1e+20": {"wind": 1e20},
    "has one value throughout": {"vector": [0.0] * 16},
    "is empty": {"vector": []},
}


@pytest.mark.parametrize("count", [100, 1500])
@pytest.mark.parametrize("container", ["jsonl", "json", "parquet", "csv", "tfrecord"])
def test_each_kind_is_named_in_each_container(lab, container, count):
    records = rows(count)
    put(lab.data, sharded(records, container))
    assert lab.check().findings == ()
    faults = {what: fault for what, fault in FAULTS.items() if container != "csv" or "vector" not in fault}
    if container == "tfrecord":  # an empty list has a type there, which `example` cannot know
        del faults["is empty"]
    for at, fault in enumerate(faults.values()):
        records[count - 10 + at] |= fault
    put(lab.data, sharded(records, container))
    run = lab.check()
    told = {each.record: each.message for each in run.findings if each.code == "value_unusual"}
    assert (run.status, len(run.findings)) == ("passed", len(faults))
    assert [what for at, what in enumerate(faults) if what not in told[count - 10 + at]] == []


@pytest.mark.parametrize("seed", range(6))
def test_neither_shards_nor_stored_results_change_what_is_said(lab, seed):
    rng, records = random.Random(seed), rows()
    for fault in FAULTS.values():
        start = rng.choice([rng.randrange(200), 140])
        for at in rng.choice([rng.sample(range(200), rng.choice([3, 20, 21, 60])), range(start, 200), [start]]):
            records[at] |= fault
    put(lab.data, sharded(records, "jsonl"))
    whole = lab.check()
    assert whole.findings
    put(lab.data, sharded(records, "jsonl", sorted(rng.sample(range(1, 200), 4))))
    lab.register(changes="allow")
    assert said(full := lab.audit("pipeline")) == said(whole)
    assert full.splits[0].profile["wind"].get("nan") == whole.splits[0].profile["wind"].get("nan")
    (path := lab.data / "train-2.jsonl").write_text(path.read_text() + "\n")
    changed = lab.audit("pipeline", changed=True)
    assert (changed.findings, files_read(changed)) == (full.findings, 1)


def test_the_profile_counts_nan_null_and_blank(lab):
    records = rows(20)
    records[1] |= {"vector": [float("nan")] * 16, "output": None}
    records[2] |= {"output": ""}
    put(lab.data, sharded(records, "parquet"))
    profile = lab.check().splits[0].profile
    assert (profile["vector"]["nan"], profile["vector"]["count"]) == (16, 19 * 16)
    assert profile["output"] == {"count": 19, "null": 1, "blank": 1}


@pytest.mark.parametrize(
    ("place", "value", "named"),
    [
        (np.s_[180:], 0, "records 180 to 299"),
        (np.s_[100:200], np.nan, "records 100 to 199"),
        (np.r_[4, 100:200], np.nan, "in 101 of 300"),
        (np.s_[:, :5], np.nan, None),
        (np.s_[::3], 0, None),
    ],
)
def test_many_are_named_only_where_they_lie_together(lab, place, value, named):
    values = vectors()
    values[place] = value
    write(lab.data / "embeddings.npy", npy(values))
    assert [named in each.message for each in lab.check().findings] == [True] * bool(named)


def test_sparse_counts_and_masks_may_be_empty(lab):
    rng = np.random.default_rng(0)
    counts, masks = rng.poisson(0.1, (400, 40)), rng.integers(0, 5, (400, 8, 8))
    attention = (np.arange(40) < rng.integers(20, 41, (400, 1))).astype("i1")
    masks[7] = 0
    assert 0 < (~counts.any(axis=1)).sum() < 40
    write(lab.data / "train.npz", written(lambda out: np.savez(out, x=counts, masks=masks, attention=attention)))
    assert lab.check().findings == ()


def test_a_companion_is_named_by_its_own_file(lab):
    targets = vectors()[:, 0].copy()
    targets[5] = np.inf
    put(lab.data, {"x_train.npy": npy(vectors()), "y_train.npy": npy(targets)})
    assert (only(lab.check(), "value_unusual").file, only(lab.check(), "value_unusual").record) == ("y_train.npy", 5)


def test_arrays_of_any_length_and_of_several_kinds_are_checked(lab):
    for at in range(12):
        mel = np.random.default_rng(at).normal(size=(20, 50 + min(at, 9)))
        mel[3, 4] = np.nan if at == 2 else 0
        put(lab.data, {f"mels/{at}.npy": npy(mel), f"embeds/{at}.npy": npy(np.random.default_rng(at).random(16))})
    run = lab.check()
    assert ([each.name for each in run.splits], [each.file for each in run.findings]) == (
        ["embeds", "mels"],
        ["mels/2.npy"],
    )


@pytest.mark.parametrize(
    ("value", "shown"),
    [(-999, "-999"), (float(np.float32(-999.9)), "-999.9"), (9999999, "9999999"), (-(1 << 31), "-2147483648")],
)
def test_stand_ins(value, shown):
    assert (stand_in(value), stand_in(value + 3)) == (shown, None)


def test_a_stand_in_must_lie_far_from_the_rest(lab):
    write(lab.data / "shop.csv", "price,age\n" + "".join(f"{at * 3},{at % 90}\n" for at in range(300)) + "999,999\n")
    assert only(lab.check(), "value_unusual").feature == "age"


def test_a_column_with_na_among_its_first_rows_holds_numbers(lab):
    write(
        lab.data / "a.csv",
        "id,wind\n" + "".join(f"{at},{'NA' if at % 3 else at / 7}\n" for at in range(60)) + "60,-9999\n",
    )
    run = lab.check()
    assert (only(run, "value_unusual").record, run.splits[0].profile["wind"]["null"]) == (60, 40)


def test_what_is_declared_decides_and_other_fields_are_still_checked(lab):
    records = rows()
    records[3] |= {"output": "", "wind": float("nan"), "vector": [float("nan")] * 16}
    put(lab.data, sharded(records, "jsonl"))
    run = lab.check(
        features={"output": {"type": "string", "optional": True}, "wind": {"type": "float", "allow_nan": True}}
    )
    assert (only(run, "value_unusual").feature, list(run.splits[0].element_spec)) == ("vector", ["output", "wind"])


def _tiff(values):
    return written(lambda out: tifffile.imwrite(out, values, photometric="minisblack", planarconfig="contig"))


PLAIN = Image.new("RGB", (320, 240), (9, 120, 200))
IMAGES = {
    "jpg": (photo, saved(PLAIN)),
    "jpeg": (photo, saved(PLAIN, progressive=True)),
    "jpe": (photo, saved(PLAIN, subsampling=0, quality=100, restart_marker_rows=1)),
    "png": (lambda at: saved(scene(at), "PNG"), saved(PLAIN, "PNG")),
    "webp": (lambda at: saved(scene(at), "WebP"), saved(PLAIN, "WebP", lossless=True)),
    "tif": (lambda at: _tiff(vectors(at + 40).reshape(-1, 4, 4)), _tiff(np.full((9, 9, 4), -9999, "f4"))),
}


@pytest.mark.parametrize("ending", IMAGES)
def test_an_image_of_one_colour(lab, ending):
    varied, constant = IMAGES[ending]
    put(lab.data, {f"train/{at:02d}.{ending}": constant if at == 7 else varied(at) for at in range(20)})
    found = only(lab.check(), "value_unusual")
    assert (found.file, found.count, "one colour" in found.message) == (f"train/07.{ending}", 1, True)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_one_dot_or_a_stripe_is_a_picture(lab, kind):
    dotted, striped = PLAIN.copy(), PLAIN.copy()
    dotted.paste((255, 0, 0), (300, 200, 308, 208))
    striped.paste((255, 0, 0), (100, 0, 108, 240))
    pictures = [dotted, striped, *map(scene, range(20))]
    put(lab.data, {f"{at}.{kind.lower()}": saved(each, kind) for at, each in enumerate(pictures)})
    assert lab.check().findings == ()


def test_an_image_inside_a_record(lab):
    write(
        lab.data / "train.tfrecord", framed(example(image=saved(PLAIN) if at == 4 else photo(at)) for at in range(12))
    )
    assert only(lab.check(), "value_unusual").record == 4


def _silence(container, codec):
    with av.open(out := io.BytesIO(), "w", container) as file:
        stream = file.add_stream(codec, rate=16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 16000), "i2"), format="s16", layout="mono")
        frame.sample_rate, frame.pts = 16000, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    return out.getvalue()


@pytest.mark.parametrize(("ending", "codec"), [("wav", "pcm_s16le"), ("flac", "flac"), ("mp3", "libmp3lame")])
def test_a_silent_clip(lab, ending, codec):
    put(
        lab.data, {f"{at}.{ending}": _silence(ending, codec) if at == 5 else sound(ending, at, 0.3) for at in range(12)}
    )
    assert "is silent in 1 of 12 records" in only(lab.check(), "value_unusual").message


def test_a_late_sound_is_no_silence_and_nan_is_found_in_floats(lab):
    floats = np.linspace(0, 1, 800, dtype="<f4")
    floats[700] = np.nan
    form = struct.pack(
        "<4sI4s4sIHHIIHH4sI", b"RIFF", 3236, b"WAVE", b"fmt ", 16, 3, 1, 8000, 32000, 4, 32, b"data", 3200
    )
    clips = [wav()[:44] + bytes(15_998) + b"\1\0", form + floats.tobytes(), *map(wav, range(12))]
    put(lab.data, {f"{at}.wav": each for at, each in enumerate(clips)})
    found = only(lab.check(), "value_unusual")
    assert (found.file, "NaN" in found.message) == ("1.wav", True)


def test_nan_in_one_file_of_tensors(lab):
    for at in range(12):
        latent = vectors(at + 3)
        latent[1, 1] = np.nan if at == 9 else 0
        write(lab.data / f"{at}.safetensors", safetensors.numpy.save({"latent": latent}))
    assert only(lab.check(), "value_unusual").file == "9.safetensors"


@pytest.mark.parametrize("ending", ["bin", "npy"])
def test_a_shard_that_is_nearly_all_one_token(lab, ending):
    for at in range(3):
        ids = (np.random.default_rng(at).zipf(1.2, 8192) % 50_000).astype("<u2")
        ids[300:] = 3 if at == 1 else ids[300:]
        write(lab.data / f"shard-{at}.{ending}", ids.tobytes() if ending == "bin" else npy(ids))
    entry = {"format": "tokens", "dtype": "uint16"} if ending == "bin" else {}
    assert only(lab.check(**entry), "value_unusual").file == f"shard-1.{ending}"


def _two_blanks(lab):
    records = rows()
    records[3]["output"] = records[150]["output"] = ""
    put(lab.data, sharded(records, "jsonl", [100]))


def test_a_waiver_covers_only_its_files(lab):
    _two_blanks(lab)
    run = lab.check(fail_on="value_unusual", waive={"code": "value_unusual", "files": "train-0*", "reason": "known"})
    assert [(each.severity, each.file) for each in run.findings] == [
        ("error", "train-1.jsonl"),
        ("note", "train-0.jsonl"),
    ]


def test_fail_on_in_the_entry_stops_the_gate_and_training(lab):
    _two_blanks(lab)
    lab.register(fail_on=["value_unusual"])
    assert codes(lab.audit("pipeline")) == ["value_unusual"]
    lab.run("gate", "toy", code=1)
    with pytest.raises(Exception, match="is blank in 2 of 200"):
        auditor.open_split("toy", "train", registry=lab.registry).evaluate_size()


def test_fail_on_as_a_flag_changes_the_report_alone(lab):
    _two_blanks(lab)
    lab.register()
    (run,) = lab.json("audit", "toy", "--fail-on", "value_unusual", code=1)["runs"]
    assert (run["status"], run["splits"][0]["status"], lab.status()) == ("failed", "failed", "passed")
    lab.run("audit", "toy", "--fail-on", "drift")
    assert "no_such" in lab.run("audit", "toy", "--fail-on", "no_such", code=2).stderr


def test_what_is_waived_makes_nothing_common(lab):
    records = rows()
    for at in (*range(0, 100, 2), 150):
        records[at]["output"] = ""
    put(lab.data, sharded(records, "jsonl", [100]))
    assert lab.check().findings == ()
    assert (
        only(lab.check(waive={"code": "value_unusual", "files": "train-0*", "reason": "old"}), "value_unusual").record
        == 50
    )


def test_padding_and_sentences_without_entities_are_usual(lab):
    for at in range(10):
        write(lab.data / f"{at}.npy", npy(np.concatenate([vectors(50 + at), np.zeros((3, 16), "f4")])))
    assert lab.check().findings == ()
    shutil.rmtree(lab.data)
    write(lab.data / "train.jsonl", lines({"ner_tags": [0, at % 20 and 1, 0, at % 20 and 3] * 3} for at in range(60)))
    assert lab.check().findings == ()


HOLDERS = {
    "members of a tar": lambda arrays: {"train.tar": tar((f"{at}.npy", npy(each)) for at, each in enumerate(arrays))},
    "beside sounds": lambda arrays: {
        f"{at}.{end}": own for at, each in enumerate(arrays) for end, own in (("wav", wav(at)), ("npy", npy(each)))
    },
    "one file of tensors": lambda arrays: {"all.safetensors": safetensors.numpy.save({"x": np.stack(arrays)})},
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_nan_in_arrays_that_are_no_columns(lab, holder):
    arrays, entry = list(vectors(12 * 5).reshape(12, 5, 16)), {"format": "webdataset"} if "tar" in holder else {}
    put(lab.data, HOLDERS[holder](arrays))
    assert lab.check(**entry).findings == ()
    arrays[7][2, 2] = np.nan
    put(lab.data, HOLDERS[holder](arrays))
    assert "NaN" in only(lab.check(**entry), "value_unusual").message


def test_a_file_that_is_one_vector_of_zeros(lab):
    put(lab.data, {f"{at}.npy": npy(each * (at != 7)) for at, each in enumerate(vectors(12))})
    assert only(lab.check(), "value_unusual").file == "7.npy"


@pytest.mark.parametrize("container", ["jsonl", "csv", "parquet"])
def test_fields_that_the_same_records_lack_make_one_warning(lab, container):
    birds = [{"bill": 30.5 + at, "mass": 3000 + at, "wing": 180 + at, "year": 2000 + at} for at in range(60)]
    birds[7] |= {"bill": None, "mass": None}
    birds[9] |= {"wing": None}
    put(lab.data, sharded(birds, container))
    both, one = lab.check().findings
    assert (both.feature, both.record, one.feature, one.record) == ("bill", 7, "wing", 9)
    assert "The same goes for `mass`." in both.message


@pytest.mark.parametrize(("with_nan", "is_unusual"), [(25, True), (200, False)])
def test_more_files_with_nan_than_can_be_named_are_still_few_among_many(lab, with_nan, is_unusual):
    for at in range(300):
        write(lab.data / f"{at:03d}.wav", wav(at, seconds=0.01))
        write(lab.data / f"{at:03d}.npy", npy(np.append(np.arange(9.0) + at, np.nan if at < with_nan else 1)))
    assert any(each.code == "value_unusual" and each.file == "000.npy" for each in lab.check().findings) == is_unusual
