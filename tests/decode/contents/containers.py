"""The same records in each container."""

import csv
import io
import json
from itertools import pairwise

import numpy as np
import pyarrow as pa

from tests.support.labelled import parquet
from tests.support.writers import example, framed, tar


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def npy(values):
    np.save(out := io.BytesIO(), values)
    return out.getvalue()


def _as_text(value):
    return json.dumps(value) if isinstance(value, list | dict) else value


def _csv(rows):
    writer = csv.DictWriter(out := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows({name: _as_text(each) for name, each in row.items()} for row in rows)
    return out.getvalue()


def _feature(value):
    if isinstance(value, list) and not any(isinstance(each, dict) for each in value):
        return value
    return text.encode() if isinstance(text := _as_text(value), str) else value


CONTAINERS = {
    "jsonl": lines,
    "json": json.dumps,
    "parquet": lambda rows: parquet(pa.Table.from_struct_array(pa.array(rows))),
    "csv": _csv,
    "tfrecord": lambda rows: framed(example(**{k: _feature(v) for k, v in row.items()}) for row in rows),
    "tar": lambda rows: tar((f"{at}.json", json.dumps(row).encode()) for at, row in enumerate(rows)),
}


def sharded(rows, container, cuts=()):
    bounds = [0, *cuts, len(rows)]
    parts = (rows[start:end] for start, end in pairwise(bounds))
    return {f"train-{at}.{container}": CONTAINERS[container](part) for at, part in enumerate(parts)}


def said(run):
    """What the findings say, less the places."""
    return sorted((str(each.severity), each.message.partition(" records: ")[0]) for each in run.findings)
