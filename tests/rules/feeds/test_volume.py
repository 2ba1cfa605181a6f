"""Counts and blanks against comparable partitions."""

from datetime import timedelta

import pytest

from auditor.core.observation import Observation
from auditor.core.sketch import Sketch
from tests.support.feeds import MONDAY, by_day, reviewed, simulated_year

WEEK = [900, 910, 880, 930, 850, 300, 310]


def review_of(values, **options):
    return reviewed(by_day(values), MONDAY + timedelta(days=len(values), hours=13), **options)


def unusual(values, **options):
    """The numbers of the days."""
    names = list(by_day(values))
    return [names.index(each.file) for each in review_of(values, **options).findings]


def with_nulls(shares, rows=1000):
    return [Observation(rows, sketches={"x": Sketch(rows, round(rows * (1 - each)))}) for each in shares]


def test_the_message_gives_the_figures():
    values = WEEK * 4 + [900, 910, 880, 35]
    values[3], values[17] = 850, 890
    (found,) = review_of(values).findings
    assert found.message.startswith("2026-02-05.jsonl has 35 records; the last four Thursdays had 850 to 930.")


@pytest.mark.parametrize(("rows", "days"), [(290, [28]), (0, [28]), (2800, [28]), (600, []), (1500, [])])
def test_a_weekend_sized_monday(rows, days):
    assert unusual([*WEEK * 4, rows, 900]) == days


def test_nothing_is_said_without_two_comparable_partitions():
    assert unusual([*WEEK, 900, 9]) == []
    assert unusual([*WEEK * 2, 9]) == [14]


def test_fast_growth_hides_no_short_day_and_its_end_is_no_fault():
    growing = [round(WEEK[at % 7] * 1.05**at) for at in range(42)]
    assert unusual(growing) == unusual(growing + growing[-7:] * 5) == []
    assert unusual([*growing[:-1], growing[-1] // 4]) == [41]


@pytest.mark.parametrize("first", [3, 90_000])
def test_an_odd_first_partition_spoils_nothing(first):
    assert unusual([first, *(WEEK * 4)[1:]]) == []


def test_small_counts_do_not_alarm():
    assert unusual([5] * 28 + [1, 14]) == []


def test_a_lasting_drop_is_reported_for_a_week_and_not_for_ever():
    assert unusual(WEEK * 4 + [each // 10 for each in WEEK] * 6) == list(range(28, 35))


def test_two_accepted_days_make_a_new_level_and_one_does_not():
    values = WEEK * 4 + [each // 10 for each in WEEK] * 6
    assert unusual(values[:30], accepted=review_of(values[:29]).state.objections) == [29]
    accepted = review_of(values[:30]).state.objections
    assert unusual(values, accepted=accepted) == []
    assert unusual([*values, 9, 91, 880], accepted=accepted) == [70, 72]


def test_after_accepted_holidays_the_old_level_is_back():
    values = [*WEEK * 4, 90, 91, *WEEK[2:], *WEEK, 90]
    assert unusual(values, accepted=review_of(values[:30]).state.objections) == [42]


def test_hours_are_held_against_the_same_hour_of_like_days():
    hours = [MONDAY + timedelta(hours=at) for at in range(24 * 10)]
    files = {
        f"{each:%FT%H}.csv": (2000 if 8 <= each.hour < 20 else 200) // (5 if each.weekday() > 4 else 1)
        for each in hours
    }
    files["2026-01-13T09.csv"] = 200
    (found,) = reviewed(files, hours[-1] + timedelta(hours=2), every=3600, late=3600).findings
    assert found.message.startswith("2026-01-13T09.csv has 200 records; the last four working days at 09:00 had 2000.")


@pytest.mark.parametrize(
    ("usual", "share", "rows", "days"),
    [(0, 0.5, 1000, [28]), (0.85, 1, 1000, [28]), (0.1, 0.25, 1000, []), (0.6, 0, 1000, []), (0.2, 0.6, 10, [])],
)
def test_a_rise_in_blanks(usual, share, rows, days):
    assert unusual(with_nulls([usual] * 28 + [share, usual], rows)) == days


def test_blanks_may_have_a_weekly_rhythm():
    weeks = [0, 0, 0, 0, 0, 0.7, 0.7] * 4
    assert unusual(with_nulls([*weeks, 0.7])) == [28]


def test_a_field_that_was_given_up_needs_accepting_twice_at_most():
    values = with_nulls([0] * 28 + [1] * 40)
    assert unusual(values, accepted=review_of(values[:30]).state.objections) == []


@pytest.mark.parametrize("seed", range(4))
def test_a_simulated_year(seed):
    shards, now, faults = simulated_year(seed, faults=10)
    named = {each.file for each in reviewed(shards, now).findings}
    assert named <= faults.keys()
    assert len(named) >= 9
