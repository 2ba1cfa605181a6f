"""Records with something that may be wrong. Workers only count them: the rules know how common it is in the split."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from auditor.core.places import Places
from auditor.core.plain import INTERNAL

NAMED_RECORDS = 5


class Mark(StrEnum):
    NOT_FINITE = auto()
    BLANK = auto()
    CONSTANT = auto()
    NEARLY_CONSTANT = auto()
    STAND_IN = auto()
    ONE_TOKEN = auto()

    NO_CONVERSATION = auto()
    NO_TURNS = auto()
    NO_ROLE = auto()
    OTHER_ROLE = auto()
    NO_CONTENT = auto()
    ASKS_TWICE = auto()
    ANSWERS_TWICE = auto()
    STARTS_WITH_AN_ANSWER = auto()
    NO_ANSWER = auto()
    BLANK_ANSWER = auto()
    BLANK_QUESTION = auto()
    CALLS_A_TOOL = auto()
    BAD_ARGUMENTS = auto()
    UNCALLED_TOOL = auto()
    TOOL_AFTER_TEXT = auto()
    HAS_MEDIA = auto()
    NO_TAGS = auto()
    WRONG_TAGS = auto()
    NO_PREFERENCE = auto()


REJECTED = frozenset({
    Mark.NO_CONVERSATION, Mark.NO_TURNS, Mark.NO_ROLE, Mark.NO_CONTENT, Mark.WRONG_TAGS, Mark.NO_TAGS,
})  # fmt: skip
"""What trainers raise at. These marks make errors, and all others warnings at most."""


@dataclass
class Marked:
    """The records of one file that have a mark in a feature. Without a `file`, they are of a bucket's other files."""

    mark: Mark
    feature: str
    file: str | None
    records: int = 1
    runs: int = 1  # of records that follow each other
    start: int = 0  # the first one's place among the shard's records
    end: int = 1  # the place after the last
    firsts: list[int] = field(default_factory=list)  # their numbers in the file
    value: str = ""  # which stand-in, token or role
    axes: int = 0  # 1 for a vector or a sound, and more for an image or a matrix
    places: tuple[Places, ...] = field(default=(), compare=False, metadata=INTERNAL)  # where they may be errors

    def absorb(self, later: "Marked") -> None:
        self.records += later.records
        self.runs += later.runs - (later.start == self.end)
        self.end = later.end
        if later.file == self.file:
            self.firsts = [*self.firsts, *later.firsts][:NAMED_RECORDS]
