"""Whatever is typed into a label file, the audit ends in a verdict."""

import json
import random
import re

import pytest

from tests.support.lab import codes
from tests.support.labelled import coco, lerobot, put, voc, yolo
from tests.support.media import wav
from tests.support.writers import write

pytestmark = pytest.mark.slow

WORD = re.compile(rb'"[^"\n]*"|\[[^\[\]\n]*\]|\{[^{}]*\}|[\w./-]+')
VALUES = [
    "null",
    "true",
    "-1",
    "0",
    "1e999",
    "NaN",
    "1.5",
    "9" * 400,
    '""',
    '"a"',
    '"/"',
    '"../.."',
    "[]",
    "[[]]",
    "{}",
]
VALUES += ['[1, "a"]', '{"a": []}', '"\\ud800"', "é", "", "/", ".", "inf", "[null, null, null, null]"]
ROWS = [{"audio_filepath": f"wavs/{at}.wav", "offset": 0.1, "duration": 0.2} for at in range(3)]
DATASETS = {
    "coco": coco,
    "yolo": yolo,
    "voc": voc,
    "lerobot": lambda: lerobot(2) | {"meta/stats.json": b'{"action": {"mean": [0, 1], "std": [1, 1]}}'},
    "listing": lambda: (
        {row["audio_filepath"]: wav(at) for at, row in enumerate(ROWS)}
        | {
            "train.json": "\n".join(map(json.dumps, ROWS)).encode(),
            "metadata.csv": b"file_name,duration\nwavs/0.wav,0.5",
        }
    ),
}


@pytest.mark.parametrize("kind", DATASETS)
def test_no_value_makes_a_reader_fail(lab, kind):
    put(lab.data, dataset := DATASETS[kind]())
    rng, statuses = random.Random(kind), set()
    texts = [name for name in dataset if not name.endswith((".jpg", ".wav", ".mp4", ".parquet"))]
    for _ in range(60):
        name = rng.choices(texts, [len(dataset[each]) for each in texts])[0]
        word = rng.choice([each for at in range(len(dataset[name])) if (each := WORD.match(dataset[name], at))])
        content = dataset[name][: word.start()] + rng.choice(VALUES).encode() + dataset[name][word.end() :]
        write(lab.data / name, content)
        run = lab.check("scan")
        assert "reader_failed" not in codes(run), (name, content, run.findings)
        statuses.add(run.status)
        write(lab.data / name, dataset[name])
    assert "failed" in statuses
