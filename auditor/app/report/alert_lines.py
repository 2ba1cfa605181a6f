"""The lines of an alert about one incident: related findings in one line, and new ones first."""

from collections.abc import Sequence

from auditor.app.report.grouping import folded
from auditor.app.report.withholding import withheld
from auditor.core.alert import News
from auditor.core.commands import COMMAND, with_options
from auditor.core.finding import Finding, unadvised
from auditor.core.summary import located
from auditor.core.text import file_name, plural, sentences, some

_LINES_OF_A_TRACEBACK = 12


def news_first(groups: Sequence[Sequence[Finding]], news: News | None) -> list[Sequence[Finding]]:
    return sorted(groups, key=lambda group: not any(_is_new(each, news) for each in group))


def _is_new(found: Finding, news: News | None) -> bool:
    if not news:
        return False
    return found.split in news.splits or (found.file in news.files if found.file else found.code in news.codes)


def lines_of(groups: Sequence[Sequence[Finding]], options: Sequence[str]) -> list[str]:
    """The text for each group of findings. Repeated advice is given only the first time."""
    lines, given = [], set[str | None]()
    for first in map(folded, groups):
        advice = first.advice if first.advice not in given else None
        given.add(advice)
        advice = advice and COMMAND.sub(lambda found: with_options(found[0], options), advice)
        text = withheld(sentences(located(unadvised(first)), advice), (first.file, first.split))
        lines += text.split("\n")[:_LINES_OF_A_TRACEBACK]
    return lines


def news_text(news: News) -> str:
    parts = ["the data is damaged, not merely changed"] if news.is_damage else []
    if news.splits:
        parts.append(f"it has reached the split {some(news.splits)}")
    if news.more_files:
        names = f" ({withheld(some(map(file_name, news.files), 3))})" if len(news.files) == news.more_files else ""
        parts.append(f"{plural(news.more_files, 'more file')}{names}, {news.all_files} in all")
    if news.codes:
        parts.append(f"findings of the kind {some(news.codes)}")
    return f"New since the last message: {'; '.join(parts)}."
