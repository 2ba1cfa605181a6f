"""One module or folder for each format. Nothing outside this package knows one of them."""

import os

from auditor.formats.array_record import ArrayRecord
from auditor.formats.arrow import Arrow
from auditor.formats.audiofolder import AudioFolder
from auditor.formats.cifar import Cifar
from auditor.formats.coco import Coco
from auditor.formats.csv import Csv
from auditor.formats.delta import Delta
from auditor.formats.files import AnyTree
from auditor.formats.hdf5 import Hdf5
from auditor.formats.idx import Idx
from auditor.formats.imagefolder import ImageFolder
from auditor.formats.json import Json
from auditor.formats.jsonl import JsonLines
from auditor.formats.lance import Lance
from auditor.formats.lerobot import LeRobot
from auditor.formats.listings import Listings
from auditor.formats.litdata import LitData
from auditor.formats.lmdb import Lmdb
from auditor.formats.mds import Mds
from auditor.formats.megatron import Megatron
from auditor.formats.numpy import NumPy
from auditor.formats.parquet import Parquet
from auditor.formats.segmentation import Segmentation
from auditor.formats.tar import Tar
from auditor.formats.tfds import Tfds, versions
from auditor.formats.tfrecord import TFRecord
from auditor.formats.tfrecord.frames import SCANNER
from auditor.formats.tokens import Tokens
from auditor.formats.videofolder import VideoFolder
from auditor.formats.voc import Voc
from auditor.formats.webdataset import WebDataset
from auditor.formats.yolo import Yolo
from auditor.formats.zarr import Zarr
from auditor.formats.zip import Zip
from auditor.model.spec import Published
from auditor.planning.file_checks import Types
from auditor.planning.known_formats import KnownFormats
from auditor.plugin_host.loading import InstalledPlugins

__all__ = ["FORMATS", "SCANNER", "published_place"]

# Where two could fit a file, the earlier wins: a TFRecord may start like anything, and JSON has even commas too.
_TYPED = (
    TFRecord(), Tfds(), ImageFolder(), Parquet(), Arrow(), ArrayRecord(), NumPy(), WebDataset(), Idx(), AudioFolder(),
    VideoFolder(), JsonLines(), Json(), Csv(), Coco(), Yolo(), Voc(), Segmentation(), LeRobot(), Delta(), Lance(),
    Hdf5(), Zarr(), Lmdb(), Mds(), LitData(), Megatron(), Tokens(), Zip(), Tar(), Cifar(),
)  # fmt: skip
_TYPES = Types(_TYPED)
_BUILT_IN = (*_TYPED, AnyTree(_TYPES))
FORMATS = KnownFormats(_BUILT_IN, InstalledPlugins(_BUILT_IN), Listings(_TYPES))


def published_place(published: Published, folder: str) -> str:
    """Where in a folder of downloads a dataset of the catalog lies. TFDS's place comes first."""
    if os.path.isdir(place := versions.published_place(published, folder)) and place != os.path.expanduser(folder):
        folder = place
    usual = (name for each in _BUILT_IN for name in each.usual_folders.get(published.name, ()))
    return next(filter(os.path.isdir, (os.path.join(os.path.expanduser(folder), name) for name in usual)), place)
