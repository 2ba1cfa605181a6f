"""The list of all file types and layouts. Code above this package names none of them."""

import os

from auditor.core.spec import Published
from auditor.layouts.arrays.hdf5 import Hdf5Layout
from auditor.layouts.arrays.idx import IdxLayout
from auditor.layouts.arrays.numpy import NumPyLayout
from auditor.layouts.arrays.zarr import Zarr
from auditor.layouts.hub.arrow import ArrowLayout
from auditor.layouts.lerobot import LeRobot
from auditor.layouts.listings import Listings
from auditor.layouts.lmdb import LmdbLayout
from auditor.layouts.plain import JsonLayout, TextLayout
from auditor.layouts.plugins.loading import InstalledPlugins
from auditor.layouts.recording_folders import RecordingLayout
from auditor.layouts.streaming.litdata import LitData
from auditor.layouts.streaming.mds import Mds
from auditor.layouts.streaming.megatron import Megatron
from auditor.layouts.streaming.tokens import TokensLayout
from auditor.layouts.tables.delta import Delta
from auditor.layouts.tables.lance import Lance
from auditor.layouts.tables.parquet import ParquetLayout
from auditor.layouts.tars import TarLayout, WebDatasetLayout
from auditor.layouts.tfds import versions
from auditor.layouts.tfds.layout import Tfds
from auditor.layouts.vision.cifar.layout import Cifar
from auditor.layouts.vision.class_folders import ImageFolderLayout
from auditor.layouts.vision.coco.layout import Coco
from auditor.layouts.vision.segmentation.layout import Segmentation
from auditor.layouts.vision.voc.layout import Voc
from auditor.layouts.vision.yolo.layout import Yolo
from auditor.plan.discovery import Discovered
from auditor.plan.known_formats import KnownFormats
from auditor.plan.roots import Bounds, discover
from auditor.readers.any_file import AnyTree
from auditor.readers.archives.types import Lmdb, Tar, Zip
from auditor.readers.arrays.types import Hdf5, Idx, NumPy, Tokens
from auditor.readers.examples.tfrecord.frames import SCANNER
from auditor.readers.examples.types import ArrayRecord, TFRecord, WebDataset
from auditor.readers.file_types import FileTypes
from auditor.readers.media.types import AudioFolder, ImageFolder, VideoFolder
from auditor.readers.scans.types import Dicom, Nifti
from auditor.readers.sensors.types import Mcap, Pcd, Ply, Sweep
from auditor.readers.tables.types import Arrow, Parquet
from auditor.readers.tensors.types import Pickle, Safetensors
from auditor.readers.text.types import Csv, Json, JsonDocuments, JsonLines, SideText, Text, TextDocuments, Xml, Yaml
from auditor.storage.tree import Progress

__all__ = ["FORMATS", "SCANNER", "datasets_under", "published_place"]

# Where two could fit a file, the earlier wins: a TFRecord may start like anything, and JSON has even commas too.
_TYPES = (
    TFRecord(), ImageFolder(), Parquet(), Arrow(), ArrayRecord(), NumPy(), WebDataset(), Idx(), AudioFolder(),
    VideoFolder(), JsonLines(), Json(), Csv(), Hdf5(), Lmdb(), Tokens(), Zip(), Tar(), Text(),
)  # fmt: skip
_CHECKED = (Safetensors(), Pickle(), Nifti(), Dicom(), Ply(), Pcd(), Sweep(), Mcap(), SideText(), Xml(), Yaml())
# For the types whose files need more than the usual rule to fall into splits.
_LAYOUTS = (
    ImageFolderLayout(), RecordingLayout(AudioFolder.name), RecordingLayout(VideoFolder.name), ParquetLayout(),
    ArrowLayout(), NumPyLayout(), IdxLayout(), Hdf5Layout(), LmdbLayout(), TokensLayout(), WebDatasetLayout(),
    TarLayout(), TextLayout(), JsonLayout(),
)  # fmt: skip
_WITH_OWN_READERS = (
    Tfds(), Coco(), Yolo(), Voc(), Segmentation(), LeRobot(), Delta(), Lance(), Zarr(), Mds(), LitData(),
    Megatron(), Cifar(),
)  # fmt: skip
_FILE_TYPES = FileTypes((*_CHECKED, *_TYPES))
_BUILT_IN = (*_TYPES, *_WITH_OWN_READERS, AnyTree(_FILE_TYPES))
_NO_FORMATS = (*_CHECKED, Listings(_FILE_TYPES), TextDocuments(), JsonDocuments())
FORMATS = KnownFormats(_BUILT_IN, _LAYOUTS, InstalledPlugins(_BUILT_IN), _NO_FORMATS)


def published_place(published: Published, folder: str) -> str:
    """Where in a folder of downloads a dataset of the catalog lies. TFDS's place comes first."""
    if os.path.isdir(place := versions.published_place(published, folder)) and place != os.path.expanduser(folder):
        folder = place
    usual = (name for each in (*_LAYOUTS, *_WITH_OWN_READERS) for name in each.usual_folders.get(published.name, ()))
    return next(filter(os.path.isdir, (os.path.join(os.path.expanduser(folder), name) for name in usual)), place)


def datasets_under(bounds: Bounds, root: str, progress: Progress) -> Discovered:
    return discover(root, FORMATS, bounds, progress)
