"""A toybox is a folder whose toybox.json lists .toy files: {"train": {"a.toy": 100, "b.toy": 80}}."""

import json
from collections.abc import Iterator

from auditor.plugin import Claim, Code, Damage, Folder, Format, Shard

from .toy import Options

INDEX = "toybox.json"


class ToyBox(Format):
    name = "toybox"
    record = "one of a toy file that toybox.json lists"
    options = Options  # they reach the reader, which has the same keys

    def claim(self, folder: Folder) -> Claim:
        if INDEX in folder.files:
            return Claim(True, f"it has a {INDEX}")
        return Claim(False, f"there is no {INDEX}")

    def plan(self, folder: Folder) -> Iterator[Shard]:
        for split, counts in _index(folder).items():
            for name, records in counts.items():
                yield Shard(split, [name], records, reader="toy")


def _index(folder: Folder) -> dict[str, dict[str, int]]:
    try:
        index = json.loads(folder.read(INDEX))
    except ValueError as error:
        raise Damage(Code.METADATA_INVALID, f"is not JSON: {error}.") from None
    if not (isinstance(index, dict) and all(map(_are_counts, index.values()))):
        raise Damage(Code.METADATA_INVALID, "does not give each split's files with their counts.")
    return index


def _are_counts(counts: object) -> bool:
    return isinstance(counts, dict) and all(type(each) is int and each >= 0 for each in counts.values())
