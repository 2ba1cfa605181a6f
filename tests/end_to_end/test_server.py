"""A few busy days of the benchmark's year."""

import pytest

from tests.support.server_year import FAULTS, WORK, played, wrong_outcomes

pytestmark = pytest.mark.slow


def test_work_is_told_from_damage(lab):
    server = played(lab, seed=0, datasets=11, days=9, events_a_day=9, newcomers=1)
    assert {each.kind for each in server.events} >= {*WORK, *FAULTS}
    assert {what: own for what, (own, _) in wrong_outcomes(server.events).items() if own} == {}
    assert server.unasked == []
    assert server.new_data == {str(lab.data / list(server.datasets)[-1]): 1}
