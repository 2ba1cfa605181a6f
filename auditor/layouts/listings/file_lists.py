"""Lists of files in plain text, whose fields have spaces between them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from auditor.core import names
from auditor.layouts.listings.fields import has_media_ending
from auditor.layouts.locating import as_path
from auditor.readers.text.table_rows import Row


def is_spaced(sample: Sequence[str]) -> bool:
    """Whether the first field ends at a space, and not at a bar, a tab or a comma."""
    words = [line.strip().partition(" ")[0] for line in sample if line.strip()]
    are_apart = (any(mark in line for mark in "|\t") for line in sample if line.strip())
    return 2 * sum("," in word or apart for word, apart in zip(words, are_apart, strict=True)) <= len(words)


def rows_of(sample: Sequence[str], rest: Iterator[str], is_stem: Callable[[str], bool]) -> Iterator[Row]:
    """A row has its files, or else its first word, which may be an identifier."""
    start = _words_before_the_path([line.split() for line in sample], is_stem)
    for number, line in enumerate(chain(sample, rest), 1):
        if (words := line.split()) and not words[0].startswith("#"):
            ends = [at for at, word in enumerate(words) if has_media_ending(word)]
            files = [" ".join(words[min(start, end) : end + 1]) for end in ends[:1]] + [words[at] for at in ends[1:]]
            yield Row(f"line {number}", {str(at): each for at, each in enumerate(files or words[:1])})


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
