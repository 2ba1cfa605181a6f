import csv
import io

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from auditor.web.access import Access
from auditor.web.app import create_app
from auditor.web.server import Server
from tests.support.damage import flip
from tests.support.writers import shards

TOKEN = "sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
NASTY = '=1+1"><img src=x onerror=alert(1)>{{7*7}}\\'
NAME = 'team/a "b" <i>?#%'
PAGES = ("/", "/datasets/toy", "/runs/2", "/incidents")


@pytest.fixture
def connect(lab):
    servers = []

    def client(token=TOKEN, on_loopback=True, database=None):
        servers.append(server := Server("127.0.0.1:0", may_go_public=False))
        server.start(
            create_app(database or lab.database, Access(token, on_loopback, "https://audits.example.org"), lambda: None)
        )
        return httpx.Client(base_url=server.url, timeout=60)

    yield client
    for server in servers:
        server.stop()


def fill(lab):
    path = shards(lab.data, prefix=NASTY)[1]
    lab.register_all({"toy": {"splits": {NASTY: 40}}, NAME: {"changes": "allow"}})
    lab.audit("pipeline")
    flip(path, 99)
    lab.audit("pipeline")
    lab.audit("stat", NAME)
    lab.data.rename(lab.folder / "unmounted")  # the web layer must not need it


@pytest.fixture
def web(lab, connect):
    fill(lab)
    return connect()


def test_pages_and_api_on_both_databases(any_lab, connect):
    fill(any_lab)
    web = connect(database=any_lab.database)
    for path in PAGES:
        page = web.get(path)
        assert page.status_code == 200
        assert "<img src=x" not in page.text
        assert "&lt;img src=x" in page.text
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert web.get("/api/v1/runs/2").json().items() <= any_lab.json("show", "2").items()
    assert [(each["dataset"], each["status"]) for each in web.get("/api/v1/datasets").json()["datasets"]] == [
        ("toy", "failed"),
        (NAME, "passed"),
    ]
    assert web.get("/datasets/team%2Fa%20%22b%22%20%3Ci%3E%3F%23%25").status_code == 200
    assert web.get("/api/v1/runs", params={"dataset": "\0"}).json()["runs"] == []


def test_an_empty_database_explains_what_to_do(connect):
    assert "auditor discover" in connect().get("/").text


def test_the_overview_searches_and_filters(web):
    assert [
        "/datasets/toy" in web.get("/", params=params).text
        for params in ({"q": "TO"}, {"q": "team"}, {"status": "passed"})
    ] == [True, False, False]


def test_lists_are_paged_and_filtered(web):
    first = web.get("/api/v1/runs?dataset=toy&limit=1").json()
    second = web.get(first["next"]).json()
    assert [run["id"] for run in first["runs"] + second["runs"]] == [2, 1]
    assert second["next"] is None
    assert [run["id"] for run in web.get("/api/v1/runs?status=passed&depth=stat").json()["runs"]] == [3]
    assert [len(web.get(f"/api/v1/incidents?open={flag}").json()["incidents"]) for flag in ("true", "false")] == [1, 0]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("runs/99", 404),
        ("runs/" + "9" * 30, 404),
        ("runs/x", 422),
        ("runs?limit=100000", 422),
        ("datasets?status=bad", 422),
        ("nothing", 404),
    ],
)
def test_errors_are_json(connect, path, code):
    answer = connect().get(f"/api/v1/{path}")
    assert answer.status_code == code
    assert answer.json()["error"]


def test_the_openapi_document_has_every_route(connect):
    paths = connect().get("/openapi.json").json()["paths"]
    assert {path.removeprefix("/api/v1") for path in paths} == {
        "/datasets",
        "/runs",
        "/runs/{run_id}",
        "/incidents",
        "/datasets/{name}/audits",
        "/incidents/{incident_id}/ack",
        "/healthz",
        "/metrics",
    }


def test_downloads_hold_no_formulas(web):
    rows = list(csv.DictReader(io.StringIO(web.get("/runs/2/findings.csv").text)))
    assert {row["split"] for row in rows} == {f"'{NASTY}"}
    assert len(rows) == len(web.get("/runs/2/findings.json").json()["findings"])


def test_metrics(web):
    samples = [
        sample for family in text_string_to_metric_families(web.get("/metrics").text) for sample in family.samples
    ]

    def value(name, **labels):
        return [
            each.value for each in samples if each.name == f"auditor_{name}" and labels.items() <= each.labels.items()
        ]

    toy = {"dataset": "toy", "site": "local", "split": NASTY}
    assert [value(f"split_{name}_records", **toy) for name in ("expected", "found")] == [[40], [39]]
    assert (
        value("split_status", **toy, status="failed") == value("dataset_status", dataset=NAME, status="passed") == [1]
    )
    assert (
        value("split_read_bytes", **toy) > [0] < value("last_pass_timestamp_seconds", dataset="toy", depth="pipeline")
    )
    assert value("queue_length") == value("undelivered_alerts") == [0]


def test_writes_need_the_token(lab, web, connect):
    for path in ("/api/v1/datasets/toy/audits", "/api/v1/incidents/1/ack"):
        assert [web.post(path, headers=headers).status_code for headers in ({}, {"Authorization": "Bearer sesam"})] == [
            401,
            401,
        ]
        assert connect(token=None).post(path, headers={"Authorization": "Bearer None"}).status_code == 403
    queued = web.post("/api/v1/datasets/toy/audits", headers=BEARER, json={"depth": "scan"})
    assert queued.status_code == 202
    assert web.get(queued.headers["Location"]).json()["state"] == "queued"
    assert web.post("/api/v1/incidents/1/ack", headers=BEARER).json()["acknowledged_at"]


def test_no_request_can_name_a_path_or_code(lab, web):
    lab.audit("stat", str(lab.folder / "unmounted"))
    assert web.post(f"/api/v1/datasets/{lab.folder}/unmounted/audits", headers=BEARER).status_code == 404
    assert web.post("/api/v1/datasets/toy/audits", headers=BEARER, json={"factory": "os:abort"}).status_code == 422


def test_beyond_loopback_reads_need_the_token_too(web, connect):
    public = connect(on_loopback=False)
    assert [
        public.get(path).status_code for path in ("/healthz", "/metrics", "/api/v1/runs", "/runs/2/findings.csv", "/")
    ] == [200, 401, 401, 303, 303]
    assert public.get("/metrics", headers=BEARER).status_code == 200
    assert public.get("/", headers={"Cookie": "auditor_session=99999999999.forged"}).status_code == 303


def test_the_host_header_is_checked(connect):
    web = connect()
    assert [
        web.get("/", headers={"Host": host}).status_code
        for host in ("evil.example", "localhost:1", "[::1]", "audits.example.org")
    ] == [400, 200, 200, 200]


def test_forms_are_guarded_against_other_sites(lab, web):
    signed = web.post("/signin", data={"token": TOKEN, "back": "//evil.example"})
    cookie = signed.headers["Set-Cookie"]
    assert signed.headers["Location"] == "/"
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert TOKEN not in cookie
    key = web.get("/").text.split('name="key" value="')[1].split('"')[0]
    form = {"dataset": "toy", "site": "local", "duration": "1h", "reason": "copying"}
    assert web.post("/actions/pause", data=form).status_code == 403
    for headers in ({"Origin": "http://evil.example"}, {"Sec-Fetch-Site": "same-site"}):
        assert web.post("/actions/pause", data=form | {"key": key}, headers=headers).status_code == 403
    assert web.post("/api/v1/incidents/1/ack").status_code == 401
    assert lab.status() == "failed"
    assert web.post("/actions/pause", data=form | {"key": key}).status_code == 303
    assert lab.status() == "paused"


def test_oversized_requests_are_refused(connect):
    web = connect()
    assert [web.post("/signin", content=body).status_code for body in (b"x" * 20_000, iter([b"chunked"]))] == [413, 413]
    assert web.get("/?q=" + "x" * 9000).status_code == 414


def test_the_dashboard_alone_needs_no_registry_and_shows_a_dead_daemon(lab, data):
    shards(data)
    lab.register(schedule="never")
    daemon = lab.serve()
    daemon.process.terminate()
    daemon.process.wait()
    lab.registry.unlink()
    page = lab.serve("--no-audits").get("/").text
    assert "The daemon at local is not running" in page
    assert "never audited" in page


def test_pages_and_api_say_what_was_covered(web):
    for path in ("/datasets/toy", "/runs/2"):
        assert "Coverage: 3 files decoded" in web.get(path).text
    assert web.get("/api/v1/runs/2").json()["coverage"]["digested"]["files"] == 1
