import os
import ssl

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from tests.support.damage import flip
from tests.support.servers import Mailbox, body
from tests.support.writers import shards

TEAM = "team@example.org"


@pytest.fixture
def secure_mailbox(lab):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(lab.folder / "authority.pem")

    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=(login.login, login.password) == (b"robot", b"p@ss/word"), handled=False)

    def made(scheme):
        tls = (
            {"ssl_context": context, "auth_require_tls": False}
            if scheme == "smtps"
            else {"tls_context": context, "require_starttls": True}
        )
        return Mailbox(authenticator=check, auth_required=True, **tls)

    return made


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scheme", ["smtps", "smtp+starttls"])
def test_tls_and_login_with_the_certificate_verified(lab, secure_mailbox, monkeypatch, scheme):
    lab.register(notify=TEAM)
    with secure_mailbox(scheme) as box:
        url = f"{scheme}://robot:p%40ss%2Fword@127.0.0.1:{box.port}"
        assert "CERTIFICATE_VERIFY_FAILED" in lab.run("notify-test", code=1, SMTP_URL=url).stdout
        monkeypatch.setenv("SSL_CERT_FILE", str(lab.folder / "authority.pem"))
        refused = lab.run("notify-test", code=1, SMTP_URL=url.replace("word", "wrong")).stdout
        assert "535" in refused
        assert "wrong" not in refused
        assert box.mails == []
        (lab.folder / "secret").write_text(url + "\n")
        lab.run("notify-test", SMTP_URL_FILE="secret", MAIL_FROM="Auditor <auditor@example.org>")
        assert [(mail["From"], mail["To"]) for mail in box.mails] == [("Auditor <auditor@example.org>", TEAM)]


def test_starttls_is_never_skipped(lab, mailbox):
    lab.register(notify=TEAM)
    lab.run("notify-test", code=1, SMTP_URL=mailbox.url.replace("smtp", "smtp+starttls"))
    assert mailbox.mails == []


def test_notify_test_sends_one_of_each_and_apprise_takes_other_urls(lab, mailbox, webhook):
    lab.register_all({"a": {}, "b": {}}, notify=[TEAM, webhook.url, webhook.url.replace("http", "json")])
    assert "SECRET" not in lab.run("notify-test", SMTP_URL=mailbox.url).stdout
    assert len(mailbox.mails) == 1
    assert ["test" in post.get("text", post.get("message")) for post in webhook.posts] == [True, True]


@pytest.mark.parametrize("answer", [302, 404, 503])
def test_a_webhook_that_does_not_take_the_message(lab, webhook, answer):
    lab.register(notify=webhook.url)
    webhook.answer = answer
    assert f"answered {answer}" in lab.run("notify-test", code=1).stdout


def test_file_names_stay_text_everywhere(lab, data, mailbox, webhook):
    name = os.fsdecode(b"<!channel><b>\r\nBcc: x@example.org =?utf-8?q?a=0Ab?= \xff")
    flip(shards(data, prefix=name)[0], 99)
    lab.register(notify=[TEAM, webhook.url])
    lab.run("audit", "toy", "--depth", "scan", "--notify", code=1, SMTP_URL=mailbox.url)
    ((mail,), (post,)) = mailbox.mails, webhook.posts
    assert mail["Bcc"] is None
    assert "<b> Bcc: x@" in mail["Subject"]
    assert "\n" not in mail["Subject"]
    assert "<b>" in body(mail)
    assert "<b>" not in body(mail, "html")
    assert "<!channel>" not in post["text"]


def test_cron_users_get_one_mail_and_what_is_undelivered_shows_and_is_retried(lab, data, mailbox, webhook):
    flip(shards(data)[0], 99)
    lab.register(notify=["nobody@example.org", TEAM, webhook.url])
    webhook.answer = 503
    lab.run("audit", "toy", "--depth", "scan", code=1, SMTP_URL=mailbox.url)
    assert mailbox.mails == []
    for waiting in (2, 1):
        lab.run("audit", "toy", "--depth", "scan", "--notify", code=1, SMTP_URL=mailbox.url)
        assert len(lab.json("status")["undelivered"]) == waiting
        webhook.answer = 200
    assert len(mailbox.mails) == 1
    assert len(webhook.posts) == 1
    assert "550 no such user" in lab.run("doctor", code=1, SMTP_URL=mailbox.url).stdout
    assert b"SECRET" not in b"".join(path.read_bytes() for path in lab.folder.glob("audits.db*"))
