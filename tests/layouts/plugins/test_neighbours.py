"""Installing a plug-in takes no dataset from a built-in format."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.layouts.plugins.plugins import LINES, audited, counts, toys
from tests.support.writers import write

pytestmark = pytest.mark.slow

RAGGED = "id,text\n1,one\n2,two\n3,three,and more\n4,four\n"


def test_a_stray_file_of_its_own_does_not_make_broken_tables_its_labels(lab, data, site):
    write(data / "train.csv", RAGGED)
    write(data / "cache.toy", toys(50))
    lab.register()
    assert audited(lab, code=1)["format"] == "csv"


def test_a_short_signature_takes_a_built_in_extension_only_where_it_is_stated(lab, data, site):
    site.add("short", f"    signature = b'id,'{LINES}")
    write(data / "train.csv", RAGGED)
    lab.register()
    assert audited(lab, "--no-record", code=1)["format"] == "csv"
    lab.register(format="short")
    assert counts(audited(lab)) == {"train": 5}


def test_a_shared_extension_is_the_plug_ins_where_it_is_stated(lab, data, site):
    site.add("rival", f"    extensions = ('csv',){LINES}")
    write(data / "train.csv", RAGGED)
    lab.register()
    assert audited(lab, "--no-record", code=1)["format"] == "csv"
    lab.register(format="rival")
    assert counts(audited(lab)) == {"train": 5}


def test_a_format_that_is_built_on_another_is_known_by_its_extension(lab, data, site):
    site.add("wrapped", "def records(self, file, options):\n    yield {'all': file.read()}")
    pq.write_table(pa.table({"x": range(9)}), data / "train.wrapped")
    lab.register()
    assert counts(audited(lab)) == {"train": 1}
