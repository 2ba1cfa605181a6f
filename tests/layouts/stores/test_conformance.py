"""What holds for every format holds for the stores."""

import pytest

from auditor.layouts.installed import FORMATS
from auditor.plugin import Conformance
from tests.layouts.stores.specimens import STORES
from tests.readers.specimens import LABELLED, SPECIMENS

pytestmark = pytest.mark.slow


class TestStores(Conformance):
    specimens = STORES


def test_every_format_has_a_specimen():
    assert {each.format for each in (*SPECIMENS.values(), *LABELLED, *STORES)} == FORMATS.built_in.keys() - {"tfds"}
