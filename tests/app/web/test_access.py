"""Who gets in, for how long, and where they land."""

import re
import time

import pytest

from auditor.app.web import access
from auditor.app.web.addresses import dataset_url
from tests.app.web.visiting import BEARER, NAME, TOKEN, fill, form, link, send, signed_in, words
from tests.support.damage import flip
from tests.support.writers import shards


def test_beyond_loopback_reads_need_the_token_too(web, connect):
    public = connect(on_loopback=False)
    assert [
        public.get(path).status_code for path in ("/healthz", "/metrics", "/api/v1/runs", "/runs/2/findings.csv", "/")
    ] == [200, 401, 401, 303, 303]
    assert public.get("/metrics", headers=BEARER).status_code == 200
    [(name, value)] = signed_in(public).cookies.items()
    assert public.get("/").status_code == 200
    session, _, signature = value.split(".")
    assert public.get("/", headers={"Cookie": f"{name}={session}.99999999999.{signature}"}).status_code == 303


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
    assert "SameSite=lax" in cookie
    assert TOKEN not in cookie
    key = web.get("/").text.split('name="key" value="')[1].split('"')[0]
    fields = {"dataset": "toy", "site": "local", "duration": "1h", "reason": "copying"}
    assert web.post("/actions/pause", data=fields).status_code == 403
    for headers in ({"Origin": "http://evil.example"}, {"Sec-Fetch-Site": "same-site"}):
        assert web.post("/actions/pause", data=fields | {"key": key}, headers=headers).status_code == 403
    assert web.post("/api/v1/incidents/1/ack").status_code == 401
    assert lab.status() == "failed"
    assert web.post("/actions/pause", data=fields | {"key": key}).status_code == 303
    assert lab.status() == "paused"


@pytest.mark.parametrize("on_loopback", [True, False])
def test_sign_in_leads_back_to_the_same_dataset_and_site(web, connect, on_loopback):
    web, address = connect(on_loopback=on_loopback), dataset_url(NAME, "local")
    page = web.get(address, follow_redirects=True)
    page = web.get(link(page, "Sign in")) if on_loopback else page
    assert send(web, page, "/signin", token=TOKEN).url.raw_path.decode() == address


@pytest.mark.parametrize("on_loopback", [True, False])
def test_acting_after_the_session_has_ended_does_nothing_and_leads_back(lab, web, connect, monkeypatch, on_loopback):
    web = signed_in(connect(on_loopback=on_loopback))
    page, later = web.get("/datasets/toy"), time.time() + access.SESSION_SECONDS + 1
    with monkeypatch.context() as patch:
        patch.setattr(access, "time", type("Later", (), {"time": lambda: later}))
        asked = send(web, page, "/actions/pause", duration="1h", reason="copying")
    assert "Your session has ended, so nothing was done" in asked.text
    assert lab.status() == "failed"
    assert send(web, asked, "/signin", token=TOKEN).url.raw_path == b"/datasets/toy?site=local"
    assert web.get("/actions/pause", follow_redirects=True).status_code == 200


def test_a_copied_cookie_ends_with_the_sign_out_on_every_dashboard_of_the_database(any_lab, connect):
    fill(any_lab)
    web, restarted, colleague = (connect(on_loopback=False, database=any_lab.database) for _ in range(3))
    for each in (web, restarted, colleague):
        each.headers["Host"] = "audits.example.org"
    cookie, others = (
        {"Cookie": each.post("/signin", data={"token": TOKEN}).headers["Set-Cookie"].split(";")[0]}
        for each in (web, colleague)
    )
    assert restarted.get("/", headers=cookie).status_code == 200
    web.post("/signout", data=form(web.get("/", headers=cookie), "/signout"), headers=cookie)
    assert [each.get("/", headers=cookie).status_code for each in (web, restarted)] == [303, 303]
    assert web.get("/", headers=others).status_code == 200


@pytest.mark.parametrize("token", [TOKEN, "another"])
def test_two_dashboards_on_one_host_leave_each_other_alone(web, connect, token):
    one, other = signed_in(connect(on_loopback=False)), connect(token, on_loopback=False)
    other.cookies = one.cookies.jar  # as in a browser, which ignores the port
    other.post("/signin", data={"token": token})
    assert [each.get("/").status_code for each in (one, other)] == [200, 200]
    send(other, other.get("/"), "/signout")
    assert [each.get("/").status_code for each in (one, other)] == [200, 303]


def test_one_operator_neither_replaces_nor_ends_anothers_pause(lab, web):
    page = signed_in(web).get("/datasets/toy")
    lab.run("pause", "toy", "--for", "7d", "--reason", "restoring")
    refused = send(web, page, "/actions/pause", duration="1h", reason="mine")
    assert (refused.status_code, link(refused, "Back")) == (409, "/datasets/toy?site=local")
    assert "restoring" in words(refused)
    page = web.get("/datasets/toy")
    lab.run("pause", "toy", "--for", "6d", "--reason", "newer")
    assert send(web, page, "/actions/unpause").status_code == 409
    assert lab.sql("SELECT pause_reason FROM copies WHERE dataset = 'toy'") == [("newer",)]
    assert send(web, web.get("/datasets/toy"), "/actions/unpause").status_code == 200
    assert lab.status() == "failed"


def test_news_that_the_page_has_not_shown_is_not_acknowledged(lab, data, connect):
    train, test = (shards(data, prefix=split)[0] for split in ("train", "test"))
    lab.register()
    flip(train, 99)
    lab.audit()
    web = signed_in(connect())
    page = web.get("/incidents/1")
    flip(test, 99)
    lab.audit()
    assert send(web, page, "/actions/ack").status_code == 409
    assert "Acknowledged by" in send(web, web.get("/incidents/1"), "/actions/ack").text


def test_an_incident_does_not_pass_a_refused_alert_off_as_sent(lab, data, connect, mailbox):
    flip(shards(data)[0], 99)
    lab.register(notify=["ops@example.org"])
    mailbox.refuses = lambda mail: "550 no such box"
    lab.run("audit", "toy", "--depth", "scan", "--notify", code=None, SMTP_URL=mailbox.url)
    web = connect()
    for path in ("/incidents", "/incidents/1", "/datasets/toy"):
        text = words(web.get(path))
        assert re.search("Not delivered to ops@example.org: .*550", text)
        assert "Notified" not in text
