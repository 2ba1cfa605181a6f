"""When an incident calls for a message, and what is news."""

from datetime import UTC, datetime, timedelta

import pytest

from auditor.core.alert import Extent
from auditor.core.finding import finding
from auditor.core.problem import Problem
from auditor.core.vocabulary import Code, Depth, Status
from auditor.rules.announcing import after_telling, due, extent_of, news, remembered

NOON = datetime(2026, 12, 3, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("change", "event"),
    [
        ({}, None),
        ({"announced_at": None}, "opened"),
        ({"announced_at": None, "resolved": True}, None),
        ({"resolved": True}, "recovered"),
        ({"has_news": True}, "changed"),
        ({"announced_at": NOON - timedelta(days=1)}, "reminder"),
        ({"announced_at": NOON + timedelta(days=30)}, "reminder"),
        ({"announced_at": NOON - timedelta(days=1), "acknowledged": True}, None),
    ],
)
def test_when_a_message_is_due(change, event):
    usual = {"announced_at": NOON, "has_news": False, "acknowledged": False, "resolved": False}
    assert due(NOON, **usual | change) == event


def hit(files, code="file_corrupt", split="train"):
    return [finding(Code(code), "", split=split, file=file and f"{split}/{file}") for file in map(_name, files)]


def _name(number):
    return None if number is None else f"{number:04}"


def extent(findings):
    problems = [Problem(each.split, Depth.SCAN, Status.FAILED, (each.code,), 1, NOON) for each in findings]
    return extent_of(problems, {1: (findings, [each.file for each in findings if each.file])})


SHORT = hit([None], "size_mismatch")
# What each run finds, and which of the runs after the first make a message.
STORIES = {
    "more detail": ([hit([1], "file_changed"), hit([1], "file_truncated") + SHORT], []),
    "more detail of very many": ([hit(range(900), "file_changed"), hit(range(900), "file_truncated")], []),
    "doubling": ([hit(range(n)) for n in (1, 2, 3, 4, 7, 8)], [1, 3, 5]),
    "doubling of very many": ([hit(range(n)) for n in (150, 299, 300, 599, 600)], [2, 4]),
    "another split": ([hit(range(9)), hit(range(9)) + hit([1], split="test")], [1]),
    "another kind in another file": ([hit(range(9)), hit(range(9)) + hit([9], "file_missing")], [1]),
    "a kind that names no file": ([hit([1]), hit([1]) + hit([None], "split_missing")], [1]),
    "a file behind a short count": ([SHORT, SHORT + hit([1])], [1]),
    "another file, as the first is mended": ([hit([1]), hit([2])], [1]),
    "the same files, now and then": ([hit(range(4)), hit([0]), hit(range(4))], []),
    "a relapse after most were mended": ([hit(range(900)), hit([0]), hit([0, 901])], [2]),
    "a mended split, again": (
        [hit(range(9)) + hit([1], split="test"), hit(range(9)), hit(range(9)) + hit([2], split="test")],
        [2],
    ),
}


@pytest.mark.parametrize("name", STORIES)
def test_what_is_news(name):
    (first, *later), expected = STORIES[name]
    told, messages = extent(first), []
    for number, found in enumerate(map(extent, later), 1):
        told = remembered(told, found)
        if news(told, found):
            messages.append(number)
            told = after_telling(told, found)
    assert messages == expected


def test_a_mount_that_hangs_and_then_vanishes_is_one_fault():
    assert not news(Extent(["timeout"]), Extent(["path_unavailable"]))
    assert news(Extent(["timeout"]), Extent(["reader_failed"]))
