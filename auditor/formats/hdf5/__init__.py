"""HDF5, and what is built on it, such as NetCDF-4."""

import re
from collections.abc import Iterator, Sequence

from auditor.formats.hdf5 import layout
from auditor.model.options import Settings
from auditor.model.plan import Entry, Layout
from auditor.model.traits import Traits
from auditor.planning import names
from auditor.planning.file_types import FileTypes, Kinds, hand_over, others_than
from auditor.planning.format import Format
from auditor.planning.survey import Survey
from auditor.reading.first_axes import RecordOption
from auditor.reading.shard import Reading
from auditor.records.blocks import Block

_OUTNUMBERED = 10
_MOST_MODELS = 3
_OF_CHECKPOINTS = re.compile(r"(^|/)(checkpoints?|ckpts?|weights)/", re.I)
_OF_A_MODEL = re.compile(r"(?<![a-z])(model|weights|checkpoint|ckpt|stats|statistics|mean)(?![a-z])", re.I)


def _without_models(entries: list[Entry]) -> list[Entry]:
    """Many files that are named so are data all the same, as 3D models are."""
    rest = [each for each in entries if not _OF_CHECKPOINTS.search(each.name)]
    data = [each for each in rest if not _OF_A_MODEL.search(names.base(each.name))]
    return data if len(rest) - len(data) <= _MOST_MODELS else rest


class Hdf5(Format):
    name = "hdf5"
    record = "a row, where the arrays agree on their first axis; else a file"
    aliases = ("h5",)
    options = RecordOption
    traits = Traits(tabular=True, dialect=("record",))
    ending = r"\.(h5|hdf5|he5)"
    compressible = False
    signature = re.compile(rb"\x89HDF\r\n\x1a\n")
    requires = ("h5py",)

    def describe(self, head: bytes) -> str:
        return "an HDF5 file"

    def settle(self, kinds: Kinds, types: FileTypes, stated: str | None) -> None:
        """A few of them beside other data are a model, or features that were made from it."""
        if stated not in (None, self.name):  # as opaque files, they are in no split and get a warning
            hand_over(kinds, self, types.opaque)
            return
        others = others_than(self, kinds)
        if all(kind.traits.text for kind in others) and ((own := _without_models(kinds[self])) or others):
            kinds[self] = own
        if stated or not (own := kinds[self]):
            return
        are_splits = all(names.split_of(each.name, ()) for each in own)
        for kind, entries in others.items():
            if kind.traits.files_are_records:
                gives_way = len(own) < len(entries)
            elif kind.traits.text:
                gives_way = len(own) < len(entries) and not are_splits
            else:
                is_rival = not are_splits or any(names.split_of(each.name, ()) for each in entries)
                gives_way = is_rival and len(own) < _OUTNUMBERED * len(entries)
                if not is_rival:  # such as mean.npy beside train.h5
                    hand_over(kinds, kind, None)
            if gives_way:
                hand_over(kinds, self, types.opaque)
                return

    def plan(self, survey: Survey) -> Layout:
        return layout.plan(survey, self)

    def dialect(self, readings: Sequence[Reading], *, thorough: bool) -> Settings:
        from auditor.formats.hdf5 import reader

        return {"record": reader.record_of_split(readings, thorough=thorough)}

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.hdf5 import reader

        return reader.read(reading)
