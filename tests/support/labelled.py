"""Small, sound datasets with labels, each as its files by name."""

import io
import json
import random
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from tests.support.media import film, saved, scene
from tests.support.writers import write

SIZE = (64, 48)
SPLITS = {"train": 4, "val": 2}
CAMERA = "observation.images.top"


def put(folder, files):
    for name, content in files.items():
        write(folder / name, content)


def edit_json(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def image(name, size=SIZE, orientation=None):
    """It differs from name to name."""
    exif = Image.Exif()
    if orientation:
        exif[274] = orientation
    kind = "PNG" if name.endswith(".png") else "JPEG"
    return saved(scene(zlib.crc32(name.encode()), size), kind, **({"exif": exif} if orientation else {}))


def images(*names):
    return {name: image(name) for name in names}


def mask(name, size=SIZE):
    return saved(Image.frombytes("L", size, bytes(random.Random(name).choices(range(3), k=size[0] * size[1]))), "PNG")


def stems(split, count):
    return [f"{split}_{index}" for index in range(count)]


def coco_document(file_names):
    listed = [{"id": at, "file_name": name, "width": 64, "height": 48} for at, name in enumerate(file_names, 1)]
    annotations = [
        {
            "id": 100 + each["id"],
            "image_id": each["id"],
            "category_id": 1 + each["id"] % 2,
            "bbox": [4, 5, 20.5, 10],
            "segmentation": [[4, 5, 24, 5, 24, 15]],
            "area": 100,
            "iscrowd": 0,
        }
        for each in listed
    ]
    categories = [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]
    return {"info": {}, "images": listed, "annotations": annotations, "categories": categories}


def coco(splits=SPLITS):
    files = {}
    for split, count in splits.items():
        own = [f"{stem}.jpg" for stem in stems(split, count)]
        files |= images(*(f"{split}2017/{name}" for name in own))
        files[f"annotations/instances_{split}2017.json"] = json.dumps(coco_document(own)).encode()
    return files


def yolo(splits=SPLITS, place="{kind}/{split}", row="{label} 0.5 0.5 0.25 0.25\n"):
    paths = "".join(f"{split}: {place.format(kind='images', split=split)}\n" for split in splits)
    files = {"data.yaml": f"{paths}names:\n  0: cat\n  1: dog\n".encode()}
    for split, count in splits.items():
        for at, stem in enumerate(stems(split, count)):
            files |= images(f"{place.format(kind='images', split=split)}/{stem}.jpg")
            files[f"{place.format(kind='labels', split=split)}/{stem}.txt"] = row.format(label=at % 2).encode()
    return files


def depth_map(name, size=SIZE, dtype=None):
    values = np.random.default_rng(zlib.crc32(name.encode())).integers(1, 250, size[::-1])
    if name.endswith(".png"):
        return saved(Image.fromarray(values.astype(dtype or np.uint16)), "PNG")
    np.save(out := io.BytesIO(), values.astype(dtype or np.float32))
    return out.getvalue()


def yolo_maps(keys, folder, ending="png", place="{kind}/{split}", of_images="jpg"):
    """Ultralytics' semantic and depth datasets. `keys` follow the splits in data.yaml."""
    paths = "".join(f"{split}: {place.format(kind='images', split=split)}\n" for split in SPLITS)
    files = {"data.yaml": paths + keys}
    for split, count in SPLITS.items():
        for stem in stems(split, count):
            files |= images(f"{place.format(kind='images', split=split)}/{stem}.{of_images}")
            name = f"{place.format(kind=folder, split=split)}/{stem}.{ending}"
            files[name] = depth_map(name) if folder == "depth" else mask(name)
    return files


def voc_xml(stem, label="cat"):
    box = "<bndbox><xmin>4</xmin><ymin>5</ymin><xmax>24</xmax><ymax>15</ymax></bndbox>"
    return (
        f"<annotation>\n<filename>{stem}.jpg</filename>\n<size><width>64</width><height>48</height></size>\n"
        f"<object><name>{label}</name>{box}</object>\n</annotation>"
    ).encode()


def voc(splits=SPLITS):
    lists = {split: stems(split, count) for split, count in splits.items()}
    every = [stem for own in lists.values() for stem in own]
    files = images(*(f"JPEGImages/{stem}.jpg" for stem in every))
    files |= {f"Annotations/{stem}.xml": voc_xml(stem, ("cat", "dog")[at % 2]) for at, stem in enumerate(every)}
    for split, own in (lists | {"trainval": every}).items():
        files[f"ImageSets/Main/{split}.txt"] = "".join(f"{stem}\n" for stem in own).encode()
        files[f"ImageSets/Main/cat_{split}.txt"] = "".join(f"{stem} -1\n" for stem in own).encode()
    return files


def segmentation(splits=SPLITS, of_image="images/{split}/{stem}.jpg", of_masks=("masks/{split}/{stem}.png",)):
    files = {}
    for split, count in splits.items():
        for stem in (f"scene_{split[0]}{index:03d}" for index in range(count)):
            files |= images(of_image.format(split=split, stem=stem))
            files |= {name: mask(name) for name in (each.format(split=split, stem=stem) for each in of_masks)}
    return files


def parquet(table):
    pq.write_table(table, out := io.BytesIO())
    return out.getvalue()


def _frames(episode, length, first):
    steps, vector = np.arange(length), pa.list_(pa.float32(), 2)
    return pa.table(
        {
            "action": pa.array([[episode + step / 7, 1] for step in steps], vector),
            "observation.state": pa.array([[step / 3, episode] for step in steps], vector),
            "timestamp": (steps / 10).astype(np.float32),
            "frame_index": steps,
            "episode_index": np.full(length, episode),
            "index": first + steps,
            "task_index": np.zeros(length, int),
        }
    )


def _json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def lerobot(version, lengths=(5, 7)):
    firsts = np.cumsum([0, *lengths]).tolist()
    tables = [_frames(episode, length, firsts[episode]) for episode, length in enumerate(lengths)]
    features = {name: {"dtype": "int64", "shape": [1]} for name in tables[0].column_names}
    features |= {name: {"dtype": "float32", "shape": [2]} for name in ("action", "observation.state")}
    features |= {"timestamp": {"dtype": "float32", "shape": [1]}, CAMERA: {"dtype": "video", "shape": [48, 64, 3]}}
    info = {"fps": 10, "total_episodes": len(lengths), "total_frames": firsts[-1], "chunks_size": 1000}
    info |= {"splits": {"train": f"0:{len(lengths)}"}, "features": features}
    keys, files = (_lerobot_2 if version == 2 else _lerobot_3)(tables, firsts)
    return files | {"meta/info.json": json.dumps(keys | info, indent=4).encode()}


def _lerobot_2(tables, firsts):
    episodes = ({"episode_index": at, "tasks": ["pick"], "length": len(each)} for at, each in enumerate(tables))
    files = {
        "meta/episodes.jsonl": _json_lines(episodes),
        "meta/tasks.jsonl": _json_lines([{"task_index": 0, "task": "pick"}]),
    }
    for at, table in enumerate(tables):
        files[f"data/chunk-000/episode_{at:06d}.parquet"] = parquet(table)
        files[f"videos/chunk-000/{CAMERA}/episode_{at:06d}.mp4"] = film("mp4", at, len(table), SIZE)
    keys = {
        "codebase_version": "v2.1",
        "data_path": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
        "video_path": "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
    }
    return keys, files


def _lerobot_3(tables, firsts):
    places = [f"{each}/{index}" for each in ("data", f"videos/{CAMERA}") for index in ("chunk_index", "file_index")]
    episodes = [
        dict.fromkeys(places, 0)
        | {"episode_index": at, "length": len(table)}
        | {"dataset_from_index": firsts[at], "dataset_to_index": firsts[at + 1]}
        | {f"videos/{CAMERA}/from_timestamp": firsts[at] / 10, f"videos/{CAMERA}/to_timestamp": firsts[at + 1] / 10}
        for at, table in enumerate(tables)
    ]
    files = {
        "meta/episodes/chunk-000/file-000.parquet": parquet(pa.Table.from_pylist(episodes)),
        "meta/tasks.parquet": parquet(pa.table({"task_index": [0], "__index_level_0__": ["pick"]})),
        "data/chunk-000/file-000.parquet": parquet(pa.concat_tables(tables)),
        f"videos/{CAMERA}/chunk-000/file-000.mp4": film("mp4", 0, firsts[-1], SIZE),
    }
    keys = {
        "codebase_version": "v3.0",
        "data_path": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
        "video_path": "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
    }
    return keys, files
