"""Mail over SMTP, with certificates verified."""

import base64
import contextlib
import smtplib
import socket
import ssl
from collections.abc import Iterator
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr

from auditor.app.config.settings import Smtp
from auditor.app.notify.domains import in_ascii
from auditor.core.alert import Message
from auditor.core.errors import Undelivered
from auditor.core.text import brief, raw

_TIMEOUT = 20
_GO_ON, _LOGGED_IN = 334, 235
_STEPS: dict[type, str] = {smtplib.SMTPSenderRefused: "the sender", smtplib.SMTPDataError: "the message"}


def _with_ascii_domain(address: str) -> str:
    """Encodes the domain as ASCII, as most servers require. A non-ASCII name before the @ still needs SMTPUTF8."""
    name, at, domain = address.rpartition("@")
    return f"{name}{at}{in_ascii(domain)}"


def _mail(message: Message, sender: str, recipient: str) -> EmailMessage:
    mail = EmailMessage()
    address = parseaddr(sender)[1]
    mail["From"] = sender.replace(address, _with_ascii_domain(address))
    mail["To"] = recipient
    mail["Subject"] = message.subject.replace("=?", "= ?")  # or a file name could pass for an encoded word
    mail["Date"], mail["Message-ID"] = format_datetime(message.created_at), message.id
    mail["Auto-Submitted"] = "auto-generated"
    if message.reply_to:
        mail["In-Reply-To"] = mail["References"] = message.reply_to
    for text, subtype, add in ((message.text, "plain", mail.set_content), (message.html, "html", mail.add_alternative)):
        fits = text.isascii() and max(map(len, text.split("\n"))) < 990
        add(text, subtype=subtype, cte="7bit" if fits else "quoted-printable")
    return mail


def _log_in(client: smtplib.SMTP, user: str, password: str) -> None:
    """Logs in, with UTF-8 credentials too: the standard allows them, but smtplib sends only ASCII."""
    if f"{user}{password}".isascii():
        client.login(user, password)
        return
    client.ehlo_or_helo_if_needed()
    if "PLAIN" in client.esmtp_features.get("auth", "").upper().split():
        mechanism, answers = "PLAIN", [f"\0{user}\0{password}"]
    else:
        mechanism, answers = "LOGIN", [user, password]
    code, reply = client.docmd("AUTH", mechanism)
    while code == _GO_ON and answers:
        code, reply = client.docmd(base64.b64encode(raw(answers.pop(0))).decode())
    if code != _LOGGED_IN:
        raise smtplib.SMTPAuthenticationError(code, reply)


def _refusal(smtp: Smtp, what: str, code: int, reply: bytes | str) -> Undelivered:
    words = brief(reply.decode(errors="replace") if isinstance(reply, bytes) else reply)
    return Undelivered(f"the mail server {smtp.host} refused {what}: {code} {words}".rstrip(), permanent=code >= 500)


def _address_literal(client: smtplib.SMTP) -> str:
    """Our IP address, for the greeting. Servers refuse a name without a dot, and a DNS lookup may hang."""
    assert client.sock
    address = client.sock.getsockname()[0].partition("%")[0]
    return f"[IPv6:{address}]" if ":" in address else f"[{address}]"


@contextlib.contextmanager
def session(smtp: Smtp) -> Iterator[smtplib.SMTP]:
    client: smtplib.SMTP | None = None
    try:
        context, name = ssl.create_default_context(), in_ascii(socket.gethostname())
        if smtp.scheme == "smtps":
            client = smtplib.SMTP_SSL(in_ascii(smtp.host), smtp.port, name, timeout=_TIMEOUT, context=context)
        else:
            client = smtplib.SMTP(in_ascii(smtp.host), smtp.port, name, timeout=_TIMEOUT)
        client.local_hostname = name if "." in name else _address_literal(client)
        if smtp.scheme == "smtp+starttls":
            client.starttls(context=context)
        if smtp.user:
            _log_in(client, smtp.user, smtp.password or "")
        yield client
    except smtplib.SMTPRecipientsRefused as error:
        raise _refusal(smtp, "the recipient", *next(iter(error.recipients.values()))) from None
    except smtplib.SMTPAuthenticationError as error:  # the reply may repeat the password
        raise _refusal(smtp, "the user or password", error.smtp_code, "") from None
    except smtplib.SMTPResponseException as error:
        what = _STEPS.get(type(error), "the connection")
        raise _refusal(smtp, what, error.smtp_code, error.smtp_error) from None
    except smtplib.SMTPNotSupportedError as error:
        raise Undelivered(f"the mail server {smtp.host} cannot take it: {brief(error)}", permanent=True) from None
    except (OSError, ValueError) as error:
        raise Undelivered(
            f"the mail server {smtp.host}:{smtp.port} failed: {brief(error) or type(error).__name__}"
        ) from None
    finally:
        if client:
            with contextlib.suppress(OSError):  # by now the mail is accepted, or the error is known
                client.quit()
            client.close()


def send(smtp: Smtp, recipient: str, message: Message) -> None:
    with session(smtp) as client:
        recipient = _with_ascii_domain(recipient)
        client.send_message(_mail(message, smtp.sender, recipient), to_addrs=[recipient])
