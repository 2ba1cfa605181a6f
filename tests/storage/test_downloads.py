import random

import pytest

from auditor.core.errors import Unreadable
from auditor.core.plan import Entry
from auditor.storage import downloads


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for name, size in {"_BLOCK": 100, "_AHEAD_BYTES": 300, "_MEMORY_BYTES": 600}.items():
        monkeypatch.setattr(downloads, name, size)


def read(source, name, offset, size):
    into = memoryview(bytearray(size))
    return bytes(into[: source.read_at(name, offset, into)])


@pytest.mark.parametrize("slots", [1024, 2])
@pytest.mark.parametrize("seed", range(5))
def test_however_a_reader_jumps_it_gets_the_bytes_and_with_room_each_is_fetched_once(monkeypatch, seed, slots):
    monkeypatch.setattr(downloads, "_MOST_SPILLED", slots)
    rng, fetched = random.Random(seed), []
    files = {name: rng.randbytes(size) for name, size in zip("abcd", (5000, 1, 0, 3333), strict=True)}
    source = downloads.Downloads(
        [Entry(name, len(data)) for name, data in files.items()],
        lambda name, start, end: fetched.append(end - start) or files[name][start:end],
    )
    for name, data in files.items():
        for offset in rng.choices(range(len(data)), k=60) if data else ():
            assert data.startswith(read(source, name, offset, 70), offset)
        whole = b""
        while len(whole) < len(data):
            whole += read(source, name, len(whole), 70)
        assert whole == data
    assert (sum(fetched) == sum(map(len, files.values()))) == (slots > 2)


def test_a_failure_ahead_is_raised_for_its_own_file_alone():
    def fetch(name, start, end):
        if name == "b":
            raise Unreadable("denied")
        return bytes(end - start)

    source = downloads.Downloads([Entry(name, 5) for name in "abc"], fetch)
    assert read(source, "a", 0, 5) == read(source, "c", 0, 5) == bytes(5)
    with pytest.raises(Unreadable, match="denied"):
        read(source, "b", 0, 5)
