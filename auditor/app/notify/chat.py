"""The body that a webhook wants. Slack, Mattermost and programs take the message's own JSON."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from auditor.core.alert import Message, shortened

_DISCORD = re.compile(r"(\w+\.)?discord(app)?\.com")
_TEAMS_CONNECTOR = re.compile(r".+\.webhook\.office(365)?\.(com|us)|outlook\.office(365)?\.com")
_TEAMS_WORKFLOW = re.compile(r".+\.(logic\.azure|(power|apps)platform(\.microsoft)?)\.\w+")
_MENTION = re.compile(r"<(?=[@!#]|users/|at>)|@(?=everyone|here|channel|all|room)")
_INVISIBLE = "\u200b"
_DISCORD_CHARACTERS, _GOOGLE_CHARACTERS, _TEAMS_CHARACTERS = 2000, 4000, 3500


def without_mentions(text: str) -> str:
    """Disables @-mentions, so that a file name cannot ping a whole channel."""
    return _MENTION.sub(rf"\g<0>{_INVISIBLE}", text)


def _fenced(text: str, most: int) -> str:
    """Wraps text in a code block, where neither names nor commands are taken for markup."""
    inner = re.sub("`(?=``)", f"`{_INVISIBLE}", without_mentions(text))
    return f"```\n{shortened(inner, most - 8)}\n```"


def _card(text: str) -> dict[str, Any]:
    """A Teams Adaptive Card. It uses TextRun, which unlike TextBlock is never read as Markdown."""
    lines = filter(None, shortened(text, _TEAMS_CHARACTERS).split("\n"))
    body = [
        {"type": "RichTextBlock", "spacing": "Small", "inlines": [{"type": "TextRun", "text": each}]} for each in lines
    ]
    content = {"type": "AdaptiveCard", "version": "1.2", "body": body}
    return {
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": content}],
    }


def body_for(url: str, message: Message) -> Mapping[str, Any]:
    parts = urlsplit(url)
    host = parts.hostname or ""
    if _DISCORD.fullmatch(host):
        if parts.path.rstrip("/").endswith("/slack"):
            return {"text": _fenced(message.text, _DISCORD_CHARACTERS)}
        return {"content": _fenced(message.text, _DISCORD_CHARACTERS), "allowed_mentions": {"parse": []}}
    if host == "chat.googleapis.com":  # Google Chat rejects unknown keys
        return {"text": _fenced(message.text, _GOOGLE_CHARACTERS)}
    if _TEAMS_CONNECTOR.fullmatch(host):
        return _card(message.text)
    if _TEAMS_WORKFLOW.fullmatch(host):  # the flow may also read the payload
        return {**message.payload, **_card(message.text)}
    return message.payload
