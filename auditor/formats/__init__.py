"""Every type of file and every layout. Nothing above this package knows one of them."""

import os

from auditor.formats.archive_types import Lmdb, Tar, Zip
from auditor.formats.array_types import Hdf5, Idx, NumPy, Tokens
from auditor.formats.arrow.layout import ArrowLayout
from auditor.formats.cifar import Cifar
from auditor.formats.coco import Coco
from auditor.formats.delta import Delta
from auditor.formats.example_types import ArrayRecord, TFRecord, WebDataset
from auditor.formats.files import AnyTree
from auditor.formats.hdf5.layout import Hdf5Layout
from auditor.formats.idx.layout import IdxLayout
from auditor.formats.lance import Lance
from auditor.formats.lerobot import LeRobot
from auditor.formats.listings import Listings
from auditor.formats.litdata import LitData
from auditor.formats.lmdb.layout import LmdbLayout
from auditor.formats.mds import Mds
from auditor.formats.media_types import AudioFolder, ImageFolder, VideoFolder
from auditor.formats.megatron import Megatron
from auditor.formats.numpy.layout import NumPyLayout
from auditor.formats.parquet.folders import ParquetLayout
from auditor.formats.segmentation import Segmentation
from auditor.formats.table_types import Arrow, Parquet
from auditor.formats.text_types import Csv, Json, JsonLines
from auditor.formats.tfds import Tfds, versions
from auditor.formats.tfrecord.frames import SCANNER
from auditor.formats.tokens.layout import TokensLayout
from auditor.formats.voc import Voc
from auditor.formats.yolo import Yolo
from auditor.formats.zarr import Zarr
from auditor.model.spec import Published
from auditor.planning.class_folders import ImageFolderLayout
from auditor.planning.file_checks import Types
from auditor.planning.known_formats import KnownFormats
from auditor.planning.recording_folders import RecordingLayout
from auditor.planning.tars import TarLayout, WebDatasetLayout
from auditor.plugin_host.loading import InstalledPlugins

__all__ = ["FORMATS", "SCANNER", "published_place"]

# Where two could fit a file, the earlier wins: a TFRecord may start like anything, and JSON has even commas too.
_TYPES = (
    TFRecord(), ImageFolder(), Parquet(), Arrow(), ArrayRecord(), NumPy(), WebDataset(), Idx(), AudioFolder(),
    VideoFolder(), JsonLines(), Json(), Csv(), Hdf5(), Lmdb(), Tokens(), Zip(), Tar(),
)  # fmt: skip
# For the types whose files need more than the usual rule to fall into splits.
_LAYOUTS = (
    ImageFolderLayout(), RecordingLayout(AudioFolder.name), RecordingLayout(VideoFolder.name), ParquetLayout(),
    ArrowLayout(), NumPyLayout(), IdxLayout(), Hdf5Layout(), LmdbLayout(), TokensLayout(), WebDatasetLayout(),
    TarLayout(),
)  # fmt: skip
_WITH_OWN_READERS = (
    Tfds(), Coco(), Yolo(), Voc(), Segmentation(), LeRobot(), Delta(), Lance(), Zarr(), Mds(), LitData(),
    Megatron(), Cifar(),
)  # fmt: skip
_BUILT_IN = (*_TYPES, *_WITH_OWN_READERS, AnyTree(Types(_TYPES)))
FORMATS = KnownFormats(_BUILT_IN, _LAYOUTS, InstalledPlugins(_BUILT_IN), Listings(Types(_TYPES)))


def published_place(published: Published, folder: str) -> str:
    """Where in a folder of downloads a dataset of the catalog lies. TFDS's place comes first."""
    if os.path.isdir(place := versions.published_place(published, folder)) and place != os.path.expanduser(folder):
        folder = place
    usual = (name for each in (*_LAYOUTS, *_WITH_OWN_READERS) for name in each.usual_folders.get(published.name, ()))
    return next(filter(os.path.isdir, (os.path.join(os.path.expanduser(folder), name) for name in usual)), place)
