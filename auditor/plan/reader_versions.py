"""A digest of the code that reads a dataset. Unlike a version number, nobody can forget to bump it."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from blake3 import blake3

from auditor.core.plan import Plan
from auditor.core.version import VERSION
from auditor.plan.known_formats import KnownFormats

_PACKAGE = Path(__file__).parent.parent
_READING = ("core", "storage", "readers", "plan", "layouts", "decode", "run")


def digest_of_code(version: str, files: Iterable[Path]) -> str:
    digest = blake3(version.encode())
    for file in sorted(files):
        digest.update(file.read_bytes())
    return digest.hexdigest(16)


@cache
def _own() -> str:
    return digest_of_code(VERSION, (file for name in _READING for file in (_PACKAGE / name).rglob("*.py")))


def reader_version(plan: Plan, formats: KnownFormats) -> str:
    readers = sorted({shard.reader for shard in plan.shards()})
    return " ".join((_own(), *filter(None, (formats.named(name).version for name in readers))))
