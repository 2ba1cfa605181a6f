"""A real mail server and a real webhook receiver, on loopback."""

import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.support.needs import free_port


class Mailbox:
    def __init__(self, **options):
        self.port, self.mails, self._options, self._controller = free_port(), [], options, None
        self.url = f"smtp://127.0.0.1:{self.port}"
        self.refuses = lambda mail: None  # the answer to a mail that it does not take

    async def handle_MAIL(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("nobody@"):
            return "553 not allowed to send"
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("nobody@"):
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        if refusal := self.refuses(mail):
            return refusal
        mail.greeting, mail.was_secure = session.host_name, bool(session.ssl and session.authenticated)
        mail.envelope = [envelope.mail_from, *envelope.rcpt_tos]
        self.mails.append(mail)
        return "250 OK"

    def start(self):
        self._controller = Controller(
            self, "127.0.0.1", self.port, ready_timeout=30, server_hostname="localhost", **self._options
        )
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
        self._controller = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def subjects(self):
        return [mail["Subject"] for mail in self.mails]


def body(mail, kind="plain"):
    return mail.get_body((kind,)).get_content()


class Webhook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Receiver)
        self.posts, self.gets, self.answer, self.words = [], 0, 200, b""
        self.url = f"http://127.0.0.1:{self.server_port}/services/SECRET"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        posted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.login = self.headers["Authorization"]
        self.server.posts += [posted] if self.server.answer == 200 else []
        self._answer(self.server.answer)

    def do_GET(self):
        self.server.gets += 1
        self._answer(200)

    def _answer(self, code):
        self.send_response(code)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(self.server.words)))
        self.end_headers()
        self.wfile.write(self.server.words)

    def log_message(self, *_):
        pass
