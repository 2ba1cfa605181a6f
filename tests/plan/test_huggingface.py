import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.readers.specimens import TABLE, arrow
from tests.support.lab import codes, files, found, only, warnings
from tests.support.writers import write

CARD = """---
configs:
- config_name: default
  data_files:
  - {split: train, path: data/train-*}
  - {split: holdout, path: data/holdout-*}
dataset_info:
  splits:
  - {name: train, num_examples: 12}
  - {name: holdout, num_examples: 5}
---
# A dataset
"""


@pytest.fixture
def saved(data):
    write(data / "dataset_dict.json", json.dumps({"splits": ["train", "extra"]}))
    for split, rows in (("train", 12), ("extra", 4)):
        write(data / split / "data-00000-of-00001.arrow", arrow(pa.ipc.new_stream, TABLE[:rows]))
        write(data / split / "cache-12ab.arrow", arrow(pa.ipc.new_stream))
        write(data / split / "state.json", json.dumps({"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}))
        write(data / split / "dataset_info.json", json.dumps({"splits": {"train": {"num_examples": 300}}}))
    return data


@pytest.fixture
def cloned(data):
    write(data / "README.md", CARD)
    (data / "data").mkdir()
    for split, rows in (("train", 12), ("holdout", 5)):
        pq.write_table(TABLE[:rows], data / f"data/{split}-00000-of-00001.parquet")
    return data


def test_a_saved_dataset_whose_counts_went_stale_is_only_odd(lab, saved):
    run = lab.check()
    assert run.status == "passed"
    assert warnings(run) == ["oddity"]
    assert found(run) == {"train": 12, "extra": 4}


def test_what_a_saved_datasets_metadata_lists_must_be_there(lab, saved):
    (saved / "train/data-00000-of-00001.arrow").unlink()
    shutil.rmtree(saved / "extra")
    assert codes(lab.check("stat")) == ["file_missing", "split_missing"]


def test_a_damaged_state_file(lab, saved):
    write(saved / "train/state.json", "{")
    run = lab.check("scan")
    assert files(run, "metadata_invalid") == ["train/state.json"]
    assert found(run)["train"] == 12


def test_a_cloned_repository_is_held_to_its_card(lab, cloned):
    run = lab.check()
    assert run.findings == ()
    assert [(each.name, each.expected, each.expected_from) for each in run.splits] == [
        ("train", 12, "metadata"),
        ("holdout", 5, "metadata"),
    ]
    pq.write_table(TABLE[:11], cloned / "data/train-00000-of-00001.parquet")
    assert "Expected 12, found 11" in only(lab.check("scan"), "size_mismatch").message


def test_a_split_of_the_card_without_files(lab, cloned):
    (cloned / "data/holdout-00000-of-00001.parquet").unlink()
    assert only(lab.check("stat"), "split_missing").split == "holdout"


@pytest.mark.parametrize(("key", "value"), [("data_files", "%s/*.csv"), ("data_dir", "%s")])
def test_every_config_is_audited(lab, data, key, value):
    configs = [{"config_name": name, key: value % name} for name in ("de", "fr")]
    write(data / "README.md", f"---\nconfigs: {json.dumps(configs)}\n---\n")
    write(data / "de/a.csv", "wort,n\na,1\n")
    write(data / "fr/a.csv", "mot,n\na,1\nb,2\n")
    run = lab.check("scan")
    assert run.findings == ()
    assert found(run) == {"de/train": 1, "fr/train": 2}


def test_a_saved_dataset_needs_its_info(lab, saved):
    (saved / "train/dataset_info.json").unlink()
    assert files(lab.check("stat"), "metadata_invalid") == ["train/dataset_info.json"]


def test_a_config_whose_folder_is_gone(lab, data):
    configs = [{"config_name": "en", "data_dir": "en", "default": True}, {"config_name": "fr", "data_dir": "./fr"}]
    write(data / "README.md", f"---\nconfigs: {json.dumps(configs)}\n---\n")
    for language in ("en", "fr"):
        write(data / language / "train.jsonl", json.dumps({"language": language}))
    run = lab.check("scan")
    assert run.findings == ()
    assert found(run) == {"train": 1, "fr/train": 1}
    shutil.rmtree(data / "fr")
    assert only(lab.check("scan"), "split_missing").split == "fr/train"


def test_of_a_repeated_key_in_a_card_the_last_counts(lab, cloned):
    stale = "---\nlicense: mit\nlicense: mit\ndataset_info: {splits: [{name: train, num_examples: 99}]}\n"
    write(cloned / "README.md", CARD.replace("---\n", stale, 1))
    run = lab.check("scan")
    assert (run.findings, [split.expected for split in run.splits]) == ((), [12, 5])
