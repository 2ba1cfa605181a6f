"""Token files, and Megatron's pairs."""

import json
import pickle

import numpy as np
import pytest

import auditor
from tests.support.damage import cut, overwrite
from tests.support.lab import codes, files, found, only
from tests.support.stores import counted_tokens, megatron, tar_of_files, token_ids
from tests.support.writers import write

TOKENIZER = json.dumps({"model": {"vocab": {"a": 0, "z": 50255}}, "added_tokens": [{"id": 50256}]})


def test_raw_ids_need_their_type(lab, data):
    write(data / "train.bin", token_ids(600))
    write(data / "val.npy", token_ids(100, 1))
    assert "`dtype`" in only(lab.check("scan", format="tokens", ignore="val.npy"), "ambiguous").message
    assert found(lab.check(dtype="uint16")) == {"train": 600, "val": 100}
    cut(data / "train.bin", -2)
    assert files(lab.check("scan", dtype="uint32"), "file_truncated") == ["train.bin"]


def test_a_header_outranks_the_stated_type(lab, data):
    counted_tokens(data / "train.bin", 30)
    np.save(data / "val.npy", np.arange(7, dtype=">i4"))
    assert found(lab.check(dtype="uint8")) == {"train": 30, "val": 7}


def test_a_shard_that_lost_its_header_does_not_pass(lab, data):
    for at in range(3):
        path = counted_tokens(data / f"web_train_{at}.bin", 3000, at)
    overwrite(path, 0, bytes(4096))
    assert files(lab.check("scan"), "not_data") == [path.name]


@pytest.mark.parametrize(
    ("name", "content"), [("tokenizer.json", TOKENIZER), ("meta.pkl", pickle.dumps({"vocab_size": 50257}))]
)
def test_ids_are_held_against_the_vocabulary_beside_them(lab, data, name, content):
    write(data / name, content)
    write(data / "train.bin", token_ids(600_000) + (50256).to_bytes(2, "little"))
    assert lab.check("scan", dtype="uint16").findings == ()
    overwrite(data / "train.bin", 2 * 590_000, (50257).to_bytes(2, "little"))
    assert only(lab.check("scan", dtype="uint16"), "value_out_of_range").record == 590_000
    assert lab.check(dtype="uint16", features={"token": {"type": "int", "max": 50303}}).findings == ()


def test_megatrons_sequences_reach_training_code(data):
    _, path = megatron(data, lengths=[3, 0, 600_000, 2])
    (batch,) = auditor.open_split(data, "train").pipeline
    assert batch["tokens"].row_lengths().numpy().tolist() == [3, 0, 600_000, 2]
    assert batch["tokens"].flat_values.numpy().astype("<u2").tobytes() == path.read_bytes()


def test_megatrons_ids_are_held_against_the_vocabulary(lab, data):
    write(data / "tokenizer.json", TOKENIZER)
    overwrite(megatron(data, lengths=[3, 4, 5])[1], 2 * 7, b"\xff\xff")
    assert only(lab.check("scan"), "value_out_of_range").record == 2


@pytest.mark.parametrize(
    "replaced", [{"pointers": [0, 6, 14 - 2**32]}, {"documents": [0, 2, 1]}, {"documents": [0, 9]}]
)
def test_an_index_must_fit_itself(lab, data, replaced):
    index, _ = megatron(data, lengths=[3, 4, 5], **replaced)
    assert files(lab.check("scan"), "file_corrupt") == [index.name]


@pytest.mark.parametrize("stem", ["corpus_text_document", "wiki"])
@pytest.mark.parametrize("half", [0, 1])
def test_half_a_pair_fails(lab, data, stem, half):
    megatron(data, f"train_{stem}")
    lost = megatron(data, f"val_{stem}", seed=1)[half]
    assert found(lab.check("scan")) == {"train": 12, "val": 12}
    lost.unlink()
    assert files(lab.check("stat"), "file_missing") == [lost.name]


def test_fairseqs_index_and_one_with_modes_are_sound(lab, data):
    index, _ = megatron(data, documents=[])
    content = index.read_bytes()
    for form in (content[:26] + content[34:], content + bytes(12)):
        write(index, form)
        run = lab.check("scan")
        assert (codes(run), found(run)) == ([], {"train": 12})


def test_a_long_run_of_zeros_is_damage(lab, data):
    overwrite(counted_tokens(data / "counted/a.bin", 1_200_000), 4096, bytes(2_300_000))
    overwrite(megatron(data / "pair", lengths=[3000])[1], 0, bytes(6000))
    assert [codes(lab.check("scan", path=f"data/{each}")) for each in ("counted", "pair")] == [
        ["file_corrupt"],
        ["not_data"],
    ]


def test_the_path_may_be_one_file(lab, data):
    for path in megatron(data):
        assert found(lab.check("scan", path=str(path))) == {"train": 12}
    assert found(lab.check("scan", path=str(write(data / "raw.bin", token_ids(9))), dtype="uint16")) == {"train": 9}


def test_what_the_tools_leave_beside_tokens_is_no_data(lab, data):
    counted_tokens(data / "counted/stories_train.bin")
    write(data / "counted/hellaswag_val.bin", token_ids(9))
    tar_of_files(data / "counted/stories.tar.gz")
    megatron(data / "pair")
    write(data / "pair/corpus/cache/GPTDataset_indices/a-GPTDataset-document_index.npy", b"half")
    for path in ("data/counted", "data/pair"):
        run = lab.check("scan", path=path)
        assert (run.findings, found(run)) == ((), {"train": 12})
