"""Serves the app from a thread, so that the main thread keeps the signals."""

import ipaddress
import socket
import threading
import time
from typing import Any

import uvicorn

from auditor.core.errors import UsageError


class Server:
    """The web server. It binds at once, so that a port in use is reported before anything else starts."""

    def __init__(self, listen: str, *, may_go_public: bool) -> None:
        host, _, port = listen.rpartition(":") if ":" in listen else ("127.0.0.1", "", listen)
        if not (port.isascii() and port.isdigit() and int(port) < 1 << 16):
            raise UsageError(f"--listen: `{listen}` is not HOST:PORT.")
        try:
            addresses = socket.getaddrinfo(host.strip("[]") or "0.0.0.0", int(port), type=socket.SOCK_STREAM)
            family, *_, address = addresses[0]
            self.on_loopback = ipaddress.ip_address(address[0]).is_loopback
            if not (self.on_loopback or may_go_public):
                raise UsageError(f"to listen on {listen}, beyond loopback, set AUDITOR_TOKEN or AUDITOR_READ_TOKEN.")
            self._socket = socket.create_server(address, family=family)
            # asyncio sets it only on sockets that it made itself. Without it, an answer often waits 40 ms.
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except (OSError, UnicodeError) as error:
            raise UsageError(f"cannot listen on {listen}: {getattr(error, 'strerror', error)}.") from None
        self.url = f"http://{host or 'localhost'}:{self._socket.getsockname()[1]}"

    def start(self, app: Any) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(config)
        thread = threading.Thread(target=self._server.run, args=([self._socket],), name="web", daemon=True)
        thread.start()
        while thread.is_alive() and not self._server.started:
            time.sleep(0.01)

    def stop(self) -> None:
        self._server.should_exit = True
