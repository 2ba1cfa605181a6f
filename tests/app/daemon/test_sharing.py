import threading
from itertools import count

import pytest

from auditor.app.daemon.sharing import Sharing


def test_those_who_ask_during_a_run_share_the_next_one():
    sharing, runs, began, may_end = Sharing(), count(1), threading.Event(), threading.Event()

    def work():
        began.set()
        may_end.wait()
        return next(runs)

    first = sharing.submit("photos", work)
    began.wait()
    later = [sharing.submit("photos", work) for _ in range(100)]
    assert not later[0].cancel()
    assert sharing.call("other", lambda: 0) == 0
    may_end.set()
    assert (first.result(), {each.result() for each in later}) == (1, {2})


def test_an_error_reaches_its_callers_and_no_later_one():
    sharing = Sharing()
    with pytest.raises(ZeroDivisionError):
        sharing.call("photos", lambda: 1 / 0)
    assert sharing.call("photos", lambda: 1) == 1
