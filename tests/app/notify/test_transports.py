import base64
import os
import socket
import ssl
from urllib.parse import quote

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from auditor.app.config.settings import Smtp
from auditor.app.notify.transports import deliver
from auditor.app.report.alert import trial
from auditor.core.alert import Alerting, Envelope
from auditor.core.errors import Undelivered
from auditor.core.text import now
from tests.support.damage import flip
from tests.support.needs import eventually
from tests.support.servers import Mailbox, body
from tests.support.writers import shards

TEAM = "team@example.org"
UNUSUAL = "größe[猫]#/?\uff03"


@pytest.fixture
def secure_mailbox(lab):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(lab.folder / "authority.pem")

    def check(server, session, envelope, mechanism, login):
        if login.login == b"robot" and login.password.decode() in ("p@ss/word", UNUSUAL):
            return AuthResult(success=True)
        return AuthResult(success=False, handled=False, message=f"535 {login.password[:9]!r} is not it")

    def made(scheme, **options):
        tls = (
            {"ssl_context": context, "auth_require_tls": False}
            if scheme == "smtps"
            else {"tls_context": context, "require_starttls": True}
        )
        return Mailbox(authenticator=check, auth_required=True, **tls, **options)

    return made


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scheme", ["smtps", "smtp+starttls"])
def test_tls_and_login_with_the_certificate_verified(lab, secure_mailbox, monkeypatch, scheme):
    lab.register(notify=TEAM)
    with secure_mailbox(scheme) as box:
        url = f"{scheme}://robot:p%40ss%2Fword@127.0.0.1:{box.port}"
        assert "CERTIFICATE_VERIFY_FAILED" in lab.run("notify-test", code=1, SMTP_URL=url).stdout
        monkeypatch.setenv("SSL_CERT_FILE", str(lab.folder / "authority.pem"))
        refused = lab.run("notify-test", code=1, SMTP_URL=url.replace("p%40ss", "wrong")).stdout
        assert "535" in refused
        assert "wrong" not in refused
        assert box.mails == []
        (lab.folder / "secret").write_text(url + "\n")
        lab.run("notify-test", SMTP_URL_FILE="secret", MAIL_FROM="Auditor <auditor@example.org>")
        assert [(mail["From"], mail["To"]) for mail in box.mails] == [("Auditor <auditor@example.org>", TEAM)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("without", ["LOGIN", "PLAIN"])
def test_a_password_and_domains_that_are_not_ascii(lab, secure_mailbox, monkeypatch, without):
    lab.register(notify="team@straße.example")
    monkeypatch.setenv("SSL_CERT_FILE", str(lab.folder / "authority.pem"))
    with secure_mailbox("smtp+starttls", auth_exclude_mechanism=[without], enable_SMTPUTF8=False) as box:
        for password in (UNUSUAL, quote(UNUSUAL)):
            url = f"smtp+starttls://robot:{password}@127.0.0.1:{box.port}"
            lab.run("notify-test", SMTP_URL=url, MAIL_FROM="Prüfer <robot@bücher.example>")
        assert [mail.envelope for mail in box.mails] == [
            ["robot@xn--bcher-kva.example", "team@xn--strae-oqa.example"]
        ] * 2
        refused = lab.run("notify-test", code=1, SMTP_URL=url.replace("gr", "hunter")).stdout
        assert "535" in refused
        assert "hunter" not in refused


def test_a_webhook_whose_url_is_not_ascii(lab, webhook):
    lab.register(notify=webhook.url.replace("//", "//robot:größe@") + "/猫")
    lab.run("notify-test")
    assert base64.b64decode(webhook.login.split()[1]).decode() == "robot:größe"


@pytest.mark.parametrize("password", ["hun[ter2]", "hunter2\uff03", "hunter2/x"])
def test_a_password_that_spoils_a_url_is_not_quoted(lab, password):
    lab.register(notify=f"https://robot:{password}@127.0.0.1/hook")
    refusals = [lab.run("registry", "check", code=2).stderr]
    lab.register()
    refusals.append(
        lab.run("audit", "toy", "--notify", code=2, PUBLIC_URL=f"https://robot:{password}@127.0.0.1").stderr
    )
    refusals.append(lab.run("notify-test", code=2, SMTP_URL=f"smtp://robot:{password}").stderr)
    assert [each for each in refusals if "ter2" in each] == []


@pytest.mark.parametrize(
    ("sender", "recipient", "answer", "permanent"),
    [
        ("nobody@example.org", TEAM, None, True),
        (TEAM, "nobody@example.org", None, True),
        (TEAM, TEAM, "552 too large", True),
        (TEAM, TEAM, "451 try later", False),
    ],
)
def test_5xx_is_for_good_at_every_step(mailbox, sender, recipient, answer, permanent):
    mailbox.refuses = lambda mail: answer
    with pytest.raises(Undelivered) as raised:
        deliver(recipient, trial(Envelope("local", Alerting(), now())), Smtp("smtp", "127.0.0.1", mailbox.port, sender))
    assert raised.value.permanent == permanent


@pytest.mark.parametrize(("answer", "events"), [("554 looks like spam", ["recovered"]), ("451 try later", [])])
def test_only_a_message_that_is_refused_for_good_lets_the_next_one_pass(lab, data, mailbox, answer, events):
    flip(path := shards(data)[0], 99)
    lab.register(notify=TEAM)
    mailbox.refuses = lambda mail: "failed" in mail["Subject"] and answer
    lab.run("audit", "toy", "--depth", "scan", "--notify", code=1, SMTP_URL=mailbox.url)
    flip(path, 99)
    lab.run("audit", "toy", "--depth", "scan", "--notify", SMTP_URL=mailbox.url)
    assert [subject.split()[-1] for subject in mailbox.subjects] == events
    assert len(lab.json("status")["undelivered"]) == (0 if events else 2)  # no alarm may follow its recovery


def test_a_refused_alarm_gets_another_try_before_its_recovery(lab, data, webhook):
    flip(path := shards(data)[0], 99)
    lab.register(notify=webhook.url, schedule={"scan": "every 1s"})
    webhook.answer = 404
    lab.serve()
    eventually(lambda: lab.sql("SELECT 1 FROM outbox WHERE error IS NOT NULL"))
    webhook.answer = 200
    flip(path, 99)
    eventually(lambda: len(webhook.posts) == 2)
    assert [post["event"] for post in webhook.posts] == ["opened", "recovered"]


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


@pytest.mark.filterwarnings("ignore")
def test_an_alert_through_a_server_that_demands_starttls_and_a_login(lab, data, secure_mailbox, monkeypatch):
    flip(shards(data)[0], 99)
    lab.register(notify=TEAM)
    monkeypatch.setenv("SSL_CERT_FILE", str(lab.folder / "authority.pem"))
    with secure_mailbox("smtp+starttls") as box:
        for url in ("smtp://robot:p%40ss%2Fword@", "smtp+starttls://", "smtp+starttls://robot:p%40ss%2Fword@"):
            assert box.mails == []
            lab.run("audit", "toy", "--depth", "scan", "--notify", code=1, SMTP_URL=f"{url}127.0.0.1:{box.port}")
        assert [mail.was_secure for mail in box.mails] == [True]


@pytest.mark.parametrize(("host", "greeting"), [("storage7", "[127.0.0.1]"), ("s7.example.org", "s7.example.org")])
def test_the_greeting_is_a_full_name_or_an_address(mailbox, monkeypatch, host, greeting):
    monkeypatch.setattr(socket, "gethostname", lambda: host)
    deliver(TEAM, trial(Envelope("local", Alerting(), now())), Smtp("smtp", "127.0.0.1", mailbox.port, TEAM))
    assert mailbox.mails[0].greeting == greeting


@pytest.mark.parametrize(("code", "permanent"), [(429, False), (413, True)])
def test_an_error_that_teams_tells_in_a_200_is_not_sent(webhook, code, permanent):
    message, webhook.words = trial(Envelope("local", Alerting(), now())), b"1"
    deliver(webhook.url, message, None)
    webhook.words = (
        b"Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error %d" % code
    )
    with pytest.raises(Undelivered, match=str(code)) as raised:
        deliver(webhook.url, message, None)
    assert raised.value.permanent == permanent
