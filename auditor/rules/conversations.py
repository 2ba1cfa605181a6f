"""What a trainer rejects in a conversation is an error, and what it silently mislearns is a warning."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from auditor.core.finding import Finding
from auditor.core.marks import REJECTED, Mark
from auditor.core.splits import is_training
from auditor.core.text import field_name, quoted
from auditor.core.vocabulary import Code, Severity
from auditor.rules.marks import FEW, Groups, IsWaived, count_of

_MOST = 0.5
_NEARLY_ALL = 0.9


class _Rule(NamedTuple):
    """Past `most` of the records, the mark is how the dataset is meant."""

    what: str
    advice: str
    most: float = 1.0


_RAISES = "Trainers raise at that. Mend or remove them."
_SKIPPED = "Some trainers skip such records, and others learn from them."
_RULES = {
    Mark.NO_CONVERSATION: _Rule("is absent", _RAISES, _MOST),
    Mark.NO_TURNS: _Rule("is no list of turns, or an empty one,", _RAISES),
    Mark.NO_ROLE: _Rule("has a turn without the usual key for its role", _RAISES),
    Mark.NO_CONTENT: _Rule("has a turn with neither text nor a tool call", _RAISES),
    Mark.WRONG_TAGS: _Rule("has more or fewer media tags than media", _RAISES),
    Mark.NO_TAGS: _Rule("lacks the tags for its media", _RAISES, _MOST),  # TRL adds them
    Mark.OTHER_ROLE: _Rule("has the rare role {}", "A template may not know it.", FEW),
    Mark.ASKS_TWICE: _Rule("has the user's role twice running", _SKIPPED),
    Mark.ANSWERS_TWICE: _Rule("has the assistant's role twice running", _SKIPPED, _NEARLY_ALL),  # as channels are
    Mark.STARTS_WITH_AN_ANSWER: _Rule("starts with an answer", _SKIPPED, FEW),
    Mark.NO_ANSWER: _Rule("ends without an answer", _SKIPPED, _NEARLY_ALL),
    Mark.BLANK_ANSWER: _Rule("has an empty answer", "A model learns to say nothing.", _NEARLY_ALL),
    Mark.BLANK_QUESTION: _Rule("has an empty question", "A model learns to answer unasked.", FEW),
    Mark.UNCALLED_TOOL: _Rule("has a tool's result without its call", _SKIPPED),
    Mark.TOOL_AFTER_TEXT: _Rule("has a tool's result after an answer that calls none", _SKIPPED),
    Mark.BAD_ARGUMENTS: _Rule("has a tool call whose arguments are not JSON", "Axolotl raises at that."),
    Mark.NO_PREFERENCE: _Rule("equals the rejected answer", "Such a pair teaches nothing."),
}


def findings(
    groups: Groups, profile: Container[str], split: str, records: int, is_waived: IsWaived
) -> Iterator[Finding]:
    for (mark, field, value), group in groups.items():
        is_of_turns = mark is Mark.NO_PREFERENCE or f"{field} turns" in profile
        if not ((rule := _RULES.get(mark)) and is_of_turns):
            continue
        among = count_of(groups, Mark.HAS_MEDIA, field) if mark in (Mark.NO_TAGS, Mark.WRONG_TAGS) else records
        share = group.whole.records / max(among, 1)
        if share > rule.most or _is_meant(mark, share, groups, field, split):
            continue
        what, advice = f"The field {field_name(field)} {rule.what.format(quoted(value))}", rule.advice
        if is_doubted := mark is Mark.WRONG_TAGS and share > _MOST:
            advice = "That is right only if the trainer takes several files for one tag, as with a video's frames."
        if mark in REJECTED and not is_doubted:
            severity, parts = Severity.ERROR, group.by_file()
        else:
            severity, parts = Severity.WARNING, group.by_waiver(Code.CONVERSATION_INVALID, is_waived)
        yield from (each.finding(Code.CONVERSATION_INVALID, severity, what, records, advice) for each in parts)


def _is_meant(mark: Mark, share: float, groups: Groups, field: str, split: str) -> bool:
    if mark is Mark.TOOL_AFTER_TEXT:  # some forms write their calls as text
        return count_of(groups, Mark.CALLS_A_TOOL, field) < count_of(groups, mark, field)
    return mark is Mark.NO_CONTENT and share > _NEARLY_ALL and not is_training(split)  # the answers are withheld
