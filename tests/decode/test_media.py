"""Images, sound and video inside other formats."""

import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import auditor
from tests.readers.codecs import faults
from tests.readers.specimens import array_record, arrow, written
from tests.support.lab import codes, found, levels, only
from tests.support.media import film, photo, saved, sound, wav
from tests.support.writers import example, framed, tar, write

MAKERS = {
    "jpg": ("image", photo),
    "flac": ("audio", lambda seed: sound("flac", seed, 1)),
    "mp4": ("video", lambda seed: film("mp4", seed, size=(160, 120))),
}


def as_on_the_hub(values):
    return pa.table({"clip": [{"bytes": each, "path": None} for each in values]})


def parquet(table):
    return written(lambda out: pq.write_table(table, out))


CONTAINERS = {
    "a.tfrecord": lambda values, ending: framed(example(clip=each, label=1) for each in values),
    "bare.tfrecord": lambda values, ending: framed(values),
    "a.array_record": lambda values, ending: array_record([example(clip=each) for each in values]),
    "a.parquet": lambda values, ending: parquet(as_on_the_hub(values)),
    "lists.parquet": lambda values, ending: parquet(pa.table({"clip": [[values[0], each] for each in values]})),
    "a.arrow": lambda values, ending: arrow(pa.ipc.new_stream, as_on_the_hub(values)),
    "a.tar": lambda values, ending: tar((f"{at}.{ending}", each) for at, each in enumerate(values)),
}


@pytest.mark.parametrize("name", CONTAINERS)
@pytest.mark.parametrize("ending", MAKERS)
def test_undeclared_media_is_verified_in_every_container(lab, data, ending, name):
    values = [MAKERS[ending][1](seed) for seed in range(5)]
    write(data / name, CONTAINERS[name](values, ending))
    run = lab.check()
    assert (run.findings, levels(run)) == ((), {"decoded": 1})
    assert ["hours" in each for each in run.splits[0].profile.values()].count(True) == (ending != "jpg")
    values[3] = faults.holed(values[3], random.Random(1), len(values[3]) // 2, 2048)
    values[4] = bytes(100) + values[4][100:]  # nothing but its neighbours says what this is
    write(data / name, CONTAINERS[name](values, ending))
    run = lab.check()
    assert [(each.code, each.record) for each in run.findings] == [("record_undecodable", at) for at in (3, 4)]
    assert found(run) == {"train": 3}


@pytest.mark.parametrize("name", ["a.tfrecord", "a.parquet", "lists.parquet"])
def test_declared_sound_is_held_to_its_rate_and_declared_bytes_to_nothing(lab, data, name):
    write(data / name, CONTAINERS[name]([wav(0), wav(1, rate=8000), wav(2)[:999], wav(3)], "wav"))
    run = lab.check(features={"clip": {"type": "audio", "sample_rate": 16000}})
    assert (only(run, "schema_mismatch").record, only(run, "record_undecodable").record) == (1, 2)
    assert lab.check(features={"clip": {"type": "bytes", "shape": [None] if "lists" in name else []}}).findings == ()


def test_undeclared_sound_beside_declared_features_is_verified(lab, data):
    write(data / "a.tfrecord", CONTAINERS["a.tfrecord"]([wav(0), wav(1)[:999], wav(2)], "wav"))
    assert only(lab.check(features={"label": "int"}), "record_undecodable").record == 1


@pytest.mark.parametrize("name", ["a.tfrecord", "a.tar"])
def test_sound_that_the_sample_lacks_is_verified(lab, data, name):
    late = [wav(0), wav(1)[:999], wav(2)]
    if name == "a.tar":
        content = tar(
            [*((f"{at}.cls", b"1") for at in range(900)), *((f"x{at}.wav", each) for at, each in enumerate(late))]
        )
    else:
        content = framed([*[example(label=1)] * 900, *(example(label=1, clip=each) for each in late)])
    write(data / name, content)
    assert only(lab.check(), "record_undecodable").record == 901


def test_raw_samples_and_absent_clips_are_no_damage(lab, data):
    rng = np.random.default_rng(0)
    raw = [b"\xff\xfb" + rng.bytes(4000) for _ in range(8)]
    write(data / "a.parquet", parquet(pa.table({"raw": raw, "clip": [wav(), None, b"", b""] * 2})))
    run = lab.check()
    assert (codes(run), found(run)) == ([], {"train": 8})
    assert run.splits[0].profile["clip"]["count"] == 2


@pytest.mark.parametrize("features", [{}, {"clip": "audio"}])
def test_open_split_yields_sound_as_encoded_bytes(lab, data, features):
    values = [wav(0), wav(1)]
    write(data / "a.parquet", parquet(as_on_the_hub(values)))
    lab.register(features=features)
    (batch,) = auditor.open_split("toy", "train", registry=lab.registry).pipeline
    assert batch["clip"].numpy().tolist() == values


def test_discovery_declares_sound_as_sound(lab, data):
    write(data / "speech/a.parquet", parquet(as_on_the_hub([wav(0), wav(1)])))
    assert "clip: {type: audio}" in lab.run("discover", data, REGISTRY="").stdout


def test_tfds_episodes_and_encoded_sound(lab, data):
    import tensorflow_datasets as tfds

    features = tfds.features.FeaturesDict(
        {
            "steps": tfds.features.Dataset({"view": tfds.features.Image(encoding_format="jpeg"), "reward": np.float32}),
            "speech": tfds.features.Tensor(shape=(), dtype=np.str_),
        }
    )
    view, speech = photo(), wav()
    pairs = [(view, speech), (faults.holed(view, random.Random(1), 2000), speech), (view, speech[:999]), (view, speech)]
    records = [
        example(**{"steps/view": [view, one], "steps/reward": [0.0, 1.0], "speech": other}) for one, other in pairs
    ]
    home = write(data / "1.0.0/toy-train.tfrecord-00000-of-00001", framed(records)).parent
    tfds.folder_dataset.write_metadata(data_dir=str(home), features=features, check_data=False)
    run = lab.check()
    assert [(each.code, each.record) for each in run.findings if each.record] == [
        ("record_undecodable", 1),
        ("record_undecodable", 2),
    ]
    assert (run.format, found(run)) == ("tfds", {"train": 2})


def test_a_factorys_declared_media_is_verified(lab, data):
    write(data / "0.wav", wav(0))
    write(data / "1.wav", wav(1)[:999])
    write(data / "0.jpg", faults.holed(photo(), random.Random(1), 2000))
    write(data / "1.jpg", photo())
    write(
        lab.folder / "inputs.py",
        "import tensorflow as tf\n"
        "def make(split, path):\n"
        "    read = lambda ending: [open(f'{path}/{at}.{ending}', 'rb').read() for at in range(2)]\n"
        "    return tf.data.Dataset.from_tensor_slices({'clip': read('wav'), 'view': read('jpg')})\n",
    )
    run = lab.check(factory="inputs.py:make", features={"clip": "audio", "view": "image"})
    assert sorted((each.code, each.record) for each in run.findings) == [("record_undecodable", at) for at in (0, 1)]


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_open_split_scales_sixteen_bits(lab, data, kind):
    write(data / "deep", saved(Image.fromarray(np.array([[0, 1000, 30000, 65535]], np.uint16)), kind))
    lab.register(features={"image": {"type": "image", "shape": [1, 4, 1]}})
    (batch,) = auditor.open_split("toy", "train", registry=lab.registry).pipeline
    assert batch["image"].numpy().ravel().tolist() == [0, 3, 117, 255]


def test_open_split_refuses_to_guess_the_range_of_floats(lab, data):
    import tensorflow as tf

    write(data / "a.tif", saved(Image.fromarray(np.array([[0, 0.5]], np.float32)), "TIFF"))
    lab.register()
    with pytest.raises(tf.errors.OpError, match="type: bytes"):
        list(auditor.open_split("toy", "train", registry=lab.registry).pipeline)
