import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.app.web.visiting import BEARER, NAME, NASTY, fill, link, words
from tests.support.writers import shards

PAGES = ("/", "/datasets/toy", "/runs/2", "/incidents", "/incidents/1", "/review/toy")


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
        "/gate",
        "/datasets/{name}/records",
        "/datasets",
        "/runs",
        "/runs/{run_id}",
        "/incidents",
        "/datasets/{name}/audits",
        "/datasets/{name}/diff",
        "/datasets/{name}/accept",
        "/incidents/{incident_id}/ack",
        "/healthz",
        "/metrics",
    }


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
    for path in ("/api/v1/datasets/toy/audits", "/api/v1/datasets/toy/accept", "/api/v1/incidents/1/ack"):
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


def test_the_overview_has_pages_and_counts_all(lab, data, connect, monkeypatch):
    monkeypatch.setattr("auditor.app.web.pages.overview._PER_PAGE", 2)
    shards(data)
    lab.register_all({"a": {}, "b": {}, "z": {"splits": {"train": 1}}})
    lab.run("audit", "--all", "--depth", "scan", code=1)
    web = connect()
    first, second = web.get("/").text, web.get("/?offset=2").text
    assert [re.findall(r'scope="row"><a [^>]+>(\w+)', page) for page in (first, second)] == [["z", "a"], ["b"]]
    assert 'href="/?offset=2"' in first
    assert "1 dataset is damaged" in words(second)


def test_older_runs_are_a_link_away(lab, web, monkeypatch):
    monkeypatch.setattr("auditor.app.web.pages.runs._PER_PAGE", 1)
    page = web.get(link(web.get("/datasets/toy"), "Older runs"))
    assert 'id="run-2"' in page.text
    assert 'id="run-1"' in web.get(link(page, "Older →")).text
