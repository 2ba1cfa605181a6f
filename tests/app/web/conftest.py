import httpx
import pytest

from auditor.app.web.access import Access
from auditor.app.web.app import create_app
from auditor.app.web.server import Server
from tests.app.web.visiting import READ_TOKEN, TOKEN, fill


@pytest.fixture
def connect(lab):
    servers = []

    def client(token=TOKEN, on_loopback=True, database=None, trouble=None, open_reads=True):
        servers.append(server := Server("127.0.0.1:0", may_go_public=False))
        access = Access(token, READ_TOKEN if token else None, on_loopback, open_reads, "https://audits.example.org")
        server.start(create_app(database or lab.database, access, lambda: trouble))
        return httpx.Client(base_url=server.url, timeout=60)

    yield client
    for server in servers:
        server.stop()


@pytest.fixture
def web(lab, connect):
    fill(lab)
    return connect()
