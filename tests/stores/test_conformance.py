"""What holds for every format holds for the stores."""

import pytest

from auditor.formats import FORMATS
from auditor.plugin import Conformance
from tests.formats.specimens import LABELLED, SPECIMENS
from tests.stores.specimens import STORES

pytestmark = pytest.mark.slow


class TestStores(Conformance):
    specimens = STORES


def test_every_format_has_a_specimen():
    assert {each.format for each in (*SPECIMENS.values(), *LABELLED, *STORES)} == FORMATS.built_in.keys() - {"tfds"}
