"""Prometheus metrics, made afresh from the database's present state."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from auditor.model.vocabulary import Status

_STATUSES = (*Status, "overdue", "paused", "never_audited")
_COPY = ("dataset", "site")
_SPLIT = (*_COPY, "split")
_FAMILIES = {
    "dataset_status": ("1 for the status that the dataset has, 0 for the others.", (*_COPY, "status")),
    "last_pass_timestamp_seconds": ("When a run of this depth last passed.", (*_COPY, "depth")),
    "split_status": ("1 for the status that the split has, 0 for the others.", (*_SPLIT, "status")),
    "split_expected_records": ("The split's expected size.", _SPLIT),
    "split_found_records": ("The records that the latest deep run counted.", _SPLIT),
    "split_read_bytes": ("The bytes that the latest deep run read.", _SPLIT),
    "daemon_up": ("1 if a daemon of the site is alive.", ("site",)),
    "queue_length": ("Runs that are waiting.", ()),
    "undelivered_alerts": ("Messages that have not been sent.", ()),
}


@dataclass(frozen=True)
class Metrics:
    datasets: Sequence[Mapping[str, Any]]
    daemons: Sequence[Mapping[str, Any]]
    queued: int
    undelivered: int

    def _samples(self) -> Iterator[tuple[str, tuple[str, ...], float | None]]:
        yield "queue_length", (), self.queued
        yield "undelivered_alerts", (), self.undelivered
        yield from (("daemon_up", (each["site"],), each["alive"]) for each in self.daemons)
        for entry in self.datasets:
            copy = (entry["dataset"], entry["site"])
            yield from (("dataset_status", (*copy, each), each == entry["status"]) for each in _STATUSES)
            for depth, moment in entry["passed_at"].items():
                yield "last_pass_timestamp_seconds", (*copy, depth), moment.timestamp()
            for split in entry["splits"]:
                labels = (*copy, split["name"])
                yield from (("split_status", (*labels, each), each == split["status"]) for each in Status)
                yield "split_expected_records", labels, split["expected"]
                yield "split_found_records", labels, split["found"]
                yield "split_read_bytes", labels, None if split["found"] is None else split["bytes"]

    def collect(self) -> list[GaugeMetricFamily]:
        families = {
            name: GaugeMetricFamily(f"auditor_{name}", text, labels=labels)
            for name, (text, labels) in _FAMILIES.items()
        }
        for name, labels, value in self._samples():
            if value is not None:
                families[name].add_metric([str(label) for label in labels], float(value))
        return list(families.values())

    def exposition(self) -> bytes:
        return generate_latest(self)
