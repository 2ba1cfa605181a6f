"""Point clouds and robot logs, written by plyfile, pypcd4 and mcap."""

import io

import numpy as np
from mcap.writer import CompressionType, Writer
from plyfile import PlyData, PlyElement
from pypcd4 import Encoding, PointCloud


def points(count=50, values=4):
    return np.random.default_rng(count).random((count, values), np.float32)


def ply(count=50, corners=(), **options):
    """`corners` has the number of them for each face."""
    elements = [PlyElement.describe(points(count, 3).view([(each, "f4") for each in "xyz"])[:, 0], "vertex")]
    if len(corners):
        faces = np.empty(len(corners), [("vertex_indices", "O")])
        faces["vertex_indices"] = [np.arange(each, dtype=np.int32) for each in corners]
        elements.append(PlyElement.describe(faces, "face"))
    PlyData(elements, **options).write(out := io.BytesIO())
    return out.getvalue()


def pcd(count=50, encoding="binary"):
    PointCloud.from_xyzi_points(points(count).round(1)).save(out := io.BytesIO(), Encoding(encoding))
    return out.getvalue()


def mcap(count=60, size=100, compression="ZSTD", chunk_size=1500, **options):
    writer = Writer(out := io.BytesIO(), chunk_size, CompressionType[compression], **options)
    writer.start()
    channel = writer.register_channel("/joints", "cdr", writer.register_schema("Joints", "ros2msg", b"float32[] q"))
    rng = np.random.default_rng(0)
    for at in range(count):
        writer.add_message(channel, at, rng.integers(1, 17, size, np.uint8).tobytes(), at)
    writer.add_attachment(0, 0, "calibration", "text/plain", b"focal length 35")
    writer.finish()
    return out.getvalue()
