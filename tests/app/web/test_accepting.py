"""A deliberate change, reviewed and accepted through the API and the forms."""

import csv
import io

import httpx
import pytest

from auditor.app.config.targets import Targets
from auditor.core.text import now
from auditor.history import watching
from tests.app.web.visiting import BEARER, TOKEN, change, link, send, signed_in, words
from tests.support.damage import flip
from tests.support.lab import codes, found
from tests.support.needs import eventually
from tests.support.writers import shards, write

ACCEPT = "/api/v1/datasets/toy/accept"


def test_the_api_gives_the_diff_and_accepts_only_the_run_that_was_reviewed(any_lab, connect):
    run, web = change(any_lab), connect(database=any_lab.database)
    assert web.get("/api/v1/datasets/toy/diff").json() == any_lab.json("diff", "toy")
    later = any_lab.audit("pipeline")
    for run_id in (run.id, later.id + 1, 0, 10**30):
        assert web.post(ACCEPT, headers=BEARER, json={"run_id": run_id, "reason": "x"}).status_code == 409
    assert any_lab.json("diff", "toy")["baseline"]["origin"] == "unreviewed"
    done = web.post(ACCEPT, headers=BEARER, params={"run_id": later.id, "reason": "relabelled", "site": "local"}).json()
    assert (done["baseline"]["run_id"], done["baseline"]["reason"]) == (later.id, "relabelled")
    assert any_lab.status() == "failed"  # nobody has seen that the files are still the same
    assert web.get(f"/api/v1/runs/{done['queued_run_id']}").status_code == 202
    assert "The change is accepted" in web.get("/datasets/toy").text
    assert any_lab.audit("pipeline", changed=True).status == any_lab.status() == "passed"


@pytest.mark.parametrize("body", [{"run_id": 2}, {"run_id": 2, "reason": " "}, {"reason": "x"}, None])
def test_it_needs_a_run_and_a_reason(web, body):
    assert web.post(ACCEPT, headers=BEARER, json=body).status_code == 422


def test_damage_is_neither_offered_nor_accepted(lab, web):
    answer = web.post(ACCEPT, headers=BEARER, json={"run_id": 2, "reason": "x"})
    assert answer.status_code == 409
    assert "more than a change" in answer.json()["error"]
    assert "Review the change" not in signed_in(web).get("/datasets/toy").text
    assert "/actions/accept" not in web.get("/review/toy").text


def test_without_a_baseline_there_is_no_diff(lab, data, connect):
    flip(shards(data)[0], 99)
    lab.register()
    lab.audit()
    web = connect()
    assert web.get("/api/v1/datasets/toy/diff").status_code == 404
    assert "There is no baseline to compare it with" in web.get("/review/toy").text


def test_the_review_has_files_counts_classes_and_features(lab, connect):
    change(lab)
    web = connect()
    page = web.get(link(web.get("/datasets/toy"), "Review the change"))
    for text in ("1 file changed, 1 added", "600 → 405", "label: dog 300 → 100", "x moved by", "added train/é.csv"):
        assert text in words(page)
    listed = csv.reader(io.StringIO(web.get(link(page, "CSV")).content.decode("utf-8-sig")))
    assert [row[:2] for row in listed] == [["change", "file"], ["changed", "train/a.csv"], ["added", "train/é.csv"]]


def test_a_form_from_before_a_later_run_shows_that_run_and_keeps_the_reason(lab, connect):
    change(lab)
    web = signed_in(connect())
    page, later = web.get("/review/toy"), lab.audit("pipeline")
    refused = send(web, page, "/actions/accept", reason="relabelled")
    assert refused.status_code == 409
    assert f"Accept run {later.id}" in refused.text
    assert 'value="relabelled"' in refused.text


def test_the_review_says_when_a_listing_has_seen_more_than_the_run(lab, connect):
    change(lab)
    web = signed_in(connect())
    lab.audit("stat")
    assert "changed again" not in web.get("/review/toy").text
    (lab.data / "train/é.csv").unlink()
    lab.audit("stat")
    assert "The files have changed again" in web.get("/review/toy").text


def test_a_change_that_only_a_listing_has_seen_must_be_read_first(lab, data, connect):
    write(data / "train/a.csv", "a\n1\n")
    lab.register()
    lab.audit()
    write(data / "train/b.csv", "a\n2\n")
    lab.audit("stat")
    web = signed_in(connect())
    page = web.get("/review/toy")
    assert "/actions/accept" not in page.text
    assert "scan is queued" in send(web, page, "/actions/check").text


def test_a_loss_that_no_run_had_seen_is_not_accepted_with_it_even_outside_the_window(lab):
    hour = (now().hour + 6) % 23
    run = change(lab, window=f"{hour:02}:00-{hour + 1:02}:00")
    (lab.data / "train/é.csv").unlink()
    daemon = lab.serve(TOKEN=TOKEN)
    done = httpx.post(daemon.url + ACCEPT, headers=BEARER, json={"run_id": run.id, "reason": "meant"}).json()
    assert eventually(lambda: lab.finished(started_by="check", status="failed")) == [done["queued_run_id"]]
    assert lab.status() == "failed"
    assert "Review the change" in daemon.get("/datasets/toy").text


def test_a_scan_cannot_be_accepted_over_drift_that_it_does_not_show(lab, connect):
    assert "drift" in codes(change(lab, max_drift=0.3))
    scan, web = lab.audit("scan"), signed_in(connect())
    assert "drift that a scan does not see" in lab.run("accept", "toy", "--reason", "x", code=1).stderr
    assert web.post(ACCEPT, headers=BEARER, json={"run_id": scan.id, "reason": "x"}).status_code == 409
    page = web.get("/review/toy")
    assert "x has moved" in words(page)
    assert "pipeline is queued" in send(web, page, "/actions/check").text


def test_an_accepted_scan_is_checked_as_deep_as_the_schedule_goes(lab, connect):
    change(lab, schedule={"pipeline": "0 0 1 1 *"}, changes="allow")
    with lab.database.write() as connection:
        watching.sync(connection, "local", str(lab.registry), Targets(lab.registry).datasets)
    write(lab.data / "train/a.csv", "x,label\n1,cat\n")
    lab.audit("scan")
    web = signed_in(connect())
    text = words(send(web, web.get("/review/toy"), "/actions/accept", reason="meant"))
    assert "pipeline is queued" in text
    assert "Files have changed since the last pipeline run. What is new has not been decoded" in text
    assert "No baseline guards it" in text
    assert "1 dataset without a baseline" in words(web.get("/"))


def test_a_split_whose_loss_is_accepted_goes(lab, data):
    write(data / "train.csv", "a\n1\n")
    lost = write(data / "val.csv", "a\n2\n")
    lab.register()
    lab.audit()
    lost.unlink()
    assert found(lab.audit()) == {"train": 1, "val": 0}
    lab.run("accept", "toy", "--reason", "merged")
    run = lab.audit()
    assert (run.status, found(run), lab.gate().go) == ("passed", {"train": 1}, True)
