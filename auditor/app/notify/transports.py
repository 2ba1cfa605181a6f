"""Chooses a transport by the address."""

import logging

from auditor.app.config.settings import Smtp
from auditor.app.notify import chat, mail, webhook
from auditor.core.address import is_mail
from auditor.core.alert import Message, shortened
from auditor.core.errors import Undelivered

_ROOM_FOR_MARKUP = 0.9


def deliver(address: str, message: Message, smtp: Smtp | None) -> None:
    """Sends the message to a mail address or URL. Raises Undelivered."""
    try:
        if address.startswith(("http://", "https://")):
            webhook.request(address, chat.body_for(address, message))
        elif not is_mail(address):
            _through_apprise(address, message)
        elif smtp:
            mail.send(smtp, address, message)
        else:
            raise Undelivered("AUDITOR_SMTP_URL is not set", permanent=True)
    except Undelivered:
        raise
    except Exception as error:
        raise Undelivered(f"sending failed with {type(error).__name__}", cause_unknown=True) from None


def _through_apprise(address: str, message: Message) -> None:
    scheme = address.partition("://")[0]
    try:
        import apprise
    except ImportError:
        raise Undelivered(f"{scheme}:// needs dataset-auditor's `apprise` extra", permanent=True) from None
    logging.getLogger("apprise").disabled = True  # it logs parts of the URL
    if not (service := apprise.Apprise.instantiate(address)):
        raise Undelivered(f"Apprise does not accept this {scheme}:// URL", permanent=True)
    title, body = chat.without_mentions(message.subject), chat.without_mentions(message.text)
    if service.overflow_mode != apprise.OverflowMode.SPLIT:  # left alone, Apprise sends more than a service takes
        service.overflow_mode = apprise.OverflowMode.TRUNCATE
        body = shortened(body, int(service.body_maxlen * _ROOM_FOR_MARKUP) - len(title))
    if not apprise.Apprise(service).notify(title=title, body=body, body_format="text"):
        raise Undelivered(f"Apprise could not deliver to {scheme}://", cause_unknown=True)
