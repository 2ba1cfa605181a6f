"""`audiofolder` and `videofolder`."""

import numpy as np
import pytest

import auditor
from tests.support.damage import cut, flip
from tests.support.lab import codes, files, files_read, found, levels, only, warnings
from tests.support.media import film, photo, sound, wav
from tests.support.writers import LFS_POINTER, write


def clips(folder, *names, make=wav):
    return [write(folder / name, make(seed)) for seed, name in enumerate(names)]


def words(folder):
    return clips(folder, *(f"{s}/{c}/{i}.wav" for s in ("train", "test") for c in ("no", "yes") for i in range(2)))


def films(folder):
    return clips(folder, "dive/0.mp4", "dive/1.mp4", "run/0.mp4", make=lambda seed: film("mp4", seed))


def classes(run):
    return [(split.profile or {}).get("label", {}).get("classes") for split in run.splits]


def test_classes_and_the_profile_of_sound(lab, data):
    words(data)
    write(data / "train/yes/2.flac", sound("flac", seconds=4, rate=8000))
    run = lab.check()
    assert (run.format, run.findings, levels(run)) == ("audiofolder", (), {"decoded": 9})
    train = next(split for split in run.splits if split.name == "train")
    assert train.profile["label"]["classes"] == {"no": 2, "yes": 3}
    assert train.profile["audio"] == {
        "count": 5,
        "hours": pytest.approx(6 / 3600, 1e-4),
        "duration": {"min": 0.5, "max": 4, "mean": 1.2},
        "sample_rates": {"8000": 1, "16000": 4},
    }
    shown = lab.run("show", lab.audit("pipeline").id).stdout
    assert "0.50 to 4.00 s each; 4 at 16000 Hz, 1 at 8000 Hz" in " ".join(shown.split())


def test_the_profile_of_video(lab, data):
    films(data)
    write(data / "run/1.webm", film("webm", frames=25, fps=25, size=(64, 48)))
    run = lab.check()
    assert (run.format, run.findings) == ("videofolder", ())
    profile = run.splits[0].profile["video"]
    assert profile["frame_rates"] == {"10": 3, "25": 1}
    assert (profile["height"], profile["width"]) == ([48, 64], [64, 96])
    assert profile["duration"] == {"min": 1, "max": 2, "mean": 1.75}


def test_speakers_and_chapters_are_no_classes_and_transcripts_no_records(lab, data):
    for at, split in enumerate(("train-clean-100", "train-other-500", "dev-clean")):
        for speaker in (at * 10, at * 10 + 1):
            home = data / "LibriSpeech" / split / f"{speaker}/7"
            write(home / f"{speaker}-7-0.flac", sound("flac", speaker, 0.2))
            write(home / f"{speaker}-7.trans.txt", f"{speaker}-7-0 SOME WORDS\n")
    write(data / "LibriSpeech/SPEAKERS.TXT", "; who spoke\n")
    run = lab.check()
    assert (run.format, run.findings) == ("audiofolder", ())
    assert found(run) == {"train-clean-100": 2, "train-other-500": 2, "dev-clean": 2}
    assert classes(run) == [None] * 3
    assert levels(run) == {"decoded": 6, "parsed": 7}


@pytest.mark.parametrize("splits", [{}, {"train": {"files": "train/*"}}])
@pytest.mark.parametrize(
    "endings", [["txt"], ["lab"], ["txt", "phn", "wrd"], ["TextGrid", "json"], ["csv"], ["srt", "vtt"]]
)
def test_each_clip_may_have_transcripts(lab, data, endings, splits):
    for path in clips(data, "train/0.wav", "train/1.wav", "train/2.wav"):
        for ending in endings:
            write(path.with_suffix(f".{ending}"), '{"a": 1}' if ending == "json" else f"0,1,{path.stem}\n1,2,b\n")
    run = lab.check("scan", splits=splits)
    assert (run.format, run.findings, found(run)) == ("audiofolder", (), {"train": 3})
    assert files_read(run) == 3 + 3 * len(endings)


def test_speakers_that_the_splits_do_not_share_are_no_classes(lab, data):
    clips(data, "train/ann/0.wav", "train/bo/0.wav", "test/cy/0.wav", "test/di/0.wav")
    run = lab.check("scan")
    assert (run.findings, classes(run)) == ((), [None, None])


@pytest.mark.parametrize(
    ("folders", "declared", "expected"),
    [
        (["pretrain/a", "trainval/b", "test/c"], {}, {"pretrain": 2, "trainval": 2, "test": 2}),
        (["development", "validation", "evaluation"], {}, {"development": 2, "validation": 2, "evaluation": 2}),
        (["audio/fold1", "audio/fold2"], {}, {"train": 4}),
        (
            ["train-clean-100/1/2", "train-other-500/3/4", "dev-clean/5/6"],
            {"train": 4, "dev": 2},
            {"train": 4, "dev": 2},
        ),
    ],
)
def test_folders_that_are_splits_or_folds_are_no_classes(lab, data, folders, declared, expected):
    clips(data, *(f"{folder}/{at}.wav" for folder in folders for at in range(2)))
    run = lab.check("scan", splits=declared)
    assert (run.findings, found(run), classes(run)) == ((), expected, [None] * len(expected))


def test_classes_may_be_about_trains(lab, data):
    labels = ("rain", "train_horning", "train_whistling")
    clips(data, *(f"{label}/0.wav" for label in labels))
    assert classes(lab.check("scan")) == [dict.fromkeys(labels, 1)]


def test_a_thumbnail_for_each_video_leaves_it_a_videofolder(lab, data):
    for seed, path in enumerate(films(data)):
        write(path.with_suffix(".jpg"), photo(seed))
    assert lab.check("stat").format == "videofolder"


def test_a_recording_that_was_set_aside_is_missed(lab, data):
    path = words(data)[0]
    lab.register()
    lab.audit()
    path.rename(f"{path}.bak")
    run = lab.audit("stat")
    assert (files(run, "file_missing"), found(run)["train"]) == (["train/no/0.wav"], 3)


def test_sound_beside_records_of_another_format_is_verified(lab, data):
    paths = clips(data, *(f"wavs/{at}.wav" for at in range(8)))
    for at in range(8):
        np.save(write(data / f"mels/{at}.npy", b""), np.full((2, 3), at))
    assert levels(lab.check()) == {"decoded": 16}
    cut(paths[3], 500)
    assert files(lab.check(), "file_truncated") == ["wavs/3.wav"]


def test_discovery_keeps_a_corpus_together(lab, data):
    clips(data / "vox", *(f"id1000{speaker}/{talk}/0.wav" for speaker in range(3) for talk in "xy"))
    clips(data / "libri", "train-clean-100/1/2/a.wav", "train-other-500/3/4/a.wav", "dev-clean/5/6/a.wav")
    assert [each["name"] for each in lab.json("discover", data, REGISTRY="")["datasets"]] == ["libri", "vox"]


def test_a_class_that_one_split_lacks_would_shift_labels(lab, data):
    words(data)
    write(data / "train/maybe/0.wav", wav(99))
    assert codes(lab.check("stat")) == ["classes_mismatch"]


@pytest.mark.parametrize("splits", [{}, {"train": {"files": "*"}}])
def test_sound_in_a_container_for_video_is_sound(lab, data, splits):
    clips(data, "0.webm", "1.webm", make=lambda seed: sound("webm", seed))
    run = lab.check(splits=splits)
    assert (run.format, run.findings, found(run)) == ("audiofolder", (), {"train": 2})


def test_a_video_without_its_picture_is_named(lab, data):
    films(data)
    write(data / "run/1.mp4", sound("m4a"))
    assert "has sound, but no picture" in only(lab.check(), "record_undecodable").message


def test_media_of_another_kind_is_decoded_and_not_counted(lab, data):
    films(data)
    path = write(data / "dive/0.flac", sound("flac"))
    run = lab.check()
    assert (found(run), codes(run), warnings(run)) == ({"train": 3}, [], ["file_unexpected"])
    assert levels(run) == {"decoded": 4}
    flip(path, path.stat().st_size - 900)
    assert files(lab.check(), "record_undecodable") == ["dive/0.flac"]


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "file_empty"),
        (LFS_POINTER, "not_data"),
        (bytes(9000), "not_data"),
        (photo(), "not_data"),
        (wav()[:900], "file_truncated"),
    ],
    ids=["empty", "pointer", "zeros", "picture", "cut"],
)
def test_what_stands_in_a_clips_place(lab, data, depth, content, code):
    write(words(data)[0], content)
    run = lab.check(depth)
    assert (codes(run), files(run, code), found(run)["train"]) == ([code], ["train/no/0.wav"], 3)


def test_only_the_pipeline_sees_into_the_frames(lab, data):
    paths = clips(data, "0.flac", "1.flac", make=lambda seed: sound("flac", seed))
    flip(paths[1], paths[1].stat().st_size - 900)
    assert lab.check("scan").findings == ()
    run = lab.check()
    assert (files(run, "record_undecodable"), found(run)) == (["1.flac"], {"train": 1})
    unlooked = lab.check(features={"audio": "bytes"})
    assert (unlooked.findings, levels(unlooked)) == ((), {"parsed": 2})


@pytest.mark.parametrize(
    ("features", "code"),
    [
        ({"sound": "audio"}, "schema_mismatch"),
        ({"audio": "string"}, "schema_mismatch"),
        ({"audio": "image"}, "record_undecodable"),
        ({"audio": "video"}, "record_undecodable"),
    ],
)
def test_a_feature_that_the_folder_does_not_have(lab, data, features, code):
    words(data)
    assert codes(lab.check(features=features)) == [code]


def test_a_codec_that_is_lacking_is_digested_with_an_oddity(lab, data):
    films(data)
    write(data / "run/1.mkv", film("mkv").replace(b"V_MPEG4/ISO/AVC", b"V_FUTURE/ISO/AB"))
    run = lab.check()
    assert (run.status, files(run, "oddity"), found(run)) == ("passed", ["run/1.mkv"], {"train": 4})
    assert levels(run) == {"decoded": 3, "digested": 1}


@pytest.mark.parametrize(
    ("declared", "odd"),
    [
        ({"sample_rate": "16 kHz"}, ["8k.wav"]),
        ({"sample_rate": 16000, "channels": "mono"}, ["8k.wav", "stereo.wav"]),
        ({"channels": 2}, ["8k.wav", "a.opus", "plain.wav"]),
    ],
)
def test_declared_sound(lab, data, declared, odd):
    contents = {"plain.wav": wav(), "8k.wav": wav(rate=8000), "stereo.wav": wav(channels=2), "a.opus": sound("opus")}
    for name, content in contents.items():
        write(data / name, content)
    run = lab.check(features={"audio": {"type": "audio", **declared}})
    assert (files(run, "schema_mismatch"), found(run)) == (odd, {"train": 4})


@pytest.mark.parametrize(
    ("declared", "fits"),
    [
        ({"shape": [64, 96]}, True),
        ({"shape": [64, 96, 3], "fps": "10 fps"}, True),
        ({"shape": [None, 64, 96, 3], "fps": "10000/1001"}, True),
        ({"shape": [20, None, None, 3]}, True),
        ({"shape": [96, 64, 3]}, False),
        ({"shape": [19, 64, 96, 3]}, False),
        ({"fps": 12}, False),
    ],
)
def test_declared_video(lab, data, declared, fits):
    films(data)
    assert codes(lab.check(features={"video": {"type": "video", **declared}})) == ([] if fits else ["schema_mismatch"])


@pytest.mark.parametrize(
    ("feature", "words_of_the_error"),
    [
        ({"type": "audio", "sample_rate": 16}, "16 kHz"),
        ({"type": "audio", "fps": 25}, "needs the type video"),
        ({"type": "video", "fps": "1/0"}, "not a frame rate"),
        ({"type": "video", "shape": [3, 64, 96]}, "height, width"),
        ({"type": "int", "channels": 1}, "needs the type audio"),
    ],
)
def test_a_declaration_that_cannot_be_meant_is_refused(lab, feature, words_of_the_error):
    lab.register(features={"clip": feature})
    assert words_of_the_error in " ".join(lab.run("audit", "toy", code=2).stderr.split())


def test_open_split_yields_encoded_bytes_and_stops_at_damage(lab, data):
    import tensorflow as tf

    paths = films(data)
    lab.register()
    (batch,) = auditor.open_split("toy", "train", registry=lab.registry).pipeline
    assert batch["video"].numpy().tolist() == [path.read_bytes() for path in paths]
    assert batch["label"].numpy().tolist() == [0, 0, 1]
    cut(paths[1], 2000)
    with pytest.raises(tf.errors.OpError, match=r"DataLossError: dive/1\.mp4"):
        list(auditor.open_split("toy", "train", registry=lab.registry).pipeline)


def test_repeats_are_found_by_content(lab, data):
    words(data)
    write(data / "test/no/9.wav", (data / "train/yes/0.wav").read_bytes())
    for depth in ("scan", "pipeline"):
        assert codes(lab.check(depth, duplicates={"max_overlap": 0})) == ["split_overlap"]


def test_discovery_tells_sound_from_video_folder_by_folder(lab, data):
    films(data / "sports")
    clips(data / "radio/2024", "0.webm", "1.webm", make=lambda seed: sound("webm", seed))
    formats = {
        each["path"].removeprefix(f"{data}/"): each["format"]
        for each in lab.json("discover", data, REGISTRY="")["datasets"]
    }
    assert formats == {"sports": "videofolder", "radio": "audiofolder"}
