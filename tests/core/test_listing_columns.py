"""A listing's columns behave as the sorted rows would."""

import pickle
import random

import pytest

from auditor.core.listing import Entries
from auditor.core.plan import Entry


def rows_of(seed, count):
    chance = random.Random(seed)
    names = ["/".join(chance.choices(["a", "a.b", "a0", "a b", "\udcff"], k=3)) + str(at) for at in range(count)]
    return [Entry(name, chance.randrange(1 << 40), chance.randrange(1 << 62), "file", 7) for name in names]


@pytest.mark.parametrize("count", [0, 1, 1024, 2500])
def test_columns_give_the_rows_in_order(count):
    rows = rows_of(count, count)
    entries, ordered = Entries.of(rows), sorted(rows)
    assert (list(entries), list(entries[1:-1:3])) == (ordered, ordered[1:-1:3])
    assert list(entries.inside("a")) == [each for each in ordered if each.name.startswith("a/")]
    assert [entries.named(each.name) for each in rows] == rows
    assert (entries.named("a"), entries.named("\U0010ffff")) == (None, None)


def test_a_selection_of_a_selection():
    ordered = sorted(rows := rows_of(1, 300))
    entries = Entries.of(rows)
    odd = entries.where(size % 2 for size in entries.column("size"))
    groups = odd.grouped(size % 3 for size in odd.column("size"))
    assert list(groups[2]) == [each for each in ordered if each.size % 6 == 5]
    assert pickle.loads(pickle.dumps(groups[2][:2])) == tuple(groups[2])[:2]
    assert len(pickle.dumps(groups[2][:2])) < len(pickle.dumps(entries)) / 20


def test_a_time_beyond_64_bits_is_kept():
    rows = [*rows_of(2, 1500), Entry("late", 1, 1 << 64), *rows_of(3, 1)]
    assert list(Entries.of(rows)) == sorted(rows)
