"""Real benchmark questions, planted in real text. docs/performance.md says which files it needs."""

import csv
import gzip
import json
import os
import random
import re
import subprocess
import tempfile
import unicodedata
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from auditor.core.limits import MAX_HELD_LETTERS
from tests.benchmarks.measure import ENVIRONMENT, Figure, best, peak_memory
from tests.support.lab import COMMAND
from tests.support.writers import example, framed, write

DATATROVE = Path(__file__).with_name("with_datatrove.py")
# The tasks of BIG-Bench Hard that use one story, table or shape for several questions.
REUSING = """causal_judgement date_understanding disambiguation_qa geometric_shapes logical_deduction_three_objects
penguins_in_a_table ruin_names salient_translation_error_detection tracking_shuffled_objects_five_objects
tracking_shuffled_objects_seven_objects""".split()  # noqa: SIM905
WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W_]+")


def _lines(path):
    return list(map(json.loads, (gzip.open if path.suffix == ".gz" else open)(path, "rt")))


def _jsonl(path, rows):
    return write(path, "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in rows))


def _paragraphs(folder):
    texts = (each.read_text(errors="replace") for each in sorted((folder / "text").rglob("*.txt")))
    return [each for text in texts for each in text.split("\n\n") if len(each) > 80]


def _benchmarks(folder):
    """Each one's records, and the field of its questions."""
    tables = sorted((folder / "cmmlu/test").glob("*.csv"))
    yield "GSM8K", _lines(folder / "gsm8k/test.jsonl"), "question"
    yield "HumanEval", _lines(folder / "HumanEval.jsonl.gz"), "prompt"
    yield "CMMLU", [row for each in tables for row in csv.DictReader(each.read_text().splitlines())], "Question"


def _overlap(holdout, target):
    done = subprocess.run([*COMMAND, "overlap", holdout, target, "--json"], env=ENVIRONMENT, capture_output=True)
    return json.loads(done.stdout)


def _reformatted(text, rng):
    return rng.choice((
        str.upper,
        lambda text: re.sub(r"[^\w\s]", "", text.lower()),
        lambda text: re.sub(r"([^\w\s])", r" \1 ", text).replace(" ", " \n"),
        lambda text: unicodedata.normalize("NFD", text).translate({each: each + 0xFEE0 for each in range(33, 127)}),
    ))(text)  # fmt: skip


def _edited(text, rng):
    """One word in twenty is replaced, dropped or added, and at least one. Two Chinese characters are a word."""
    words = list(WORD.finditer(text))
    for word in sorted(rng.sample(words, max(1, round(len(words) / 20))), key=lambda each: -each.start()):
        other = rng.choice([each[0] for each in words if each[0] != word[0]] or ["other"])
        text = text[: word.start()] + rng.choice((other, "", f"{word[0]} {other}")) + text[word.end() :]
    return text


def accuracy(root):
    folder, rng = root / "holdout", random.Random(0)
    paragraphs = _paragraphs(folder)
    with tempfile.TemporaryDirectory() as made:
        test, train = Path(made, "test.jsonl"), Path(made, "train.jsonl")
        for name, records, field in _benchmarks(folder):
            _jsonl(test, records)
            clean = _overlap(test, _jsonl(train, ({"text": each} for each in paragraphs)))
            false = 1e5 * len(clean["pairs"]) / len(paragraphs)
            yield Figure(f"{name}: false pairs in 100,000, of {len(paragraphs)} records", false, "", most=1)
            yield Figure(f"{name}: not judged, of {len(records)}", 100 * clean["unjudged"] / len(records), "%")
            for kind, change, shortest, least in (
                ("exact", lambda text, _: text, 0, 99),
                ("reformatted", _reformatted, 0, 99),
                ("edited", _edited, 20, 90),
            ):
                planted = [at for at, each in enumerate(records) if len(WORD.findall(each[field])) >= shortest]
                texts = (
                    f"{rng.choice(paragraphs)} {change(records[at][field], rng)} {rng.choice(paragraphs)}"
                    for at in planted
                )
                answer = _overlap(test, _jsonl(train, ({"turns": [{"role": "user", "said": each}]} for each in texts)))
                found = sum(planted[each["record"]] == each["holdout_record"] for each in answer["pairs"])
                judged = len(planted) - answer["unjudged"] * (not shortest)
                yield Figure(f"{name}: {kind} copies found, of {judged}", 100 * found / judged, "%", least=least)
        pairs = {}
        for path in sorted((folder / "bbh").glob("*.json")):
            task = list({each["input"]: each for each in json.loads(path.read_text())["examples"]}.values())
            pairs[path.stem] = len(_overlap(_jsonl(test, task[::2]), _jsonl(train, task[1::2]))["pairs"])
        reused = sum(map(pairs.pop, REUSING))
        yield Figure(f"pairs between the halves of {len(pairs)} templated tasks", sum(pairs.values()), "", most=0)
        yield Figure(f"pairs between the halves of {len(REUSING)} tasks that reuse stories", reused, "")


def _training_sets(folder, paragraphs):
    """About 800 MB each, of documents of 20 paragraphs."""
    rng = random.Random(0)
    for shard in range(8 * (not (folder / "tfrecord/train-7.tfrecord").exists())):
        texts = ["\n\n".join(rng.choices(paragraphs, k=20)) for _ in range(20_000)]
        turns = ([{"role": "user", "content": each} for each in text.split("\n\n")] for text in texts)
        _jsonl(folder / f"chat/train-{shard}.jsonl", ({"messages": each} for each in turns))
        _jsonl(folder / f"jsonl/train-{shard}.jsonl", ({"id": str(at), "text": each} for at, each in enumerate(texts)))
        pq.write_table(pa.table({"text": texts}), write(folder / f"parquet/train-{shard}.parquet", b""))
        write(folder / f"tfrecord/train-{shard}.tfrecord", framed([example(text=each.encode()) for each in texts]))


def cost(root):
    folder, questions = root / "holdout", root / "holdout/gsm8k/test.jsonl"
    _training_sets(folder, paragraphs := _paragraphs(folder))
    for kind in ("jsonl", "chat", "parquet", "tfrecord"):
        scan = [*COMMAND, "audit", folder / kind, "--depth", "scan", "--no-record"]
        searched, scanned = best(5, [*COMMAND, "overlap", questions, folder / kind], scan)
        yield Figure(f"{kind}: overlap ({searched:.1f} s) over a scan", searched / scanned, "x", most=5)
    shard = folder / "jsonl/train-0.jsonl"
    ours = [*COMMAND, "overlap", questions, shard, "--workers", "1"]
    searched, theirs = best(1, ours, [os.environ["DATATROVE_PYTHON"], DATATROVE, questions, shard])
    yield Figure(f"one shard: datatrove ({theirs:.0f} s) over overlap", theirs / searched, "x", least=10)
    with tempfile.TemporaryDirectory(dir=folder) as made:
        for number in range(32):
            os.link(folder / f"jsonl/train-{number % 8}.jsonl", Path(made, f"train-{number}.jsonl"))
        few, many = (peak_memory([*COMMAND, "overlap", questions, each])[0] for each in (shard.parent, made))
    yield Figure(f"memory for 32 shards over eight ({few:.0f} MB)", many / few, "x", most=1.1)
    with tempfile.TemporaryDirectory() as made:
        rng, words = random.Random(0), re.findall(r"[a-z]{4}", " ".join(paragraphs[:5000]))
        rows = ({"text": " ".join(rng.choices(words, k=100))} for _ in range(MAX_HELD_LETTERS // 400))
        largest = [*COMMAND, "overlap", _jsonl(Path(made, "test.jsonl"), rows), shard.parent]
        yield Figure("the largest holdout: memory of the largest worker", peak_memory(largest)[1], "MB")
        yield Figure("the largest holdout: time", best(1, largest)[0], "s")
