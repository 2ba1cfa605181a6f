"""What holds for every format holds for every type."""

import pytest

from auditor.layouts.installed import FORMATS
from auditor.plugin import Conformance
from auditor.readers.file_types import CheckedType
from tests.readers.checked.specimens import CHECKED, FORMS

pytestmark = pytest.mark.slow


class TestTypes(Conformance):
    specimens = (*CHECKED.values(), *FORMS)


def test_every_type_has_a_specimen():
    types = FORMATS.file_types()
    shown = {types.checked_by_name(name) for name in (*CHECKED, "a.txt")}
    assert shown >= {each for each in types.every if isinstance(each, CheckedType)}
