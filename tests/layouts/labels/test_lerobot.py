"""LeRobot's frames and videos against meta/."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.lab import codes, files, found, only
from tests.support.labelled import CAMERA, SIZE, edit_json, lerobot, put
from tests.support.media import film
from tests.support.writers import write


@pytest.fixture(params=[2, 3], ids=["v2", "v3"])
def robot(lab, request):
    put(lab.data, lerobot(request.param))
    return lab


def last(lab, pattern):
    return max(lab.data.glob(pattern))


def change_row(lab, row, **values):
    table = pq.read_table(path := last(lab, "data/**/*.parquet"))
    rows = table.to_pylist()
    rows[row] |= values
    pq.write_table(pa.Table.from_pylist(rows, table.schema), path)


@pytest.mark.parametrize("depth", ["scan", "pipeline"])
def test_frames_are_counted(robot, depth):
    run = robot.check(depth)
    assert (run.format, found(run), run.splits[0].expected, run.findings) == ("lerobot", {"train": 12}, 12, ())


@pytest.mark.parametrize("pattern", ["data/**/*.parquet", "videos/**/*.mp4", "meta/tasks.*", "meta/info.json"])
def test_a_lost_file_is_named(robot, pattern):
    (lost := last(robot, pattern)).unlink()
    run = robot.check("stat")
    assert (run.status, files(run, "file_missing")) == ("failed", [str(lost.relative_to(robot.data))])


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ({"action": [1, float("nan")]}, "value_out_of_range"),
        ({"observation.state": [float("inf"), 1]}, "value_out_of_range"),
        ({"frame_index": 0}, "annotation_invalid"),
        ({"episode_index": 0}, "annotation_invalid"),
        ({"timestamp": 0.1}, "annotation_invalid"),
        ({"task_index": 4}, "annotation_invalid"),
    ],
)
def test_a_wrong_frame_is_named(robot, values, code):
    change_row(robot, -2, **values)
    fault = only(robot.check("scan"), code)
    rows = pq.read_metadata(last(robot, "data/**/*.parquet")).num_rows
    assert (fault.severity, fault.feature, fault.record) == ("error", *values, rows - 2)


def test_a_table_that_lost_a_row_fails(robot):
    pq.write_table(pq.read_table(path := last(robot, "data/**/*.parquet"))[:-1], path)
    assert "shard_size_mismatch" in codes(robot.check("scan"))


@pytest.mark.parametrize(
    ("more", "size", "wanted"),
    [(-1, SIZE, ["shard_size_mismatch"]), (3, SIZE, []), (0, (32, 24), ["annotation_invalid"])],
)
def test_a_video_must_last_for_its_episodes_at_the_declared_size(robot, more, size, wanted):
    frames = pq.read_metadata(last(robot, "data/**/*.parquet")).num_rows
    write(last(robot, "videos/**/*.mp4"), film("mp4", 9, frames + more, size))
    assert codes(robot.check()) == wanted


def test_channels_may_come_first(robot):
    edit_json(robot.data / "meta/info.json", lambda info: info["features"][CAMERA].update(shape=[3, 48, 64]))
    assert not robot.check().findings


@pytest.mark.parametrize("change", [{"total_frames": 13}, {"total_episodes": 3}, {"fps": 0}, {"features": 5}])
def test_metadata_that_cannot_be_right_fails(robot, change):
    edit_json(robot.data / "meta/info.json", lambda info: info.update(change))
    assert files(robot.check("stat"), "metadata_invalid") == ["meta/info.json"]


def test_a_table_of_no_episode_fails(robot):
    shutil.copy(last(robot, "data/**/*.parquet"), robot.data / "data/chunk-000/file-009.parquet")
    assert codes(robot.check("stat")) == ["file_unexpected"]


def test_a_template_neither_runs_nor_leads_outside(robot):
    shutil.copytree(robot.data / "videos", robot.folder / "videos")
    edit_json(robot.data / "meta/info.json", lambda info: info.update(video_path=f"../{info['video_path']}"))
    assert codes(robot.check("stat")) == ["file_missing"]
    edit_json(robot.data / "meta/info.json", lambda info: info.update(video_path="{video_key.__class__}"))
    assert files(robot.check("stat"), "file_missing") == ["{video_key.__class__}"]


def test_a_video_at_half_the_rate_fails(robot):
    write(last(robot, "videos/**/*.mp4"), film("mp4", 9, 12, SIZE, fps=5))
    assert "has 5" in only(robot.check(), "annotation_invalid").message


def test_episodes_must_not_share_frames_of_a_video(lab):
    put(lab.data, lerobot(3))
    rows = pq.read_table(path := last(lab, "meta/episodes/**/*.parquet")).to_pylist()
    pq.write_table(pa.Table.from_pylist([row | {f"videos/{CAMERA}/from_timestamp": 0.0} for row in rows]), path)
    assert codes(lab.check("stat")) == ["metadata_invalid"]


@pytest.mark.parametrize(
    ("keep", "wanted"), [(42, []), (30, ["metadata_invalid"]), (21, ["metadata_invalid"]), (0, ["metadata_invalid"])]
)
def test_statistics_must_be_whole_if_they_are_there(lab, keep, wanted):
    put(lab.data, lerobot(2) | {"meta/episodes_stats.jsonl": '{"episode_index": 0}\n{"episode_index": 1}\n'[:keep]})
    assert codes(lab.check("scan")) == wanted


def test_timestamps_must_lead_to_the_episodes_pictures(robot):
    table = pq.read_table(path := last(robot, "data/**/*.parquet"))
    later = pa.array(table["timestamp"].to_numpy() + 5)
    pq.write_table(table.set_column(table.column_names.index("timestamp"), "timestamp", later), path)
    assert "picture" in only(robot.check("scan"), "annotation_invalid").message


@pytest.mark.parametrize(("name", "severity"), [("action", "error"), ("note", "warning")])
def test_a_column_of_text_must_be_declared_so(lab, name, severity):
    put(lab.data, lerobot(3))
    table = pq.read_table(path := last(lab, "data/**/*.parquet"))
    pq.write_table(pa.table({each: table[each] for each in table.column_names} | {name: ["a"] * len(table)}), path)
    assert only(lab.check("scan"), "schema_mismatch").severity == severity


@pytest.mark.parametrize(("value", "wanted"), [("0.5", []), ("NaN", ["metadata_invalid"])])
def test_a_policy_cannot_normalise_with_nan(robot, value, wanted):
    write(robot.data / "meta/stats.json", f'{{"action": {{"mean": [0, 1], "std": [1, {value}]}}}}')
    assert codes(robot.check("scan")) == wanted
