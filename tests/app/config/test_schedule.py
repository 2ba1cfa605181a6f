from datetime import UTC, datetime, time, timedelta

import pytest

from auditor.rules.schedule import Schedule, checked, within


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def slots(expression, start, count, zone="UTC"):
    schedule, found = Schedule(checked(expression), zone, utc(start)), [utc(start)]
    for _ in range(count):
        found.append(schedule.next_after(found[-1]))
        assert schedule.latest(found[-1]) == schedule.latest(found[-1] + timedelta(seconds=1)) == found[-1]
    return [f"{each:%m-%d %H:%M}" for each in found[1:]]


@pytest.mark.parametrize("day", ["0", "7", "sun", "SUN"])
def test_sunday_is_0_and_7(day):
    assert slots(f"0 3 * * {day}", "2026-01-01", 1) == ["01-04 03:00"]


def test_the_two_day_fields_are_alternatives():
    assert slots("0 0 6 * mon", "2026-01-01", 3) == ["01-05 00:00", "01-06 00:00", "01-12 00:00"]


def test_a_job_fires_once_when_clocks_go_back():
    assert slots("30 2 * * *", "2026-10-24 12:00", 2, "Europe/Berlin") == ["10-25 00:30", "10-26 01:30"]


def test_no_day_is_skipped_when_clocks_go_forward():
    assert slots("@daily", "2026-03-28 12:00", 3, "Europe/Berlin") == ["03-28 23:00", "03-29 22:00", "03-30 22:00"]
    assert slots("30 2 * * *", "2026-03-28 12:00", 2, "Europe/Berlin") == ["03-29 01:00", "03-30 00:30"]


def test_an_interval_starts_at_once_and_of_missed_slots_only_the_last_counts():
    schedule = Schedule("every 7d", "UTC", utc("2026-01-01"))
    assert [schedule.latest(utc(day)) for day in ("2026-01-01", "2026-01-30")] == [utc("2026-01-01"), utc("2026-01-29")]


@pytest.mark.parametrize(
    ("expression", "overdue"),
    [("every 3s", "2026-01-01 00:15:03"), ("every 6h", "2026-01-01 12:00"), ("0 2 * * *", "2026-01-02 02:00")],
)
def test_overdue_is_a_whole_interval_late_and_at_least_15_minutes(expression, overdue):
    assert Schedule(expression, "UTC", utc("2026-01-01")).overdue_at(utc("2026-01-01 00:00:01")) == utc(overdue)


def test_a_window_may_span_midnight_in_its_time_zone():
    inside = [hour for hour in range(24) if within((time(22), time(2)), "Asia/Tokyo", utc(f"2026-01-01 {hour:02d}:00"))]
    assert inside == [13, 14, 15, 16]
