"""Point clouds, lidar sweeps and robot logs."""

import io
import json
import random

import numpy as np
import pytest
from plyfile import PlyData

from tests.readers.checked.files import flipped, holed, verdict
from tests.support.lab import codes, files
from tests.support.labelled import put
from tests.support.sensors import mcap, pcd, ply, points
from tests.support.writers import write

MIXED = random.Random(0).choices([3, 3, 3, 4, 0, 9], k=300) + [3] * 300


@pytest.mark.parametrize("corners", [(), [3] * 500, MIXED], ids=["points", "triangles", "mixed"])
@pytest.mark.parametrize("form", [{"byte_order": "<"}, {"byte_order": ">"}, {"text": True}], ids=str)
def test_a_ply_file_has_all_its_rows(tmp_path, corners, form):
    content = ply(corners=corners, **form)
    assert verdict(tmp_path, "a.ply", content) == "parsed"
    for keep in range(10, len(content) - 25, 199):
        assert verdict(tmp_path, "a.ply", content[:keep]) == "file_truncated", keep


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (ply(text=True).replace(b"\n", b"\r\n"), "parsed"),
        (ply(text=True).rstrip(), "parsed"),
        (ply() + b"\n", "parsed"),
        (ply().replace(b"vertex 50", b"vertex 49"), "file_corrupt"),
        (ply(text=True).replace(b"vertex 50", b"vertex 49"), "oddity"),
        (ply().replace(b"vertex 50", b"vertex 5000000000000"), "file_truncated"),
        (ply(corners=[3]).replace(b"face 1", b"face 5000000000000"), "file_truncated"),
        (ply().replace(b"float x", b"floot x"), "file_corrupt"),
        (holed(ply(text=True), 900), "file_corrupt"),
    ],
)
def test_what_a_ply_file_may_and_may_not_have(tmp_path, content, expected):
    assert verdict(tmp_path, "a.ply", content) == expected
    if expected == "parsed":
        assert PlyData.read(io.BytesIO(content))["vertex"].count == 50


@pytest.mark.parametrize("encoding", ["ascii", "binary", "binary_compressed"])
def test_a_pcd_file_has_all_its_points(tmp_path, encoding):
    content = pcd(500, encoding)
    assert f"DATA {encoding}\n".encode() in content
    assert verdict(tmp_path, "a.pcd", content) == "parsed"
    assert verdict(tmp_path, "a.pcd", content.replace(b"POINTS 500", b"POINTS 499")) == "file_corrupt"
    assert verdict(tmp_path, "a.pcd", content.replace(b" 500\n", b" 5000000000\n")) != "parsed"
    for keep in range(20, len(content) - 25, 499):
        assert verdict(tmp_path, "a.pcd", content[:keep]) == "file_truncated", keep


@pytest.mark.parametrize(
    "options", [{"compression": each} for each in ("ZSTD", "LZ4", "NONE")] + [{"use_chunking": False}], ids=str
)
@pytest.mark.parametrize("has_crcs", [True, False])
def test_a_log_is_whole_up_to_its_footer(tmp_path, options, has_crcs):
    content = mcap(enable_crcs=has_crcs, enable_data_crcs=has_crcs, **options)
    assert verdict(tmp_path, "a.mcap", content) == "parsed"
    assert verdict(tmp_path, "a.mcap", holed(content, 1000, 1500)) == "file_corrupt"
    for keep in (*range(8, len(content), 211), len(content) - 1):
        assert verdict(tmp_path, "a.mcap", content[:keep]) == "file_truncated", keep
    for at in range(8, len(content), 53) if has_crcs else ():
        assert verdict(tmp_path, "a.mcap", flipped(content, at)) in ("file_corrupt", "file_truncated"), at


@pytest.mark.parametrize("content", [b"# a note\r\n" * 99, b"ply\n" + b"comment " * 99])
def test_many_comments_and_no_header_do_not_stall_the_signatures(tmp_path, content):
    assert verdict(tmp_path, "a.pcd", content) == "digested"


def test_a_chunk_is_held_to_its_own_checksum(tmp_path):
    assert verdict(tmp_path, "a.mcap", flipped(mcap(compression="NONE"), 1000)) == "file_corrupt"


def kitti(values=4):
    counts = {f"{at:06d}": 101 + 2 * at for at in range(6)}
    return {f"00/velodyne/{name}.bin": points(count, values).tobytes() for name, count in counts.items()} | {
        f"00/labels/{name}.label": np.zeros(count, np.uint32).tobytes() for name, count in counts.items()
    }


@pytest.mark.parametrize("values", [3, 4, 5, 7])
def test_the_sweeps_of_a_folder_say_how_large_a_point_is(lab, data, values):
    put(data, kitti(values))
    assert lab.check("scan").findings == ()
    write(data / "00/velodyne/000002.bin", points(105, values).tobytes()[:-4])
    assert files(lab.check("stat"), "file_truncated") == ["00/velodyne/000002.bin"]


@pytest.mark.parametrize(
    ("name", "content", "code", "named"),
    [
        ("00/velodyne/000001.bin", points(100).tobytes(), "annotation_invalid", "00/labels/000001.label"),
        ("00/labels/000001.label", bytes(400), "annotation_invalid", "00/labels/000001.label"),
        ("00/velodyne/000001.bin", bytes(103 * 16), "not_data", "00/velodyne/000001.bin"),
        ("00/velodyne/000001.bin", None, "file_missing", "00/velodyne/000001.bin"),
        ("00/labels/000001.label", None, "file_missing", "00/labels/000001.label"),
    ],
)
def test_a_sweep_and_its_labels_are_held_against_each_other(lab, data, name, content, code, named):
    put(data, {other: each for other, each in (kitti() | {name: content}).items() if each})
    run = lab.check("scan")
    assert (codes(run), files(run, code)) == ([code], [named])


def test_the_tables_of_nuscenes_tie_labels_to_sweeps(lab, data):
    sweeps = [{"token": f"t{at}", "filename": f"samples/LIDAR_TOP/{at}.pcd.bin"} for at in range(8)]
    labels = [{"sample_data_token": f"t{at}", "filename": f"lidarseg/v1.0/t{at}_lidarseg.bin"} for at in range(8)]
    put(data, {"v1.0/sample_data.json": json.dumps(sweeps), "v1.0/lidarseg.json": json.dumps(labels)})
    put(data, {each["filename"]: (points(100, 5) + at).tobytes() for at, each in enumerate(sweeps)})
    put(data, {each["filename"]: bytes([at]) * 100 for at, each in enumerate(labels)})
    assert lab.check("scan").findings == ()
    write(data / sweeps[3]["filename"], points(96, 5).tobytes())
    assert files(lab.check("scan"), "annotation_invalid") == [labels[3]["filename"]]


def test_a_sequence_with_labels_and_no_sweeps_is_an_oddity(lab, data):
    put(data, kitti() | {"01/labels/000000.label": bytes(40)})
    assert files(lab.check("stat"), "oddity") == ["01/velodyne"]


@pytest.mark.parametrize("path", ["00", "00/velodyne", "00/velodyne/000002.bin"])
def test_a_cut_sweep_is_found_once_from_any_path(lab, data, path):
    put(data, kitti() | {"00/velodyne/000002.bin": points().tobytes()[:-3]})
    assert len(files(lab.check("scan", path=f"data/{path}"), "file_truncated")) == 1
