"""How a transport says that it failed."""


class Undelivered(Exception):
    """A failed delivery. Its text holds no secret. `permanent` means that retrying soon is of no use."""

    def __init__(self, why: str, *, permanent: bool = False, cause_unknown: bool = False) -> None:
        super().__init__(why)
        self.permanent = permanent
        self.may_be_for_good = permanent or cause_unknown
