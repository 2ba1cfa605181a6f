"""What language and tabular teams keep. Each function writes so many rows into a folder."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from tests.benchmarks import workloads

SHARDS = 8


def _texts(seed, count, words):
    """Words with Zipf's frequencies, some of them accented or quoted, in texts of uneven length."""
    rng, marks = np.random.default_rng(seed), {7: "é", 19: ".\n", 43: '"'}
    letters = np.random.default_rng(0).choice(list("etaoinshrdlucmfw"), (30_000, 9))
    known = np.array(["".join(row[: 2 + at % 8]) + marks.get(at % 97, "") for at, row in enumerate(letters)], object)
    ends = np.cumsum(rng.integers(words // 4, 2 * words - words // 4, count))
    drawn = known[(rng.zipf(1.2, ends[-1]) - 1) % len(known)].tolist()
    return [" ".join(drawn[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def _conversations(rows):
    texts, roles = iter(_texts(1, 4 * rows, 70)), ("user", "assistant") * 2
    return [
        {"id": at, "source": f"s{at % 7}", "messages": [{"role": role, "content": next(texts)} for role in roles]}
        for at in range(rows)
    ]


def _pages(shard, rows):
    urls = [f"https://example.org/{shard * rows + at}" for at in range(rows)]
    return pa.table({"text": _texts(shard, rows, 450), "url": urls, "score": np.random.default_rng(shard).random(rows)})


def _clicks(rows):
    rng = np.random.default_rng(2)
    words = np.array([f"{value:08x}" for value in rng.integers(0, 2**32, 5000)], object)
    columns = {"label": rng.integers(0, 2, rows)} | {f"n{at}": rng.integers(0, 10**4, rows) for at in range(8)}
    columns |= {f"x{at}": rng.normal(size=rows).round(5) for at in range(8)}
    return pa.table(columns | {f"c{at}": words[rng.integers(0, 5000, rows)] for at in range(8)})


def _lines(records, **how):
    return "".join(json.dumps(each, **how) + "\n" for each in records).encode()


def chat_jsonl(data, rows):
    (data / "train.jsonl").write_bytes(_lines(_conversations(rows), ensure_ascii=False))


def chat_json(data, rows):
    (data / "train.json").write_bytes(json.dumps(_conversations(rows), ensure_ascii=False, indent=2).encode())


def chat_parquet(data, rows):
    pq.write_table(pa.Table.from_pylist(_conversations(rows)), data / "train.parquet", row_group_size=1000)


def web_jsonl_zst(data, rows):
    for shard in range(SHARDS):
        with pa.CompressedOutputStream(str(data / f"train-{shard}.jsonl.zst"), "zstd") as file:
            file.write(_lines(_pages(shard, rows // SHARDS).to_pylist()))


def web_parquet(data, rows):
    for shard in range(SHARDS):
        pq.write_table(_pages(shard, rows // SHARDS), data / f"train-{shard}.parquet", row_group_size=1000)


def token_parquet(data, rows):
    for shard in range(SHARDS):
        rng = np.random.default_rng(shard)
        ends = np.cumsum([0, *rng.integers(100, 2000, rows // SHARDS)]).astype("i4")
        ids = pa.ListArray.from_arrays(ends, ((rng.zipf(1.1, ends[-1]) - 1) % 50_000).astype("i4"))
        pq.write_table(pa.table({"input_ids": ids}), data / f"train-{shard}.parquet", row_group_size=1000)


def clicks_csv(data, rows):
    pyarrow.csv.write_csv(_clicks(rows), data / "train.csv", pyarrow.csv.WriteOptions(quoting_style="none"))


def clicks_parquet(data, rows):
    pq.write_table(_clicks(rows), data / "train.parquet", row_group_size=100_000)


ROWS = {
    chat_jsonl: 240_000,
    chat_json: 200_000,
    chat_parquet: 320_000,
    web_jsonl_zst: 240_000,
    web_parquet: 320_000,
    token_parquet: 160_000,
    clicks_csv: 3_000_000,
    clicks_parquet: 6_000_000,
}


def built(root, write, rows):
    return workloads.once(
        root / f"{write.__name__}-{rows}", {"splits": {"train": rows}}, lambda data, _: write(data, rows)
    )
