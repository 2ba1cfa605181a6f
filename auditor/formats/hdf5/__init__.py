"""HDF5, and what is built on it, such as NetCDF-4."""

import re
from collections.abc import Iterator, Sequence

from auditor.formats.hdf5 import layout
from auditor.model.options import Settings
from auditor.model.plan import Layout
from auditor.model.traits import Traits
from auditor.planning.file_types import Holds
from auditor.planning.format import Format
from auditor.planning.survey import Survey
from auditor.reading.first_axes import RecordOption
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class Hdf5(Format):
    name = "hdf5"
    record = "a row, where the arrays agree on their first axis; else a file"
    aliases = ("h5",)
    options = RecordOption
    traits = Traits(tabular=True, dialect=("record",))
    ending = r"\.(h5|hdf5|he5)"
    compressible = False
    signature = re.compile(rb"\x89HDF\r\n\x1a\n")
    holds = Holds.ARRAYS
    requires = ("h5py",)

    def describe(self, head: bytes) -> str:
        return "an HDF5 file"

    def plan(self, survey: Survey) -> Layout:
        return layout.plan(survey, self)

    def dialect(self, readings: Sequence[Reading], *, thorough: bool) -> Settings:
        from auditor.formats.hdf5 import reader

        return {"record": reader.record_of_split(readings, thorough=thorough)}

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.hdf5 import reader

        return reader.read(reading)
