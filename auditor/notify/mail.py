"""Mail over SMTP, with certificates verified."""

import contextlib
import smtplib
import socket
import ssl
from collections.abc import Iterator
from email.message import EmailMessage
from email.utils import format_datetime

from auditor.config.settings import Smtp
from auditor.model.alert import Message
from auditor.model.text import brief
from auditor.notify.errors import Undelivered

_TIMEOUT = 20


def _mail(message: Message, sender: str, recipient: str) -> EmailMessage:
    mail = EmailMessage()
    mail["From"], mail["To"] = sender, recipient
    mail["Subject"] = message.subject.replace("=?", "= ?")  # or a file name could pass for an encoded word
    mail["Date"], mail["Message-ID"] = format_datetime(message.created_at), message.id
    mail["Auto-Submitted"] = "auto-generated"
    if message.reply_to:
        mail["In-Reply-To"] = mail["References"] = message.reply_to
    for text, subtype, add in ((message.text, "plain", mail.set_content), (message.html, "html", mail.add_alternative)):
        fits = text.isascii() and max(map(len, text.split("\n"))) < 990
        add(text, subtype=subtype, cte="7bit" if fits else "quoted-printable")
    return mail


@contextlib.contextmanager
def session(smtp: Smtp) -> Iterator[smtplib.SMTP]:
    client: smtplib.SMTP | None = None
    try:
        context, name = ssl.create_default_context(), socket.gethostname()
        if smtp.scheme == "smtps":
            client = smtplib.SMTP_SSL(smtp.host, smtp.port, name, timeout=_TIMEOUT, context=context)
        else:
            client = smtplib.SMTP(smtp.host, smtp.port, name, timeout=_TIMEOUT)
        if smtp.scheme == "smtp+starttls":
            client.starttls(context=context)
        if smtp.user:
            client.login(smtp.user, smtp.password or "")
        yield client
    except smtplib.SMTPRecipientsRefused as error:
        code, reply = next(iter(error.recipients.values()))
        raise Undelivered(
            f"the mail server refused the recipient: {code} {brief(reply.decode(errors='replace'))}",
            permanent=code >= 500,
        ) from None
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
        client.send_message(_mail(message, smtp.sender, recipient), to_addrs=[recipient])
