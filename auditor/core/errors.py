"""Errors that become a message or a finding instead of a traceback."""


class UsageError(ValueError):
    """Wrong usage, settings or registry. Exit code 2."""


class StoreError(RuntimeError):
    """The database cannot be reached or written. Exit code 3."""

    run: object = None  # the result that could not be recorded, if there is one
    lasting = False  # True if the database rejects these values, rather than being down, busy or full


class Cancelled(Exception):
    """The run was told to stop."""


class Refused(RuntimeError):
    """The state of the data forbids what was asked. Exit code 1."""


class Unavailable(Exception):
    """The dataset's path is not there."""


class Unreadable(Exception):
    """A read failed, which does not imply damage. Not an OSError, because libraries raise that for damage."""


class Undelivered(Exception):
    """A failed delivery. Its text holds no secret. `permanent` means that retrying soon is of no use."""

    def __init__(self, why: str, *, permanent: bool = False, cause_unknown: bool = False) -> None:
        super().__init__(why)
        self.permanent = permanent
        self.may_be_for_good = permanent or cause_unknown
