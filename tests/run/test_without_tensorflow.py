import pytest

from tests.support.writers import shards, write


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("try:\n  import libcudart\nexcept ImportError:\n  raise ImportError('Traceback:\\n...')", "'libcudart'"),
        ("import os; os.kill(os.getpid(), 4)", "Illegal instruction"),
    ],
)
def test_it_is_said_once(lab, data, cold_start, monkeypatch, module, words):
    shards(data / "train")
    shards(data / "test")
    write(data / "tables/train.csv", "a,b\n1,2\n")
    lab.register_all(
        {"records": {"splits": {each: {"files": f"{each}/*"} for each in ("train", "test")}}, "table": "data/tables"}
    )
    monkeypatch.setenv("PYTHONPATH", str(write(lab.folder / "broken/tensorflow.py", module).parent))
    for run in lab.json("audit", "--all", code=3)["runs"]:
        (message,) = (each["message"] for each in run["findings"] if each["severity"] != "warning")
        assert message.startswith("TensorFlow cannot be imported: ")
        assert words in message
        assert "--depth scan" in message
        assert {each["status"] for each in run["splits"]} == {"inconclusive"}
