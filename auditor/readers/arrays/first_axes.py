"""What a record is among named arrays: a row if they agree on their first axis, else the whole file or store."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from auditor.core.splits import SPLIT_WORD
from auditor.core.text import some

Record = Literal["row", "file"]
Lengths = Mapping[str, int]
"""The first-axis length of each array that has an axis, by name."""

_MOST_COLUMNS = 256  # more arrays than this are records themselves, as with one for each image
_NEARLY_ALL = 0.75  # of the files. The others are then damaged
_NEARLY_EQUAL = 0.9
_LOOKUP = re.compile(r"(^|[/_])(classes|(class|label|feature)_names|vocab(ulary)?|mean|std)$", re.I)
_ROLE = re.compile(r"(^|[/_])(x|y|images?|inputs?|features?|data|labels?|targets?)$", re.I)


def telling(lengths: Lengths, declared: Collection[str]) -> Lengths:
    """The arrays that decide the row count: the declared ones, or else all but short class lists and statistics."""
    named = {
        name: rows for name, rows in lengths.items() if any(f"{each}/".startswith(f"{name}/") for each in declared)
    }
    most = max(lengths.values(), default=0)
    return (
        named
        or {name: rows for name, rows in lengths.items() if 2 * rows > most or not _LOOKUP.search(name)}
        or lengths
    )


def record_of(files: Sequence[Lengths]) -> Record:
    agreeing = [len(set(each.values())) == 1 and len(each) <= _MOST_COLUMNS for each in files if each]
    return "row" if sum(agreeing) > _NEARLY_ALL * len(agreeing) else "file"


def disagreement(lengths: Lengths) -> str | None:
    """Describes unequal lengths, or returns None. The text continues a sentence that starts with the file's name."""
    if len(set(lengths.values())) < 2:
        return None
    (short, fewest), (long, most) = (pick(lengths.items(), key=lambda pair: pair[1]) for pick in (min, max))
    return f"has {most} rows in `{long}`, but {fewest} in `{short}`."


def near_miss(lengths: Lengths) -> str | None:
    """Like `disagreement`, but only for arrays that look as if they were meant to agree."""
    if len(splits := sorted({word.lower() for name in lengths for word in SPLIT_WORD.findall(name)})) > 1:
        return f"holds arrays of several splits: {some(splits)}."
    with_roles = {name: rows for name, rows in lengths.items() if _ROLE.search(name)}
    are_siblings = len({name.rpartition("/")[0] for name in with_roles}) == 1
    is_a_grid = {name.rpartition("/")[2].lower() for name in with_roles} >= {"x", "y"} and len(lengths) > 2
    if are_siblings and not is_a_grid and len(with_roles) > 1:
        return disagreement(with_roles) or disagreement(lengths)
    counts = Counter(lengths.values())
    is_near = len(counts) == 2 and min(counts) >= _NEARLY_EQUAL * max(counts) and len(lengths) <= _MOST_COLUMNS
    return disagreement(lengths) if is_near else None


AS_ONE_RECORD = "So it is counted as one record. To count rows, set `record: row` or name arrays under `features`."
