"""One module or folder for each format. Nothing outside this package knows one of them."""

from auditor.formats.array_record import ArrayRecord
from auditor.formats.arrow import Arrow
from auditor.formats.audiofolder import AudioFolder
from auditor.formats.coco import Coco
from auditor.formats.csv import Csv
from auditor.formats.files import AnyTree
from auditor.formats.idx import Idx
from auditor.formats.imagefolder import ImageFolder
from auditor.formats.jsonl import JsonLines
from auditor.formats.lerobot import LeRobot
from auditor.formats.listings import Listings
from auditor.formats.numpy import NumPy
from auditor.formats.parquet import Parquet
from auditor.formats.segmentation import Segmentation
from auditor.formats.tfds import Tfds
from auditor.formats.tfds.versions import published_place
from auditor.formats.tfrecord import TFRecord
from auditor.formats.tfrecord.frames import SCANNER
from auditor.formats.videofolder import VideoFolder
from auditor.formats.voc import Voc
from auditor.formats.webdataset import WebDataset
from auditor.formats.yolo import Yolo
from auditor.planning.known_formats import KnownFormats
from auditor.plugin_host.loading import InstalledPlugins

__all__ = ["FORMATS", "SCANNER", "published_place"]

# Where two could fit a file, the earlier wins: a TFRecord may start like anything, and JSON has even commas too.
_BUILT_IN = (
    TFRecord(), Tfds(), ImageFolder(), Parquet(), Arrow(), ArrayRecord(), NumPy(), WebDataset(), Idx(), AudioFolder(),
    VideoFolder(), JsonLines(), Csv(), Coco(), Yolo(), Voc(), Segmentation(), LeRobot(), AnyTree(),
)  # fmt: skip
FORMATS = KnownFormats(_BUILT_IN, InstalledPlugins(_BUILT_IN), Listings())
