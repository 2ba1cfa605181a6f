"""Chooses a transport by the address."""

import logging

from auditor.config.settings import Smtp
from auditor.model.address import is_mail
from auditor.model.alert import Message
from auditor.notify import mail, webhook
from auditor.notify.errors import Undelivered


def deliver(address: str, message: Message, smtp: Smtp | None) -> None:
    """Raises Undelivered."""
    if not is_mail(address):
        if address.startswith(("http://", "https://")):
            webhook.request(address, message.payload)
        else:
            _through_apprise(address, message)
    elif smtp:
        mail.send(smtp, address, message)
    else:
        raise Undelivered("AUDITOR_SMTP_URL is not set", permanent=True)


def _through_apprise(address: str, message: Message) -> None:
    scheme = address.partition("://")[0]
    try:
        import apprise
    except ImportError:
        raise Undelivered(f"{scheme}:// needs dataset-auditor's `apprise` extra", permanent=True) from None
    logging.getLogger("apprise").disabled = True  # it logs parts of the URL
    service = apprise.Apprise()
    if not service.add(address):
        raise Undelivered(f"Apprise does not accept this {scheme}:// URL", permanent=True)
    if not service.notify(title=message.subject, body=message.text, body_format="text"):
        raise Undelivered(f"Apprise could not deliver to {scheme}://")
