"""Lists of files in plain text, whose fields have spaces between them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from auditor.core import names
from auditor.layouts.listings.fields import has_media_ending
from auditor.layouts.locating import as_path
from auditor.readers.text.table_rows import Row

_TITLES = 2  # lines


def is_spaced(sample: Sequence[str]) -> bool:
    """Whether the first field ends at a space, and not at a bar, a tab or a comma."""
    words = [line.strip().partition(" ")[0] for line in sample if line.strip()]
    are_apart = (any(mark in line for mark in "|\t") for line in sample if line.strip())
    return 2 * sum("," in word or apart for word, apart in zip(words, are_apart, strict=True)) <= len(words)


def rows_of(sample: Sequence[str], rest: Iterator[str], is_stem: Callable[[str], bool]) -> Iterator[Row]:
    """A row has its files, or else its first word, which may be an identifier."""
    first_rows = [words for line in sample if (words := line.split())]
    start, has_names = _words_before_the_path(first_rows, is_stem), _most_have_names(first_rows)
    for number, line in enumerate(chain(sample, rest), 1):
        if not (words := line.split()) or words[0].startswith("#"):
            continue
        if ends := [at for at, word in enumerate(words) if has_media_ending(word)]:
            files = [" ".join(words[min(start, ends[0]) : ends[0] + 1]), *(words[at] for at in ends[1:])]
            yield Row(f"line {number}", {str(at): each for at, each in enumerate(files) if "://" not in each})
        elif not (has_names or (number <= _TITLES and _is_a_title(words[0], first_rows[-1][0], is_stem))):
            yield Row(f"line {number}", {"0": words[0]})


def _most_have_names(rows: Sequence[Sequence[str]]) -> bool:
    return 2 * sum(any(map(has_media_ending, words)) for words in rows) > len(rows)


def _is_a_title(word: str, identifier: str, is_stem: Callable[[str], bool]) -> bool:
    """Such as a header, or the number of rows."""
    has_digits = [any(map(str.isdigit, each)) for each in (word, identifier)]
    is_unlike = has_digits[0] != has_digits[1] or (word.isdigit() and len(word) != len(identifier))
    return is_unlike and not is_stem(names.base(word))


def _words_before_the_path(sample: Sequence[Sequence[str]], is_stem: Callable[[str], bool]) -> int:
    """In `7 my cat.jpg` there may be none, one or two. The names of the files tell."""
    ends = [
        (words, at) for words in sample for at in [at for at, word in enumerate(words) if has_media_ending(word)][:1]
    ]
    for words, end in ends:
        starts = (
            at for at in range(end, -1, -1) if is_stem(names.stem(names.base(as_path(" ".join(words[at : end + 1])))))
        )
        if (start := next(starts, end)) < end:
            return min(start, *(at for _, at in ends))
    return min((at for _, at in ends), default=0)
