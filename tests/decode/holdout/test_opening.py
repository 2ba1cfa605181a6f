"""Files that an audit does not count as records are searched too."""

import gzip
import io
import json
import random
import zipfile

import pyarrow as pa
import pytest

from tests.decode.holdout.test_overlap import FORMS, OTHERS, QUESTIONS, questions, turns  # noqa: F401
from tests.rules.test_leaks import lines, saved, scene
from tests.support.lab import codes, only
from tests.support.prose import sentences
from tests.support.writers import NOISE, image_folders, tar, write

pytestmark = pytest.mark.usefixtures("questions")

LEAKY = [*OTHERS[:3], QUESTIONS[7]]
TABLES = ("a.jsonl", "a.jsonl.gz", "a.json", "a.csv", "a.txt", "a.parquet", "a.tfrecord")


def encoded(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members:
            archive.writestr(name, content)
    return out.getvalue()


def mix(data):
    for at in range(2):
        write(data / f"mix/train-{at}.parquet", FORMS["a.parquet"](sentences(5 + at, 300)))
    return data / "mix"


def found(lab, target, code=1):
    answer = lab.json("overlap", lab.data / "bench", target, code=code)
    return [(each["holdout_record"], each["file"], each["record"]) for each in answer["pairs"]]


def test_supporting_files_of_every_kind(lab, data):
    files = {f"labels/{name}": FORMS[name](LEAKY) for name in TABLES}
    files |= {"more.zip": zipped([("in/a.csv", FORMS["a.csv"](LEAKY))]), "page.html": "\n".join(LEAKY).encode("utf-16")}
    for name, content in files.items():
        write(mix(data) / name, content)
    write(data / "mix/README.md", QUESTIONS[8])
    for at in range(300):
        write(data / f"mix/wiki/{at}.md", f"# Title\n\n{QUESTIONS[9] if at == 150 else OTHERS[0]}\n")
    records = {name: None if name.endswith((".txt", ".html")) else 3 for name in files}  # among many, a document
    expected = [(7, name.replace(".zip", ".zip/in/a.csv"), record) for name, record in records.items()]
    assert sorted(found(lab, data / "mix")) == [*sorted(expected), (9, "wiki/150.md", None)]


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(("archive", "pack"), [("all.zip", zipped), ("all.tar", tar)])
def test_a_table_in_an_archive_on_either_side(lab, data, name, archive, pack):
    members = [(f"in/{name}", encoded(FORMS[name](LEAKY))), *[("in/LICENSE", QUESTIONS[1].encode())] * (pack is zipped)]
    path = write(data / archive, pack(members))
    assert found(lab, path) == [(7, f"{archive}/in/{name}", 3)]
    answer = lab.json("overlap", path, data / "bench", code=1)
    assert (answer["holdout_records"], [each["holdout_record"] for each in answer["pairs"]]) == (4, [3])


def test_documents_in_archives_are_their_members(lab, data):
    texts = [*OTHERS, QUESTIONS[7]]
    documents = write(data / "a.zip", zipped((f"{at}.md", each) for at, each in enumerate(texts)))
    parts = (((f"{at}.txt.gz", gzip.compress(each.encode())), (f"{at}.cls", b"1")) for at, each in enumerate(texts))
    samples = write(data / "a.tar", tar(member for each in parts for member in each))
    assert found(lab, documents) + found(lab, samples) == [(7, "a.zip", 30), (7, "a.tar", 30)]


def test_images_beside_conversations_and_captions_beside_images(lab, data):
    write(
        data / "llava/train.jsonl",
        lines({"image": f"images/{at}.jpg", "messages": turns(OTHERS[at])} for at in range(9)),
    )
    for at in range(9):
        write(data / f"llava/images/{at}.jpg", saved(scene(at), "JPEG"))
    write(data / "held/a.png", saved(scene(4)))
    answer = lab.json("overlap", data / "held", data / "llava", code=1)
    assert ([each["file"] for each in answer["pairs"]], answer["findings"]) == (["images/4.jpg"], [])
    assert lab.json("overlap", data / "llava", data / "held", code=1)["pairs"][0]["holdout_file"] == "images/4.jpg"
    image_folders(data / "photos")
    write(data / "photos/train/cat/0.txt", QUESTIONS[2])
    assert found(lab, data / "photos") == [(2, "train/cat/0.txt", 0)]


def test_what_is_left_out_is_said(lab, data):
    write(mix(data) / "paper.pdf", b"%PDF-1.7\n" + NOISE.randbytes(500))
    write(data / "mix/more.zip", zipped([("a.jsonl", FORMS["a.jsonl"](OTHERS) + "{oops\n")]))
    write(data / "bench/prompts.txt", OTHERS[0])
    told = " ".join(each["message"] for each in lab.json("overlap", data / "bench", data / "mix")["findings"])
    assert "whose text is not looked for: prompts.txt." in told
    assert "more.zip/a.jsonl and 1 more file could not be read as text or images" in told


def test_a_vocabulary_does_not_make_tokens_searchable(lab, data):
    write(data / "mix/train.jsonl", lines({"input_ids": [1, 2, at]} for at in range(100)))
    write(data / "mix/tokenizer_config.json", json.dumps({"about": OTHERS[0]}))
    assert found(lab, data / "mix", code=3) == []


def test_old_versions_and_the_holdouts_own_sources_are_no_leak(lab, data):
    from deltalake import write_deltalake

    for texts in (LEAKY, OTHERS):
        write_deltalake(data / "delta", pa.table({"text": texts}), mode="overwrite")
    assert found(lab, data / "delta", code=0) == []
    write(data / "bench/test.json", json.dumps([{"question": each, "answer": "4"} for each in QUESTIONS]))
    write(data / "bench/train.jsonl", lines({"question": each, "answer": "4"} for each in OTHERS))
    write(data / "bench/download.zip", zipped([("all.csv", FORMS["a.csv"](QUESTIONS + OTHERS))]))
    own = ("overlap", data / "bench", data / "bench", "--split", "test")
    (warning,) = lab.json(*own)["findings"]
    assert "is also in download.zip, test.json, in no split" in warning["message"]
    write(data / "bench/notes.txt", QUESTIONS[3])
    assert [each["file"] for each in lab.json(*own, code=1)["pairs"]] == ["notes.txt"]


def test_each_table_of_a_split_is_decoded_as_it_would_be_alone(lab, data):
    chinese = (
        "".join(
            random.Random(seed).choices(
                "的一是在不了有和人这中大为上个国我以要他时来用们生到作地于出就分对成会可", k=30
            )
        )
        for seed in range(90)
    )
    held, *others = chinese
    write(data / "bench/test.jsonl", lines([{"question": held}]))
    write(data / "mix/a.csv", FORMS["a.csv"](others).encode("gbk"))
    write(data / "mix/b.csv", FORMS["a.csv"]([others[0], held]))
    assert found(lab, data / "mix") == [(0, "b.csv", 1)]
    russian = "Сколько яблок останется если Маша отдаст половину своему младшему брату"
    write(data / "bench/test.jsonl", lines([{"question": russian}]))
    write(data / "mix/b.csv", FORMS["a.csv"](["Сегодня хорошая погода", russian]).encode("cp1251"))
    assert found(lab, data / "mix") == [(0, "b.csv", 1)]


def test_questions_as_keys(lab, data):
    write(mix(data) / "cache.json", json.dumps({OTHERS[0]: 1, QUESTIONS[1]: 2, "more": [{QUESTIONS[2]: 3}]}))
    assert [each[:2] for each in found(lab, data / "mix")] == [(1, "cache.json"), (2, "cache.json")]
    for split, texts in (("test", QUESTIONS), ("train", OTHERS)):
        write(data / f"survey/{split}.csv", FORMS["a.csv"](texts).replace("body", sentences(9, 1)[0], 1))
    assert lab.json("overlap", data / "survey/test.csv", data / "survey/train.csv")["pairs"] == []


@pytest.mark.parametrize(("mask_name", "kind"), [("masks/{}.jpg", "JPEG"), ("images/{}_mask.png", "PNG")])
def test_masks_are_no_leak_but_photographs_of_masks_are(lab, data, mask_name, kind):
    mask = saved(scene(99).convert("L").point(lambda value: value // 128 * 255), kind)
    for folder, first in (("held", 0), ("mix", 10)):
        for at in range(6):
            write(data / folder / f"images/{at}.png", saved(scene(first + at)))
            write(data / folder / mask_name.format(at), mask)
    answer = lab.json("overlap", data / "held", data / "mix")
    assert (answer["holdout_records"], answer["pairs"]) == (6, [])
    write(data / "faces/with_mask/0.png", saved(scene(11)))
    assert lab.json("overlap", data / "faces", data / "mix", code=1)["found"] == 1


def test_a_split_is_held_out_in_each_config(lab, data):
    configs = [
        {
            "config_name": name,
            "data_files": [{"split": "test", "path": f"{name}/test.jsonl"}],
            "default": name == "main",
        }
        for name in ("main", "hard")
    ]
    write(data / "hub/README.md", f"---\nconfigs: {json.dumps(configs)}\n---\n")
    write(data / "hub/main/test.jsonl", FORMS["a.jsonl"](OTHERS))
    write(data / "hub/hard/test.jsonl", FORMS["a.jsonl"](QUESTIONS))
    answer = lab.json("overlap", data / "hub", data / "bench", "--split", "test", code=1)
    assert (answer["holdout_records"], answer["found"]) == (70, 40)


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
def test_a_leak_in_a_supporting_archive_fails_the_run_until_it_is_gone(lab, data, depth):
    path = write(mix(data) / "more.zip", zipped([("a.jsonl", FORMS["a.jsonl"](LEAKY))]))
    lab.register_all({"toy": {"path": "data/mix", "holdout": ["bench"]}, "bench": {"path": "data/bench"}})
    for _ in range(2):
        run = lab.audit(depth, changed=True)
        assert (codes(run), only(run, "holdout_overlap").file) == (["holdout_overlap"], "more.zip")
    row = json.loads(lab.run("show", "toy", "--records").stdout)
    assert (row["file"], row["record"]) == ("more.zip/a.jsonl", 3)
    path.unlink()
    assert lab.audit(depth, changed=True).status == "passed"
