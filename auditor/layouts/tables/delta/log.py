"""Replays a Delta log from its last checkpoint, as the protocol says."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import unquote

from auditor.core.damage import library_errors
from auditor.core.spec import FeedSpec
from auditor.core.text import brief, plural
from auditor.layouts.tables import table_history
from auditor.plan import feeds, stores
from auditor.plan.survey import MALFORMED, NoPlan, Survey, invalid, parsing

_COMMIT = re.compile(r"(\d{20})\.json")
_CHECKPOINT = re.compile(r"(\d{20})\.checkpoint(?:\.\d{10}\.(\d{10})|\.([0-9a-f-]{36}))?\.(?:parquet|json)")
_CHECKSUM = re.compile(r"(\d{20})\.crc")
_IN_CHECKPOINTS = ("add", "metaData", "protocol", "sidecar")
_NEEDED_OF_A_FILE = ("path", "size", "partitionValues", "stats", "deletionVector")
_TAKES_COLUMNS_AWAY = ("DROP COLUMNS", "RENAME COLUMN")

Action = Mapping[str, Any]


class Added(NamedTuple):
    path: str
    size: int
    rows: int | None  # deleted ones too
    partitions: dict[str, str | None]
    deletions: dict[str, Any] | None


@dataclass
class State:
    version: int
    file: str  # the newest of the log
    live: dict[tuple[str, str], Added] = field(default_factory=dict)
    metadata: Any = None
    protocol: Any = None
    last_loss: tuple[int, str] = (-1, "")
    has_gap: bool = False


def _key(action: Action) -> tuple[str, str]:
    vector = action.get("deletionVector") or {}
    return unquote(action["path"]), f"{vector.get('pathOrInlineDv', '')}@{vector.get('offset') or ''}"


def _added(action: Action) -> Added:
    rows = json.loads(action.get("stats") or "{}").get("numRecords")
    vector = action.get("deletionVector")
    return Added(
        unquote(action["path"]),
        int(action["size"]),
        None if rows is None else int(rows),
        dict(action.get("partitionValues") or ()),
        dict(vector) if vector and vector["storageType"] else None,
    )


def _takes_rows(removal: Action, feed: FeedSpec | None) -> bool:
    """Whether a `remove` action loses rows. Compaction does not, nor does a change to a partition not yet due."""
    may_change = feeds.was_provisional(unquote(removal["path"]), feed, removal.get("deletionTimestamp"))
    return removal.get("dataChange", True) and not may_change


def _loss_in(actions: list[Action], feed: FeedSpec | None) -> str | None:
    operation = next((each["commitInfo"].get("operation") for each in actions if each.get("commitInfo")), None)
    removes = any(_takes_rows(each["remove"], feed) for each in actions if each.get("remove"))
    return brief(operation or "files were removed", 50) if removes or operation in _TAKES_COLUMNS_AWAY else None


def _lacks_files(actions: list[Action]) -> bool:
    """Whether a commit adds fewer files than it states. One truncated between two lines is still valid JSON."""
    info: Action = next((each["commitInfo"] for each in actions if each.get("commitInfo")), {})
    stated = (info.get("operationMetrics") or {}).get("num_added_files") if info.get("operation") == "WRITE" else None
    return isinstance(stated, int) and sum("add" in each or "cdc" in each for each in actions) < stated


class Log:
    """The log of one Delta table. Its methods raise NoPlan."""

    def __init__(self, survey: Survey, root: str) -> None:
        self._survey, self._root, self._folder = survey, root, f"{root}_delta_log/"
        self._names = [each.name[len(self._folder) :] for each in stores.files_in(survey, self._folder)]
        self._commits = {int(match[1]) for match in map(_COMMIT.fullmatch, self._names) if match}

    def _commit(self, version: int) -> str:
        return f"{self._folder}{version:020d}.json"

    def _checkpoints(self) -> dict[int, list[str]]:
        """The files of each complete checkpoint, by version. Delta readers skip incomplete ones."""
        sets = defaultdict[tuple[int, int, str], list[str]](list)
        for match in filter(None, map(_CHECKPOINT.fullmatch, self._names)):
            sets[int(match[1]), int(match[2] or 1), match[3] or ""].append(self._folder + match[0])
        return {version: files for (version, parts, _), files in sorted(sets.items()) if len(files) == parts}

    def _promised_version(self, checkpoint: int) -> int:
        """The newest version that a .crc or `_last_checkpoint` names. Some readers fail if that checkpoint is lost."""
        versions = [int(match[1]) for match in map(_CHECKSUM.fullmatch, self._names) if match]
        with suppress(NoPlan, *MALFORMED):
            pointer = stores.required(self._survey, f"{self._folder}_last_checkpoint", guarded=False)
            versions.append(named := int(json.loads(pointer)["version"]))
            if named > checkpoint:
                lost = f"{self._folder}{named:020d}.checkpoint.parquet"
                stores.promised(self._survey, lost, "_last_checkpoint", None)
        return max(versions, default=0)

    def _actions(self, name: str, *, guarded: bool = True) -> Iterator[Action]:
        data = stores.required(self._survey, name, guarded=guarded)
        if not data.strip():
            raise invalid(name, "is empty")
        if name.endswith(".json"):
            yield from (json.loads(line) for line in data.split(b"\n") if line.strip())
            return
        import pyarrow.parquet as pq

        with library_errors("it"):
            file = pq.ParquetFile(io.BytesIO(data), page_checksum_verification=True)
            columns = [*_IN_CHECKPOINTS[1:], *(f"add.{each}" for each in _NEEDED_OF_A_FILE)]
            table = file.read(columns, use_threads=False)
            table.validate(full=True)
        if table.num_rows != file.metadata.num_rows:
            raise invalid(name, "has lost rows")
        for batch in table.to_batches(1 << 14):
            self._survey.progress(0)
            yield from batch.to_pylist()

    def _apply(self, state: State, name: str, version: int | None = None) -> None:
        """Applies a commit or a checkpoint file to the state. `version` is given only for a commit."""
        with parsing(name):
            actions = list(self._actions(name))
            if version is not None and _lacks_files(actions):
                raise invalid(name, "adds fewer files than it says, so it was cut")
            if version is not None and (loss := _loss_in(actions, self._survey.spec.feed)):
                state.last_loss = (version, loss)
            for removed in (each["remove"] for each in actions if each.get("remove") and version is not None):
                state.live.pop(_key(removed), None)
            for action in actions:
                if (added := action.get("add")) and added["path"]:
                    state.live[_key(added)] = _added(added)
                state.metadata = action.get("metaData") or state.metadata
                state.protocol = action.get("protocol") or state.protocol
            sidecars = [unquote(each["sidecar"]["path"]).rpartition("/")[2] for each in actions if each.get("sidecar")]
        for sidecar in sidecars if "/_sidecars/" not in name else ():
            self._apply(state, f"{self._folder}_sidecars/{sidecar}")

    def newest(self) -> State:
        checkpoints = self._checkpoints()
        start = max(checkpoints, default=-1)
        version = max(start, *self._commits, self._promised_version(start))
        state = State(version, self._commit(version) if version in self._commits else checkpoints.get(version, [""])[0])
        for name in checkpoints.get(start, ()):
            self._apply(state, name)
        for each in range(start + 1, version + 1):
            self._apply(state, self._commit(each), each)
        if not (state.metadata and state.protocol):
            raise invalid(state.file, "and the log before it hold no schema or no protocol")
        if state.last_loss[0] < 0:
            self._look_back(state, start)
        self._compare_totals(state)
        return state

    def _look_back(self, state: State, start: int) -> None:
        """Searches the commits up to the checkpoint for lost rows. No reader needs them, so they may be damaged."""
        unseen = table_history.unseen(self._survey, self._root, start)
        unread = len(unseen)
        for version in sorted(filter(unseen.__contains__, self._commits), reverse=True):
            with suppress(NoPlan, *MALFORMED):
                if loss := _loss_in(list(self._actions(self._commit(version), guarded=False)), self._survey.spec.feed):
                    state.last_loss = (version, loss)
                    return
                unread -= 1
        state.has_gap = unread > 0

    def _compare_totals(self, state: State) -> None:
        if (name := f"{self._folder}{state.version:020d}.crc") not in self._survey.files:
            return
        with suppress(NoPlan, *MALFORMED):  # readers do without it
            stated = int(json.loads(stores.required(self._survey, name, guarded=False))["numFiles"])
            if stated != len(state.live):
                self._survey.invalid(name, f"says {plural(stated, 'file')}, but the log has {len(state.live)}")
