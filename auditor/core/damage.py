"""Damage that a reader finds in a file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from auditor.core.errors import Unreadable
from auditor.core.text import byte_size, quoted
from auditor.core.vocabulary import Code

T = TypeVar("T")
_REJECTIONS: tuple[type[Exception], ...] = (ValueError, OSError, EOFError)
RESTORE = "Restore the file from a good copy."
RESTORE_IF_UNMEANT = "If that is a mistake, restore what was there."  # it may be somebody's work


class Damage(Exception):
    """What is wrong with a file or a record. `what` continues a sentence that starts with the file's name.

    `complete` means that the damage hides no further records from the count.
    """

    def __init__(
        self,
        code: Code,
        what: str,
        advice: str | None = RESTORE,
        *,
        record: int | None = None,
        offset: int | None = None,
        complete: bool = False,
    ) -> None:
        super().__init__(what)
        self.code, self.what, self.advice = Code(code), what, advice
        self.record, self.offset, self.complete = record, offset, complete

    def __reduce__(self) -> tuple[Any, ...]:
        return Damage, (self.code, self.what), vars(self)


def too_large(
    what: str, limit: int, *, record: int | None = None, offset: int | None = None, skipped: bool = False
) -> Damage:
    """`skipped` says that just this one record is left out of the count."""
    message = f"has {what} larger than the limit of {byte_size(limit)}, so it was not checked."
    advice = "Write smaller records, or set `format: files` to guard the bytes alone."
    return Damage(Code.LIMIT_EXCEEDED, message, advice, record=record, offset=offset, complete=skipped)


def unsupported(what: str) -> Damage:
    """Damage for a file that may be valid but cannot be checked. `what` follows the file's name in the message."""
    return Damage(Code.AMBIGUOUS, f"{what}, so it was not checked.", "Set `format: files` to guard the bytes alone.")


@contextmanager
def library_errors(
    what: str, code: Code = Code.FILE_CORRUPT, *, also: tuple[type[Exception], ...] = ()
) -> Iterator[None]:
    """Turns a library's errors into Damage. Only input errors, and those in `also`, mean that the file is corrupt.

    Keep our own code outside the block. `Reading.opened` tells a failed read from damage.
    """
    try:
        yield
    except (Damage, Unreadable):
        raise
    except MemoryError:
        raise Damage(Code.LIMIT_EXCEEDED, f"needs more memory than there is to read {what}.", None) from None
    except NotImplementedError as error:
        raise unsupported(f"has something in {what} that cannot be read here ({quoted(error, 150)})") from None
    except _REJECTIONS + also as error:
        raise Damage(
            code, f"has damage in {what}: {quoted(str(error).rstrip('. ') or type(error).__name__)}."
        ) from None
    except Exception as error:
        cause = f"{type(error).__name__}: {quoted(error, 150)}"
        raise Damage(Code.READER_FAILED, f"was not checked: reading {what} failed with {cause}.", None) from None


def library_items(what: str, items: Iterable[T]) -> Iterator[T]:
    """`library_errors` around each step of a library's iterator, and not around the loop's body."""
    with library_errors(what):
        yield from items
