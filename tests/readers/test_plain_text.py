"""Records in plain text, and in objects of JSON."""

import gzip
import json

import pytest
import tensorflow as tf

import auditor
from auditor.readers.text import json_records, plain_text
from tests.readers.checked.files import flipped, holed
from tests.readers.reading import observe
from tests.support.lab import codes, files, found, only
from tests.support.labelled import put
from tests.support.writers import write

TEXT = "".join(f"Größe {at} of the café\n" for at in range(40))
CONLL = "-DOCSTART- -X- O\n\n" + "EU NNP B-ORG\nrejects VBZ O\n\n\n" * 40
CONLLU = "# text = Hi\n1\tHi\thi\tINTJ\t_\t_\t0\troot\t_\t_\n\n" * 40
ARFF = "% about\n@RELATION r\n@ATTRIBUTE a REAL\n@ATTRIBUTE b REAL\n\n@DATA\n% rows\n" + "1,2\n" * 40
SOUND = {
    "plain": ("a.txt", TEXT),
    "no last line end": ("a.txt", TEXT.rstrip()),
    "blank lines": ("a.txt", TEXT.replace("\n", "\n \t\n\n")),
    "Windows": ("a.txt", TEXT.replace("\n", "\r\n").encode("utf-8-sig")),
    "old Mac": ("a.txt", TEXT.replace("\n", "\r")),
    "Latin-1": ("a.txt", TEXT.encode("latin-1")),
    "UTF-16": ("a.txt", TEXT.encode("utf-16")),
    "other separators inside lines": ("a.txt", TEXT.replace(" of ", "\u2028\x85\f")),
    "a stray NUL": ("a.txt", "a\0\n" + "b\n" * 39),
    "gzip": ("a.txt.gz", gzip.compress(TEXT.encode())),
    "CoNLL": ("a.txt", CONLL),
    "CoNLL from Windows": ("a.conll", CONLL.replace("\n", "\r\n")),
    "CoNLL-U": ("a.conllu", CONLLU.rstrip()),
    "ARFF": ("a.arff", ARFF),
    "time series": ("a.ts", "#about\n@problemName p\n@data\n" + "1,2:3,4:yes\n" * 40),
}
DAMAGED = {
    "a hole": ("a.txt", holed(TEXT.encode(), 600), "file_corrupt"),
    "a broken character": ("a.txt", TEXT.encode().replace(b"\xa9\nGr\xc3\xb6\xc3\x9fe 9", b"x"), "file_corrupt"),
    "a flipped bit that leaves a pair of GBK": ("a.txt", "über\n".encode() * 40 + b"\xe3\xbcber\n", "file_corrupt"),
    "a cut in a character": ("a.txt", TEXT.encode()[:-2], "file_truncated"),
    "a cut in UTF-16": ("a.txt", TEXT.encode("utf-16")[:-1], "file_truncated"),
    "noise": ("a.txt", b"word\n" * 999 + bytes(range(1, 256)) * 2, "file_corrupt"),
    "a cut in gzip": ("a.txt.gz", gzip.compress(TEXT.encode())[:-4], "file_truncated"),
    "a cut in a token": ("a.conll", CONLL[:-8], "file_truncated"),
    "a cut in the header": ("a.arff", ARFF[:40], "file_truncated"),
    "a cut in a row": ("a.arff", ARFF[:-3], "file_truncated"),
}


@pytest.fixture(params=[64, 1 << 20], ids=["in pieces", "at once"])
def _piece_sizes(request, monkeypatch):
    monkeypatch.setattr(plain_text, "_PIECE_BYTES", request.param)


@pytest.mark.usefixtures("_piece_sizes")
@pytest.mark.parametrize("records", [False, True])
@pytest.mark.parametrize("case", SOUND)
def test_text_as_people_save_it_has_one_count(tmp_path, case, records):
    name, content = SOUND[case]
    write(tmp_path / name, content)
    seen = observe(tmp_path, name, "text", records=records)
    assert (seen.findings, seen.records) == ((), 40)


@pytest.mark.parametrize("case", DAMAGED)
def test_damage_to_text(tmp_path, case):
    name, content, code = DAMAGED[case]
    write(tmp_path / name, content)
    assert [each.code for each in observe(tmp_path, name, "text").findings] == [code]


def test_one_flipped_bit_in_ascii_may_be_another_encoding(tmp_path):
    write(tmp_path / "a.txt", b"word\n" * 50 + b"w\xefrd\n")
    assert [each.code for each in observe(tmp_path, "a.txt", "text").findings] == ["oddity"]


def test_a_large_piece_is_judged_as_a_small_one(tmp_path):
    content = TEXT.encode() * 3000
    write(tmp_path / "a.txt", content)
    assert observe(tmp_path, "a.txt", "text").records == 120_000
    write(tmp_path / "a.txt", flipped(content, at := content.index("ö".encode(), 2_000_000)).replace(b"\xd3", b"C"))
    assert [each.offset for each in observe(tmp_path, "a.txt", "text").findings] == [at + 1]


@pytest.mark.parametrize(
    "pair",
    [
        ("train.de", "train.en"),
        ("corpus.de-en.de", "corpus.de-en.en"),
        ("train_text.txt", "train_labels.txt"),
        ("train.txt", "train.labels"),
        ("train/seq.in", "train/label"),
        ("x_train.txt", "y_train.txt"),
    ],
)
def test_parallel_files_count_once_and_must_be_equally_long(lab, data, pair):
    put(data, {pair[0]: TEXT + "\n", pair[1]: TEXT.replace("Größe 7 of the café", "")})
    run = lab.check()
    assert ([(each.code, each.file) for each in run.findings], found(run)) == (
        [("value_unusual", pair[1])],
        {"train": 40},
    )
    write(data / pair[1], TEXT.partition("\n")[2])
    assert f"{pair[1]} has 39 lines, but {pair[0]} has 40" in only(lab.check("scan"), "shard_size_mismatch").message


@pytest.mark.parametrize("content", [b"", bytes(900), b"<html>Not found</html>"])
@pytest.mark.parametrize("pair", [("corpus.de", "corpus.en"), ("eng.train", "eng.testa")])
def test_a_file_that_has_lost_all_its_text_goes_with_the_others(lab, data, pair, content):
    put(data, {pair[0]: content, pair[1]: TEXT})
    assert files(lab.check("scan"), "not_data" if content else "file_empty") == [pair[0]]


def test_monolingual_files_add_up(lab, data):
    put(data, {f"mono/news.{language}": TEXT * times for times, language in enumerate(("de", "en", "fr"), 1)})
    run = lab.check("scan")
    assert (run.findings, found(run)) == ((), {"train": 240})


def test_one_of_three_sides_that_training_lacks_is_missing(lab, data):
    put(data, dict.fromkeys(("train.de", "train.en", "valid.de", "valid.en", "valid.fr"), TEXT))
    assert "train.de has no side `fr`" in only(lab.check("stat"), "file_missing").message


def test_a_shard_needs_the_sides_that_the_others_have(lab, data):
    put(data, {name: name + TEXT for name in ("train-0.de", "train-0.en", "train-1.en")})
    assert files(lab.check("stat"), "file_missing") == ["train-1.en"]


def texts(lab):
    batches = auditor.open_split("toy", "train", registry=lab.registry).pipeline.as_numpy_iterator()
    return [each.decode() for batch in batches for each in batch["text"]]


def test_short_chinese_in_gbk_is_not_broken_utf8(lab, data):
    reviews = ["性价比高", "没什么特色", "一般", "位置不错", "太差了", "一直没去", "为什么"]
    put(data, {f"{at}.txt": each.encode("gbk") for at, each in enumerate(reviews)})
    assert lab.check("scan").findings == ()
    lab.register(encoding="gbk")
    assert texts(lab) == reviews


@pytest.mark.parametrize("encoding", ["koi8-r", "gbk", "utf-16-le"])
def test_a_stated_encoding_is_used_and_held(lab, data, encoding):
    words = ["\u0434\u0430", "\u043d\u0435\u0442"]
    write(data / "train.txt", content := "\n".join(words).encode(encoding))
    lab.register(format="text", encoding=encoding)
    assert texts(lab) == words
    write(data / "train.txt", content[:-1])
    assert codes(lab.audit()) == ([] if encoding == "koi8-r" else ["file_truncated"])


def test_training_code_is_told_of_the_damage_that_left_no_records(lab, data):
    write(data / "train.json", '{"data": [{"a": 1}')
    lab.register()
    with pytest.raises(tf.errors.DataLossError, match=r"train\.json ends at"):
        texts(lab)


def test_a_few_texts_may_grow_into_a_folder_of_documents(lab, data):
    put(data, {f"{title}.txt": title + TEXT for title in "abcde"})
    lab.register(changes="append")
    assert found(lab.audit()) == {"train": 200}
    empty = write(lab.folder / "empty.yaml", "")
    assert "record: row" in lab.run("discover", "data", REGISTRY=empty).stdout
    write(data / "f.txt", TEXT)
    run = lab.audit()
    assert (run.findings, found(run)) == ((), {"train": 6})
    assert "record: file" in lab.run("discover", "data", REGISTRY=empty).stdout


def test_a_side_that_training_lacks_is_missing(lab, data):
    put(data, dict.fromkeys(("train.de", "valid.de", "valid.en", "test.de"), TEXT))
    assert files(lab.check("stat"), "file_missing") == ["train.de"]


def test_training_code_gets_the_sides_as_features(lab, data):
    put(data, {"train.de": "eins\r\nzwei\r\n", "train.en": "one\ntwo"})
    lab.register()
    (batch,) = auditor.open_split("toy", "train", registry=lab.registry).pipeline.as_numpy_iterator()
    assert {name: each.tolist() for name, each in batch.items()} == {"de": [b"eins", b"zwei"], "en": [b"one", b"two"]}


def test_in_a_folder_of_documents_each_file_is_a_record_unless_the_entry_says_otherwise(lab, data):
    put(data, {f"train/{label}/{at}.txt": f"{label} {at}\n{TEXT}" for label in ("pos", "neg") for at in range(4)})
    run = lab.check()
    assert (run.format, run.findings, found(run)) == ("text", (), {"train": 8})
    assert found(lab.check("scan", record="row")) == {"train": 8 * 41}
    write(data / "train/pos/2.txt", holed(TEXT.encode(), 600))
    assert files(lab.check("scan"), "file_corrupt") == ["train/pos/2.txt"]


ROWS = [{"input": f"question {at}", "target": at} for at in range(40)]
OBJECTS = {
    "SQuAD": ({"version": "v2.0", "data": ROWS}, 40),
    "BIG-Bench": ({"name": "t", "keywords": ["a", "b"], "examples": ROWS, "metrics": ["exact"]}, 40),
    "a short list beside it": ({"authors": [{"name": "A"}], "examples": ROWS}, 40),
    "ARC": ({"train": ROWS, "test": ROWS[:1]}, 1),
    "a conversation": ({"messages": [{"role": "user", "content": "hi"}] * 40}, 1),
    "by ids": ({f"id{at}": row for at, row in enumerate(ROWS)}, 1),
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("case", OBJECTS)
def test_an_object_is_its_one_list_of_records_or_else_one_record(tmp_path, case, indent):
    value, count = OBJECTS[case]
    text = json.dumps(value, indent=indent)
    write(tmp_path / "a.json", text)
    for records in (False, True):
        seen = observe(tmp_path, "a.json", "json", records=records)
        assert (seen.findings, seen.records) == ((), count)
    for keep in (1, len(text) // 2, len(text) - 1):
        write(tmp_path / "a.json", text[:keep])
        assert [each.code for each in observe(tmp_path, "a.json", "json").findings] == ["file_truncated"]


@pytest.mark.parametrize("records", [False, True])
def test_a_large_object_is_streamed_to_its_end(tmp_path, monkeypatch, records):
    monkeypatch.setattr(json_records, "_MOST_HELD", 1 << 12)
    text = json.dumps({"version": 1, "data": ROWS * 2000, "source": {"url": "here"}})
    write(tmp_path / "a.json", text)
    seen = observe(tmp_path, "a.json", "json", records=records)
    assert (seen.findings, seen.records) == ((), 80_000)
    write(tmp_path / "a.json", text[:-2])
    assert [each.code for each in observe(tmp_path, "a.json", "json").findings] == ["file_truncated"]


def test_each_task_is_a_file(lab, data):
    put(data, {f"training/{at:08x}.json": json.dumps({"train": ROWS[at:], "test": ROWS[:1]}) for at in range(12)})
    run = lab.check()
    assert (run.format, run.findings, found(run)) == ("json", (), {"training": 12})
    write(data / "training/00000003.json", '{"train": [')
    run = lab.check()
    assert (codes(run), files(run, "file_truncated")) == (["file_truncated"], ["training/00000003.json"])
