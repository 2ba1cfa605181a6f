"""Which files hold the records, and the splits that they fall into."""

import gzip
import json

import numpy as np
import pytest

from auditor.core import names
from tests.layouts.stores.specimens import STORES
from tests.readers.specimens import LABELLED, SPECIMENS, written
from tests.support import stores
from tests.support.media import wav
from tests.support.plans import outline, planned, uncounted
from tests.support.writers import framed, picture, tar

PARQUET = stores.parquet(range(3))
NPY = written(lambda out: np.save(out, np.zeros((3, 2))))
TFRECORD = framed([b"record" * 500])
PNG = picture()


def csv(*columns, rows=3):
    return ",".join(columns) + "\n" + "".join(",".join([str(100 + at)] * len(columns)) + "\n" for at in range(rows))


def lines(*keys):
    return "".join(json.dumps(dict.fromkeys(keys, at)) + "\n" for at in range(3))


def many(pattern, count, content):
    return {pattern.format(at): content for at in range(count)}


AB, XYZ = csv("a", "b"), csv("x", "y", "z")
TOPICS = {f"questions_{topic}.jsonl": lines("q") for topic in "abcdefghij"}
TEXT, OBJECT = "Some words in a line.\n" * 20, json.dumps({"question": "why", "answer": 1})
PROSE = " ".join(f"word{letter}," for letter in "abcdefghijklmnopqrstuvwxyz")
FOLDERS = {
    "lines of text": (
        dict.fromkeys(("wiki.train.tokens", "wiki.test.tokens", "vocab.txt"), TEXT),
        {"train": ("text", 1), "test": ("text", 1)},
    ),
    "parallel text": (dict.fromkeys(("train.de", "train.en", "dict.de.txt"), TEXT), {"train": ("text", 2)}),
    "test sets of corpora": (
        dict.fromkeys(("eng.train", "eng.testa", "newstest2014.de", "tst2013.vi", "devtest/a.txt", "vali.txt"), TEXT),
        dict.fromkeys(("train", "testa", "newstest2014", "tst2013", "devtest", "vali"), ("text", 1)),
    ),
    "one text in several forms": (dict.fromkeys(("a_TRAIN.arff", "a_TRAIN.txt"), TEXT), {"train": ("text", 1)}),
    "CoNLL named as a table": ({"train.tsv": "The\tO\nflu\tB\n\n" * 9}, {"train": ("text", 1)}),
    "a table of sizes with blank lines": ({"train.tsv": "shirt\tM\r\r\n" * 20}, {"train": ("csv", 1)}),
    "text beside its metadata": (
        {"dev/eng_Latn.dev": TEXT, "metadata_dev.tsv": AB.replace(",", "\t")},
        {"dev": ("text", 1)},
    ),
    "prose of any ending": (many("{}.story", 6, PROSE), {"train": ("text", 6)}),
    "numbers of any ending": (many("{}.obj", 6, "v 0.1 0.2 0.3\n" * 99), {"train": ("files", 6)}),
    "objects named as text": (many("test/{}.txt", 6, OBJECT), {"test": ("json", 6)}),
    "text with commas": ({"train.txt": "Well, yes.\n" * 20}, {"train": ("text", 1)}),
    "a list of ids beside its table": ({"train.csv": AB, "train.txt": "1\n2\n"}, {"train": ("csv", 1)}),
    "text for another split": ({"train.csv": AB, "test.txt": TEXT}, {"train": ("csv", 1), "test": ("text", 1)}),
    "captions": (many("{}.png", 6, PNG) | many("{}.txt", 6, TEXT), {"train": ("imagefolder", 6)}),
    "notes beside other files": (many("{}.dat", 6, b"\xfe\1" * 999) | {"notes.txt": TEXT}, {"train": ("files", 7)}),
    "an object in each file": (many("test/{}.json", 9, OBJECT) | {"config.json": "{}"}, {"test": ("json", 9)}),
    "a type for each split": (
        {"train.parquet": PARQUET, "test.jsonl": lines("id")},
        {"train": ("parquet", 1), "test": ("jsonl", 1)},
    ),
    "shards and their mean": (many("part-{}.parquet", 9, PARQUET) | {"mean.npy": NPY}, {"train": ("parquet", 9)}),
    "a table and its vectors": (
        {"documents.parquet": PARQUET, "vectors.npy": NPY},
        {"documents": ("parquet", 1), "vectors": ("numpy", 1)},
    ),
    "a table beside samples": (many("{}.tfrecord", 2, TFRECORD) | {"users.csv": AB}, {"train": ("tfrecord", 2)}),
    "unrelated tables": ({"movies.csv": AB, "ratings.csv": XYZ}, {"movies": ("csv", 1), "ratings": ("csv", 1)}),
    "equal columns": ({"north.csv": AB, "south.csv": AB}, {"train": ("csv", 2)}),
    "half of the columns": ({"north.csv": csv("a", "b", "c"), "south.csv": AB}, {"train": ("csv", 2)}),
    "numbers alone differ": ({"part-1.csv": AB, "part-2.csv": XYZ}, {"train": ("csv", 2)}),
    "labels that repeat most columns": (
        {"train.csv": XYZ, "train_labels.csv": csv("x", "y")},
        {"train": ("csv", 1), "train_labels": ("csv", 1)},
    ),
    "more of a split": (
        {"train.csv": XYZ, "train_extra.csv": csv("x", "y"), "train_b.csv": XYZ},
        {"train": ("csv", 3)},
    ),
    "two splits together": (
        dict.fromkeys(("train.csv", "val.csv", "train_val.csv"), AB),
        {"train": ("csv", 1), "val": ("csv", 1)},
    ),
    "numbered by hand": ({"table1.csv": AB, "table2.csv": XYZ}, {"table1": ("csv", 1), "table2": ("csv", 1)}),
    "numbered by hand, and one is odd": (many("site1{}.csv", 2, AB) | {"site12.csv": XYZ}, {"train": ("csv", 3)}),
    "numbered by hand, without a header": ({"site1.csv": AB, "site2.csv": "1,2\n3,4\n"}, {"train": ("csv", 2)}),
    "partitions": ({"lang=de/0.csv": AB, "lang=fr/0.csv": XYZ}, {"train": ("csv", 2)}),
    "shared keys among unrelated tables": (
        {"books.csv": XYZ, "ratings.csv": csv("user", "book", "stars"), "wanted.csv": csv("user", "book")},
        {"books": ("csv", 1), "ratings": ("csv", 1), "wanted": ("csv", 1)},
    ),
    "an emptied shard stays with the others": (
        {"north.csv": AB, "south.csv": AB, "west.csv": ""},
        {"train": ("csv", 3)},
    ),
    "a folder for each table": (
        many("users/part-{}.csv", 2, AB) | many("items/part-{}.csv", 3, XYZ),
        {"users": ("csv", 2), "items": ("csv", 3)},
    ),
    "a series beside a table": (
        many("events-0{}.csv", 3, AB) | {"users.csv": XYZ},
        {"events": ("csv", 3), "users": ("csv", 1)},
    ),
    "tasks": (
        {"cola/train.csv": AB, "rte/train.csv": XYZ},
        {"cola/train": ("csv", 1), "rte/train": ("csv", 1)},
    ),
    "two tables of one split": (
        {"train.csv": AB, "train_answers.csv": XYZ},
        {"train": ("csv", 1), "train_answers": ("csv", 1)},
    ),
    "an earlier version": ({"a.csv": AB, "b.csv": AB, "old/a.csv": AB}, {"train": ("csv", 2), "old": ("csv", 1)}),
    "splits outrank their source": (
        {"source/all.parquet": PARQUET, "train.jsonl": lines("id"), "val.jsonl": lines("id")},
        {"train": ("jsonl", 1), "val": ("jsonl", 1)},
    ),
    "two encodings": ({"test.json": '[{"a": 1}]', "test.jsonl": lines("a")}, {"test": ("jsonl", 1)}),
    "a compressed twin": ({"test.csv": AB, "test.csv.gz": gzip.compress(AB.encode())}, {"test": ("csv", 1)}),
    "the encoding that every split has": (
        {"train.parquet": PARQUET, "train.csv": AB, "test.csv": AB},
        {"train": ("csv", 1), "test": ("csv", 1)},
    ),
    "a split word by chance": (TOPICS | {"questions_format_eval.jsonl": lines("q")}, {"train": ("jsonl", 11)}),
    "a split word by itself": (TOPICS | {"test.jsonl": lines("q")}, {"test": ("jsonl", 1)}),
    "a pair of split words": (
        TOPICS | {"my_own_train.jsonl": lines("q"), "my_own_test.jsonl": lines("q")},
        {"train": ("jsonl", 1), "test": ("jsonl", 1)},
    ),
    "any name after split=": (
        {"split=train/0.parquet": PARQUET, "split=holdout/0.parquet": PARQUET},
        {"train": ("parquet", 1), "holdout": ("parquet", 1)},
    ),
    "two domains": (
        {"trainA/0.png": PNG, "trainB/0.png": PNG},
        {"trainA": ("imagefolder", 1), "trainB": ("imagefolder", 1)},
    ),
    "companions of clips": (
        many("wavs/{}.wav", 3, wav()) | many("mels/{}.npy", 3, NPY) | many("pitch/{}.npy", 3, NPY),
        {"train": ("audiofolder", 3)},
    ),
    "a table and its chart": ({"sales.csv": AB, "sales.png": PNG}, {"train": ("csv", 1)}),
    "a table and many figures": ({"sales.csv": AB} | many("figures/plot{}.png", 60, PNG), {"train": ("csv", 1)}),
    "a table of few images": (
        {"all.csv": "file,n\nx0.png,1\n"} | many("x{}.png", 2, PNG),
        {"train": ("imagefolder", 2)},
    ),
    "previews of shards": (many("{}.tfrecord", 2, TFRECORD) | many("look{}.png", 8, PNG), {"train": ("tfrecord", 2)}),
    "pictures for the README": (
        many("all/cat/{}.png", 12, PNG) | {"examples/cat.png": PNG},
        {"train": ("imagefolder", 12)},
    ),
    "a download beside its content": (
        {"all.tar.gz": gzip.compress(tar([("all.csv", AB.encode())])), "all.csv": csv("a", "b", rows=99)},
        {"train": ("csv", 1)},
    ),
    "no known type": (many("run-{}.trace", 6, b"\xfe" * 99) | {"runs.csv": AB}, {"train": ("files", 7)}),
    "predictions with the split's columns": (
        {"test.csv": AB, "test_predictions.csv": csv("a", "b", "guess")},
        {"test": ("csv", 1), "test_predictions": ("csv", 1)},
    ),
    "a shard without its header": ({"north.csv": AB, "south.csv": AB, "west.csv": AB[4:]}, {"train": ("csv", 3)}),
    "capitals": ({"fraudTrain.csv": AB, "fraudTest.csv": AB}, {"train": ("csv", 1), "test": ("csv", 1)}),
    "one capital": ({"ABTest.csv": AB, "more.csv": AB}, {"train": ("csv", 2)}),
    "heavy plots": ({"train.csv": AB} | many("eda/hist_{}.png", 12, PNG), {"train": ("csv", 1)}),
    "a large table of results": (
        {"results.csv": csv("a", "b", rows=999), "teams.parquet": PARQUET},
        {"results": ("csv", 1), "teams": ("parquet", 1)},
    ),
    "metadata and weights": ({"metadata.csv": AB, "class_weights.npy": NPY}, {"train": ("csv", 1)}),
    "an emptied split": ({"train.parquet": PARQUET, "val.json": ""}, {"train": ("parquet", 1), "val": ("json", 1)}),
    "only scripts": ({"a.py": "1\n", "b.py": "2\n"}, {"train": ("files", 2)}),
}


@pytest.mark.parametrize("case", FOLDERS)
def test_a_folder_falls_into_splits_and_every_file_has_a_place(tmp_path, case):
    files, splits = FOLDERS[case]
    made = planned(tmp_path, files)
    assert outline(made) == splits
    assert made.names() == set(files)


@pytest.mark.parametrize("case", FOLDERS)
def test_declaring_the_splits_that_were_found_changes_nothing(tmp_path, case):
    files, splits = FOLDERS[case]
    assert outline(planned(tmp_path, files, splits)) == splits


@pytest.mark.parametrize("specimen", [*SPECIMENS.values(), *LABELLED, *STORES], ids=lambda each: each.format)
def test_each_specimen_is_planned_as_its_format(tmp_path, specimen):
    files = {**specimen.beside, specimen.name: specimen.content}
    made = planned(tmp_path, files, options=tuple(specimen.options.items()))
    assert (made.format, list(outline(made))) == (specimen.format, ["train"])
    assert [each.message for each in made.findings if each.severity != "warning"] == []


def test_a_declared_split_takes_tables_whatever_their_columns(tmp_path):
    assert outline(planned(tmp_path, {"movies.csv": AB, "ratings.csv": XYZ}, ["train"])) == {"train": ("csv", 2)}


def test_a_stated_format_counts_only_its_own_files(tmp_path):
    made = planned(tmp_path, {"train.parquet": PARQUET, "test.csv": AB}, format="csv")
    assert (outline(made), uncounted(made)) == ({"test": ("csv", 1)}, ["train.parquet"])


def test_an_opaque_file_is_in_no_split(tmp_path):
    made = planned(tmp_path, {"a.csv": AB, "b.csv": AB}, opaque=("b.csv",))
    assert (outline(made), uncounted(made), made.findings) == ({"train": ("csv", 1)}, ["b.csv"], ())


def test_one_cause_gives_one_warning_for_each_folder(tmp_path):
    made = planned(tmp_path, {"train.csv": AB} | many("a/{}.csv", 30, AB) | many("b/{}.csv", 2, AB))
    assert [(each.code, each.file, each.count) for each in made.findings] == [
        ("file_unexpected", "a/0.csv", 30),
        ("file_unexpected", "b/0.csv", 2),
    ]


def test_numbers_promise_siblings_of_an_unknown_type(tmp_path):
    made = planned(tmp_path, {f"part-0000{at}-of-00003.trace": b"\xfe" for at in (0, 2)})
    assert [(each.code, each.file) for each in made.findings] == [("file_missing", "part-00001-of-00003.trace")]


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("evaluation/a.csv", "evaluation"),
        ("test/train_station.csv", "test"),
        ("Dialog-TrainingSet-1.csv", "training"),
        ("testset.csv", "test"),
        ("trainX.npy", "train"),
        ("split=Holdout/0.csv", "Holdout"),
        ("env=dev/0.csv", None),
        ("contest.csv", None),
        ("settings.csv", None),
    ],
)
def test_the_split_that_a_name_gives(name, split):
    assert names.split_of(name, ()) == split
