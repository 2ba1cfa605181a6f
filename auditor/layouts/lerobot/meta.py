"""What meta/ says: the features, and where each episode lies."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from math import isfinite, prod
from posixpath import normpath
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from auditor.core.text import brief
from auditor.core.vocabulary import Code
from auditor.layouts.vision import labelled_images
from auditor.plan.survey import MALFORMED, NoPlan, Survey

T = TypeVar("T")
_FIELD = re.compile(r"\{(\w+)(?::0?(\d{1,2})d)?\}")  # not str.format, which would run what the file says


class Clip(NamedTuple):
    file: str
    start: float


class Episode(NamedTuple):
    number: int
    length: int
    first_index: int | None  # in the whole dataset. Version 2 counts that by itself
    file: str
    clips: Mapping[str, Clip]  # by camera
    listed_in: str


@dataclass(frozen=True)
class Info:
    version: int
    fps: float
    episodes: int
    frames: int
    widths: Mapping[str, int | None]  # of the columns: how many numbers are in a row, if they are numbers
    cameras: Mapping[str, tuple[int, int] | None]  # width and height
    keys: Mapping[str, Any]


def _understood(survey: Survey, name: str, parse: Callable[[], T]) -> T | None:
    try:
        return parse()
    except KeyError as error:
        survey.invalid(name, f"lacks {brief(error, 100)}")
    except (*MALFORMED, ArithmeticError, OSError, pa.ArrowException) as error:
        survey.invalid(name, f"cannot be understood: {brief(error, 150)}")
    return None


def info_of(survey: Survey, root: str) -> Info | None:
    text = labelled_images.text_of(survey, name := f"{root}meta/info.json")
    return None if text is None else _understood(survey, name, lambda: _info(json.loads(text)))


def _info(keys: Any) -> Info:
    version, fps = str(keys["codebase_version"]), float(keys["fps"])
    if not (known := re.match(r"v?([23])\b", version)):
        fact = f"This is LeRobot {brief(version, 20)}, and only versions 2 and 3 are known."
        raise NoPlan(Code.AMBIGUOUS, fact, "Set `format: files` to guard the bytes alone.")
    if not (isfinite(fps) and fps > 0):
        raise ValueError(f"`fps` is {fps}")
    features = keys["features"].items()
    widths = {
        name: prod(map(int, each["shape"])) if re.match("float|u?int", each["dtype"]) and each.get("shape") else None
        for name, each in features
        if each["dtype"] != "video"
    }
    cameras = {name: _sides(each.get("shape") or ()) for name, each in features if each["dtype"] == "video"}
    return Info(int(known[1]), fps, int(keys["total_episodes"]), int(keys["total_frames"]), widths, cameras, keys)


def _sides(shape: Any) -> tuple[int, int] | None:
    """A camera's width and height. Channels may come first or last, whatever `names` says."""
    if len(shape := [int(each) for each in shape]) != 3:
        return None
    height, width = shape[1:] if shape[0] <= 4 < shape[2] else shape[:2]
    return width, height


def _path(root: str, template: str, **values: object) -> str:
    return normpath(root + _FIELD.sub(lambda field: str(values[field[1]]).zfill(int(field[2] or 0)), template))


def _lines(survey: Survey, name: str, convert: Callable[[Any], T]) -> list[T] | None:
    if (text := labelled_images.text_of(survey, name)) is None:
        return None
    converted = []
    for number, line in labelled_images.numbered_lines(text):
        try:
            converted.append(convert(json.loads(line)))
        except (*MALFORMED, ArithmeticError) as error:
            why = f"it lacks {error}" if isinstance(error, KeyError) else getattr(error, "msg", error)
            survey.invalid(name, f"cannot be understood in line {number}: {brief(why, 150)}")
            return None
    return converted


def _rows(survey: Survey, name: str, convert: Callable[[Any], T]) -> list[T] | None:
    data = labelled_images.bytes_of(survey, name)
    return None if data is None else _understood(survey, name, lambda: list(map(convert, _table(data))))


def _table(data: bytes) -> Iterator[dict[str, Any]]:
    file = pq.ParquetFile(pa.BufferReader(data))
    wanted = [name for name in file.schema_arrow.names if not name.startswith("stats/")]
    for batch in file.iter_batches(columns=wanted, use_threads=False):
        yield from batch.to_pylist()


def episodes_of(survey: Survey, root: str, info: Info) -> list[Episode] | None:
    if info.version == 2:
        name = f"{root}meta/episodes.jsonl"
        return _lines(survey, name, lambda row: _episode_2(row, info, root, name))
    files = [each.name for each in survey.inside(f"{root}meta/episodes") if each.name.endswith(".parquet")]
    episodes = list[Episode]()
    for name in [each for each in files if not survey.selection.ignores(each)] or [f"{root}meta/episodes"]:
        if (own := _rows(survey, name, lambda row, name=name: _episode_3(row, info, root, name))) is None:  # type: ignore[misc]
            return None
        episodes += own
    return episodes


def _episode_2(row: Any, info: Info, root: str, name: str) -> Episode:
    number = int(row["episode_index"])
    place = {"episode_index": number, "episode_chunk": number // int(info.keys.get("chunks_size", 1000))}
    clips = {key: Clip(_path(root, info.keys["video_path"], video_key=key, **place), 0) for key in info.cameras}
    return Episode(number, int(row["length"]), None, _path(root, info.keys["data_path"], **place), clips, name)


def _episode_3(row: Any, info: Info, root: str, name: str) -> Episode:
    def place(prefix: str) -> dict[str, int]:
        return {each: int(row[f"{prefix}/{each}"]) for each in ("chunk_index", "file_index")}

    clips = {
        key: Clip(
            _path(root, info.keys["video_path"], video_key=key, **place(f"videos/{key}")),
            float(row[f"videos/{key}/from_timestamp"]),
        )
        for key in info.cameras
    }
    number, length, first = (int(row[each]) for each in ("episode_index", "length", "dataset_from_index"))
    if int(row["dataset_to_index"]) != first + length:
        raise ValueError(f"episode {number} has {length} frames, but runs from {first} to {row['dataset_to_index']}")
    return Episode(number, length, first, _path(root, info.keys["data_path"], **place("data")), clips, name)


def tasks_of(survey: Survey, root: str, info: Info) -> frozenset[int] | None:
    read, name = (_lines, "tasks.jsonl") if info.version == 2 else (_rows, "tasks.parquet")
    tasks = read(survey, f"{root}meta/{name}", lambda row: int(row["task_index"]))
    if tasks and info.version != 2 and tasks != list(range(len(tasks))):
        survey.invalid(f"{root}meta/{name}", "does not list its tasks from 0 on, but the loader takes them by position")
    return None if tasks is None else frozenset(tasks)
