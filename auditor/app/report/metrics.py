"""Prometheus metrics, made afresh from the database's present state."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, cast

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from auditor.core.vocabulary import Status
from auditor.history.database import daemons, outbox, overview, queue, reads
from auditor.history.database.database import Connection

_STATUSES = (*Status, "overdue", "paused", "never_audited")
_COPY = ("dataset", "site")
_SPLIT = (*_COPY, "split")
FAMILIES = {
    "dataset_status": ("1 for the status that the dataset has, 0 for the others.", (*_COPY, "status")),
    "dataset_unverified": ("1 if the gate would say unknown, judging by stored results alone.", _COPY),
    "last_pass_timestamp_seconds": ("When a run of this depth last passed.", (*_COPY, "depth")),
    "split_status": ("1 for the status that the split has, 0 for the others.", (*_SPLIT, "status")),
    "split_expected_records": ("The split's expected size.", _SPLIT),
    "split_found_records": ("The records that the latest deep run counted.", _SPLIT),
    "split_read_bytes": ("The bytes of the split that the latest deep run counted.", _SPLIT),
    "dataset_files": ("The files under the dataset's path.", _COPY),
    "dataset_bytes": ("The bytes under the dataset's path.", _COPY),
    "unguarded_files": ("The files under the dataset's path whose loss nobody would notice.", _COPY),
    "unguarded_bytes": ("The bytes of those files.", _COPY),
    "oldest_read_timestamp_seconds": ("Every guarded file has been read since then.", _COPY),
    "read_bytes_total": ("The bytes that finished runs have read.", _COPY),
    "daemon_up": ("1 if a daemon of the site is alive.", ("site",)),
    "queue_length": ("Runs that are waiting.", ()),
    "undelivered_alerts": ("Messages that have not been sent.", ()),
}
_OF_COVERAGE = {
    "dataset_files": "files",
    "dataset_bytes": "bytes",
    "unguarded_files": "unguarded_files",
    "unguarded_bytes": "unguarded_bytes",
    "read_bytes_total": "bytes_read",
}


def _samples(connection: Connection) -> Iterator[tuple[str, tuple[str, ...], float | None]]:
    yield "queue_length", (), sum(row.state == "queued" for row in queue.unfinished(connection))
    yield "undelivered_alerts", (), len(outbox.undelivered(connection))
    yield from (("daemon_up", (each["site"],), each["alive"]) for each in daemons.by_site(connection))
    for row in reads.coverage(connection):
        copy, oldest = (row["dataset"], row["site"]), row["oldest_read_at"]
        yield from ((name, copy, row[column]) for name, column in _OF_COVERAGE.items())
        yield "oldest_read_timestamp_seconds", copy, oldest and oldest.timestamp()
    for entry in overview.datasets(connection):
        copy = (entry["dataset"], entry["site"])
        yield from (("dataset_status", (*copy, each), each == entry["status"]) for each in _STATUSES)
        yield "dataset_unverified", copy, bool(entry["unverified"])
        for depth, moment in entry["passed_at"].items():
            yield "last_pass_timestamp_seconds", (*copy, depth), moment.timestamp()
        for split in entry["splits"]:
            labels = (*copy, split["name"])
            yield from (("split_status", (*labels, each), each == split["status"]) for each in Status)
            yield "split_expected_records", labels, split["expected"]
            yield "split_found_records", labels, split["found"]
            yield "split_read_bytes", labels, None if split["found"] is None else split["bytes"]


def exposition(connection: Connection) -> bytes:
    families = {
        name: (CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily)(
            f"auditor_{name}", text, labels=labels
        )
        for name, (text, labels) in FAMILIES.items()
    }
    for name, labels, value in _samples(connection):
        if value is not None:
            families[name].add_metric([str(label) for label in labels], float(value))
    return generate_latest(cast(Any, SimpleNamespace(collect=families.values)))
