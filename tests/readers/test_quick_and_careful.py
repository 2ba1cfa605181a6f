"""Arrow's reading of a text file must give what the careful reader alone does, however the file is cut into pieces."""

import csv
import gzip
import io
import json
import random
import sys
import types
from collections import Counter
from dataclasses import replace

import pytest

from auditor.core.plain import to_plain
from auditor.core.plan import Shard
from auditor.core.read_options import Hashing, ReadOptions
from auditor.decode.checks import shard as shard_module
from auditor.decode.checks import values
from auditor.readers import reading as reading_module
from auditor.readers.reading import Reading
from auditor.readers.records.columns import is_arrow
from auditor.readers.text import json_records
from auditor.readers.text.csv import reader as csv_reader
from auditor.run.engine.executor import Channel
from auditor.run.engine.shard_tasks import CheckTask, ReadTask, SampleTask
from auditor.storage.locations import tree_at

SEEDS = range(25)
WORDS = ["cat", "dog", "é", "猫", "a b", "x,y", "x;y", 'say "hi"', "two\nlines", "1984", "e", "n", "12e4f", "\u2028"]
ODD_CELLS = [
    "", " ", "NA", "null", "None", "\\N", "nan", "inf", "-Infinity", "nan(1)", "0x1F", "+7", " 7", "7 ", "1_000", "007",
    "-0", "1.", ".5", "1e3", "1e999", "1,5", "1,234", "1,234.5", "1 234", "\u22123", "\u0663", "9007199254740993", "?",
    "1" * 25, "true", "[1, 2]", "2020-01-01", "\xa07", "label", "Total", "\t", "\ufeffa", "\r", "x" * 150,
]  # fmt: skip
CELLS = {
    "int": lambda rng: str(rng.randrange(-5, 500)),
    "float": lambda rng: f"{rng.gauss(0, 9):.{rng.choice([1, 3])}f}",
    "comma": lambda rng: f"{rng.gauss(0, 9):.{rng.choice([2, 3])}f}".replace(".", ","),
    "gaps": lambda rng: rng.choice(["", str(rng.randrange(9)), "2.5"]),
    "word": lambda rng: rng.choice(WORDS[:5]),
    "text": lambda rng: " ".join(rng.choices(WORDS, k=rng.randrange(1, 12))),
}
ODD_VALUES = [
    None,
    True,
    1,
    1.5,
    2.0,
    2**53 + 1,
    2**70,
    float("nan"),
    "",
    "7",
    "\ud800",
    [],
    [None],
    [[1]],
    {},
    {"a/b": 1},
]
VALUES = {
    "int": lambda rng: rng.randrange(9),
    "float": lambda rng: rng.choice([rng.random(), 3]),
    "bool": lambda rng: rng.random() < 0.5,
    "word": lambda rng: rng.choice([*WORDS, "2020-01-01"]),
    "vector": lambda rng: [rng.random() for _ in range(3)],
    "tokens": lambda rng: [rng.randrange(99) for _ in range(rng.randrange(4))],
    "mapping": lambda rng: {"x": rng.randrange(9), "deep": {"y": rng.choice(WORDS)}},
    "turns": lambda rng: [{"label": rng.choice(WORDS), "n": 1} for _ in range(rng.randrange(3))],
}
DAMAGE = [
    b"\0\0", b"\xff", b"\xc3", b'"', b'""x', b"\r", b"\n", b"\n\n", b" ", b",", b";", b"\t", b"\n,,\n", b"}", b"{",
    b"]", b"[", b"{}", b"\n{}{}\n", b"\n[]\n", b"\xef\xbb\xbf", b"\\", b"Inf", b"0", b"-", b"\x1a", b"null,",
    b"[" * 120,
]  # fmt: skip


def columns_of(rng, kinds):
    names = ["label", *(f"c{at}" for at in range(rng.randrange(5)))]
    return {name: rng.choice(list(kinds.values())) for name in rng.sample(names, len(names))}


def table(rng):
    columns, text, odd = columns_of(rng, CELLS), io.StringIO(), rng.choice([0, 0.003, 0.05])
    delimiter, quoted, header = rng.choice(",,;\t|"), rng.random() < 0.8, rng.random() < 0.8
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    rows = [
        [rng.choice(ODD_CELLS) if rng.random() < odd else cell(rng) for cell in columns.values()] for _ in range(400)
    ]
    if rng.random() < 0.2:
        rows.insert(rng.randrange(400), list(columns))
    rows += [["Total", *rows[0][1:]]] * (rng.random() < 0.2)
    rows, ending = [list(columns)] * header + rows, rng.choice(["\n", "\r\n"])
    if quoted and rng.random() < 0.8:
        csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows(rows)
    else:
        between, plain = delimiter + rng.choice(["", " "]), str.maketrans("", "", delimiter + "\n" + '"' * quoted)
        text.writelines(between.join(cell.translate(plain) for cell in row) + ending for row in rows)
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "cp1252", "cp932", "utf-16"])
    settings = {"encoding": encoding, "delimiter": delimiter, "quoting": quoted, "header": header}
    return text.getvalue().encode(encoding, "replace"), settings


def objects(rng):
    columns, odd = columns_of(rng, VALUES), rng.choice([0, 0.002, 0.02])
    for _ in range(400):
        kept = [name for name in columns if rng.random() >= odd]
        yield {name: rng.choice(ODD_VALUES) if rng.random() < odd else columns[name](rng) for name in kept} | (
            {"rare": 1} if rng.random() < odd else {}
        )


def lines(rng):
    ending, escaped = rng.choice(["\n", "\r\n", "\n\n"]), rng.random() < 0.5
    return "".join(json.dumps(each, ensure_ascii=escaped) + ending for each in objects(rng)).encode(
        errors="replace"
    ), {}


def array(rng):
    text = json.dumps(list(objects(rng)), ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 0, 2]))
    return text.encode(errors="replace"), {}


def damaged(rng, data):
    """Half of the damage lies at the end of a line, which is where pieces meet."""
    for _ in range(rng.choice([0, 0, 1, 3])):
        at = rng.randrange(len(data) // 4, len(data))
        at = max(at, data.find(b"\n", at) + rng.randrange(-1, 3)) if rng.random() < 0.5 else at
        data = data[:at] + rng.choice(DAMAGE) + data[at + rng.choice([0, 0, 1, 5]) :]
    data = gzip.compress(data) if rng.random() < 0.2 else data
    return data[: -rng.randrange(1, 300)] if rng.random() < 0.2 else data


def declared(rng, spec):
    spec = replace(spec, declared=True, optional=rng.random() < 0.5)
    return replace(spec, type=rng.choice(["int", "float", "bytes"])) if rng.random() < 0.1 else spec


def everything(rng, folder, reader, settings):
    """What a scan, a pipeline and the hashes make of the file."""
    shards = (Shard((tree_at(str(folder)).stat("a"),), reader=reader),)
    options = ReadOptions(settings=settings, threads=rng.choice([1, 3]))
    seen = {"scan": to_plain(ReadTask(str(folder), shards, options).run(Channel()))}
    if sample := SampleTask(str(folder), shards, options).run(Channel()).decoding:
        features = [declared(rng, each) if rng.random() < 0.3 else each for each in sample.features]
        features += [declared(rng, each) for each in sample.nested]
        decoding = replace(sample, features=tuple(features))
        ((observation, batches),) = CheckTask(str(folder), shards, options, decoding).run(Channel())
        seen |= to_plain(observation) | {"counted": sum(each.rows - len(each.lost) for each in batches)}
        seen["findings"] = sorted(  # where Arrow has floats, it cannot say that one was written as 3
            (each.record or 0, each.message.replace(".0, not", ", not"), each.count) for each in observation.findings
        )
        for summary in seen["profile"].values():  # sums depend on the order of additions
            summary["total"] = pytest.approx(summary["total"], rel=1e-9, abs=1e-6)
    for near in (False, True) if rng.random() < 0.3 else ():
        hashing = Hashing((str(folder / "hashes"),), (), opaque=False, near=near)
        ReadTask(str(folder), shards, options, None, hashing).run(Channel())
        seen[f"hashes, near: {near}"] = (folder / "hashes").read_bytes()
    return seen


@pytest.mark.slow
@pytest.mark.parametrize(("reader", "write"), [("csv", table), ("jsonl", lines), ("json", array)])
def test_both_find_the_same(tmp_path, monkeypatch, reader, write):
    whole_block, quick = Reading.whole_block, Counter()

    def counting(reading, first, records, *rest, **form):
        quick[seed] += records
        return whole_block(reading, first, records, *rest, **form)

    monkeypatch.setattr(Reading, "whole_block", counting)
    monkeypatch.setattr(reading_module, "FINDINGS_PER_FILE", 10_000)
    monkeypatch.setattr(shard_module, "FINDINGS_PER_FILE", 10_000)
    monkeypatch.setattr(reading_module, "LEAST_BYTES_FOR_A_THREAD", 0)
    monkeypatch.setattr(values, "_NAMED_PER_BLOCK", 10_000)
    for seed in SEEDS:
        rng = random.Random(seed)
        data, settings = write(rng)
        (tmp_path / "a").write_bytes(damaged(rng, data))
        size = rng.choice([300, 1500, 6000])
        monkeypatch.setattr(csv_reader, "_PIECE_BYTES", size // 4)
        for module, name in ((json_records, "_PIECE_BYTES"), (json_records, "_ARRAY_PIECE_BYTES")):
            monkeypatch.setattr(module, name, size)
        results = []
        for least in (1 << 20, rng.choice([10, 100])):
            for parser in (csv_reader._Table, json_records._Quick):
                monkeypatch.setattr(parser, "least_bytes", least)
            results.append(everything(random.Random(seed), tmp_path, reader, settings))
            assert least < 1 << 20 or not quick[seed]
        assert results[1] == results[0], seed
    assert sum(count > 400 for count in quick.values()) > len(SEEDS) / 2


def test_a_column_is_told_apart_while_another_thread_imports_pyarrow(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", types.ModuleType("pyarrow"))
    assert not is_arrow([1, 2])
