"""What alerts say, and in what form each service gets it."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.damage import edit, flip
from tests.support.servers import body
from tests.support.timelines import TEAM
from tests.support.writers import shards, write


def alert(lab, mailbox, depth="scan", **settings):
    lab.run("audit", "--all", "--depth", depth, "--notify", code=1, SMTP_URL=mailbox.url, **settings)
    return mailbox.mails[-1] if mailbox.mails else None


def test_one_null_column_is_one_line(lab, data, mailbox):
    for name in ("train-0", "train-1"):
        write(
            data / f"{name}.jsonl", "".join(json.dumps({"id": f"{name}{n}", "label": None}) + "\n" for n in range(50))
        )
    lab.register(features={"label": "int"}, notify=TEAM)
    (line,) = [each for each in body(alert(lab, mailbox, "pipeline")).split("\n") if "label" in each]
    assert "the first of 100 such cases, in 2 files" in line
    assert "`optional`" in line
    assert lab.run("audit", "toy", code=1).stdout.count("`label`") == 1
    assert lab.run("show", "toy").stdout.count("`label`") > 20


def test_every_command_runs_as_printed_in_a_shell_without_our_settings(lab, data, mailbox):
    path, name = shards(data)[0], "-it's ours"
    shards(data, prefix="test")
    lab.register_all({name: {"notify": TEAM}})
    flags = ("--db", lab.location, "--registry", lab.registry, "--all", "--depth", "scan", "--notify")
    settings = {"SMTP_URL": mailbox.url, "SITE": "two words", "DB": "", "REGISTRY": ""}
    lab.run("audit", *flags, **settings)
    edit(path)
    lab.run("audit", *flags, code=1, **settings)
    commands = re.findall(r"(?:: |`)((?:AUDITOR_SITE='.*?' )?auditor [^`\r\n]*)", body(mailbox.mails[0]))
    assert [re.search(r"auditor (\w+)", each)[1] for each in commands] == ["accept", "diff", "audit", "ack"]
    environment = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}", "HOME": str(lab.folder)}
    subprocess.run(["sh", "-e", "-c", "\n".join(commands)], env=environment, cwd=data, check=True)
    assert lab.status(name) == "passed"


def test_the_html_mail_has_code_for_backticks_and_fits_a_phone(lab, data, mailbox, browser):
    name = "`a`" + "long" * 40
    path = shards(data / ("deep" * 50), prefix=name)[0]
    lab.register(path=str(path.parent), notify=TEAM)
    lab.audit()
    edit(path)
    page = browser.new_page(viewport={"width": 360, "height": 800})
    page.set_content(body(alert(lab, mailbox), "html"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("li code").inner_text().startswith("auditor accept toy")
    assert name in page.inner_text("body")
    assert "`" not in page.inner_text("body").replace(name, "")


@pytest.fixture
def long_alert(lab, data, mailbox, webhook, monkeypatch):
    """Sends 25 long findings to a URL. Whatever its host, it reaches our own receiver."""
    resolve = socket.getaddrinfo

    def send(url):
        for path in shards(data, count=40, prefix="@everyone <users/all> ```" + "long" * 30):
            flip(path, 99)
        lab.register(notify=url)
        monkeypatch.setattr(
            socket, "getaddrinfo", lambda _, __, *rest, **named: resolve(*webhook.server_address, *rest, **named)
        )
        alert(lab, mailbox)
        return webhook.posts

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return send


@pytest.mark.parametrize(
    ("url", "key", "most", "others"),
    [
        ("http://discord.com/api/webhooks/1/token", "content", 2000, {"allowed_mentions": {"parse": []}}),
        ("http://discord.com/api/webhooks/1/token/slack", "text", 2000, {}),
        ("http://chat.googleapis.com/v1/spaces/a/messages?key=b&token=c", "text", 4096, {}),
    ],
)
def test_discord_and_google_chat(long_alert, url, key, most, others):
    (post,) = long_alert(url)
    text = post.pop(key)
    assert post == others
    assert most / 2 < len(text) <= most
    assert "auditor ack 1" in text
    assert text.count("```") == 2
    assert "@everyone" not in text
    assert "<users/all>" not in text


@pytest.mark.parametrize(
    "host", ["team.webhook.office.com", "prod-1.westus.logic.azure.com:443", "a.b.environment.api.powerplatform.com"]
)
def test_teams_gets_a_card(long_alert, host):
    (post,) = long_alert(f"http://{host}/workflows/1")
    (attachment,) = post["attachments"]
    lines = [block["inlines"][0]["text"] for block in attachment["content"]["body"]]
    assert (post["type"], attachment["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    assert lines[0] == "Damaged: toy at local failed its audit."
    assert "auditor ack 1" in lines[-1]
    assert len(json.dumps(post)) < 28_000
    assert ("incidents" in post) == ("office" not in host)


@pytest.mark.parametrize("splits", [False, True])
def test_apprise_keeps_to_a_services_limit(long_alert, webhook, monkeypatch, splits):
    from apprise.plugins.discord import NotifyDiscord

    monkeypatch.setattr(NotifyDiscord, "notify_url", webhook.url)
    monkeypatch.setattr(NotifyDiscord, "request_rate_per_sec", 0)
    posts = long_alert(f"discord://{'1' * 18}/{'a' * 64}" + ("?overflow=split" if splits else ""))
    assert (len(posts) > 1) == splits
    assert max(len(post["content"]) for post in posts) <= 2000
    assert "auditor ack 1" in posts[-1]["content"]
    assert "@everyone" not in json.dumps(posts)
