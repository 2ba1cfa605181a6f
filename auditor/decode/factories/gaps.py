"""Parts that a few of a pipeline's elements lack."""

from collections import Counter
from collections.abc import Collection, Iterator

from auditor.core.finding import Finding, finding
from auditor.core.limits import MAX_FEATURES
from auditor.core.text import field_name, some
from auditor.core.vocabulary import Code, Severity
from auditor.rules.marks import FEW


class Gaps:
    """Counts records by the names of their element's parts."""

    def __init__(self) -> None:
        self._records, self._firsts = Counter[tuple[str, ...]](), dict[tuple[str, ...], int]()

    def add(self, names: tuple[str, ...], first: int, size: int) -> None:
        if size and (names in self._firsts or len(self._firsts) < MAX_FEATURES):
            self._firsts.setdefault(names, first)
            self._records[names] += size

    def findings(self, declared: Collection[str]) -> Iterator[Finding]:
        having, total = Counter[str](), self._records.total()
        for names, records in self._records.items():
            having.update(dict.fromkeys(names, records))
        usual = [name for name, count in having.items() if 0 < total - count <= FEW * total and name not in declared]
        for names, first in self._firsts.items():
            if lacking := [each for each in usual if each not in names]:
                count = self._records[names]
                yield finding(
                    Code.SCHEMA_MISMATCH,
                    f"{count} of {total} records came without {some(map(field_name, lacking))}, "
                    f"the first at place {first} of the pass.",
                    "To make that an error, or to allow it, declare it.",
                    count=count,
                    feature=lacking[0],
                    severity=Severity.WARNING,
                )
