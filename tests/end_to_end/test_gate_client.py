"""The gate over HTTP, asked as a training job asks it."""

import json
import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.support.client import CLIENT, auditor_gate
from tests.support.damage import cut
from tests.support.dead_mount import dead_mount
from tests.support.jobs import plain_python
from tests.support.needs import eventually
from tests.support.writers import shards, write

BY_HAND = {"stat": "never", "scan": "never", "pipeline": "never"}


def command(server, *arguments, token="", folder=None):
    environment = os.environ | {"AUDITOR_SERVER": server, "AUDITOR_READ_TOKEN": token}
    words = [plain_python(), "-I", "-S", CLIENT / "auditor_gate.py", *map(str, arguments)]
    return subprocess.run(words, env=environment, capture_output=True, text=True, cwd=folder, check=False)


def two_datasets(lab):
    paths = shards(lab.data / "a") + shards(lab.data / "b")
    lab.register_all({"a": "data/a", "b": "data/b"}, schedule=BY_HAND)
    lab.run("audit", "--all", "--depth", "scan")
    return paths


def test_the_client_answers_as_the_command_does(lab, data):
    paths = two_datasets(lab)
    url = lab.serve(READ_TOKEN="a secret", OPEN_READS="false").url

    def both(*arguments):
        own, asked = lab.run("gate", *arguments, code=None), command(url, *arguments, token="a secret")
        assert (asked.returncode, asked.stdout) == (own.returncode, own.stdout) or "--json" in arguments
        assert "--json" not in arguments or json.loads(asked.stdout) == json.loads(own.stdout)
        return asked.returncode

    sound = [["a"], ["a", "b", "--json"], [data], [paths[0]], ["data/a"], ["./data/b/"], ["a", "--max-age", "1h"]]
    assert [both(*each) for each in sound] == [0] * len(sound)
    assert [both("a", "--depth", "pipeline"), both(data / "c"), both("a", "--max-age", "7")] == [3, 3, 2]
    assert both("c") == 2
    cut(paths[0], 700)
    assert [both("a"), both("b"), both("b", "a")] == [3, 0, 3]
    lab.audit(name="a")
    assert [both("b", "a", data / "c", "--json"), both(data)] == [1, 1]
    refused = command(url, "b", token="another")
    assert (refused.returncode, "AUDITOR_READ_TOKEN" in refused.stdout) == (3, True)


def test_the_function_takes_paths_and_ages(lab, data):
    two_datasets(lab)
    url = lab.serve().url
    answer = auditor_gate.gate(data / "a", server=url, max_age=timedelta(hours=1))
    assert answer
    assert (answer.run_id, answer.fingerprint) == lab.sql("SELECT id, fingerprint FROM runs ORDER BY id")[0]
    assert not auditor_gate.gate("a", "b", server=url, max_age=0.001)
    lab.register_all({"a": {"path": "data/a", "splits": {"train": 41}}}, schedule=BY_HAND)
    assert not auditor_gate.gate("a", server=url)
    with pytest.raises(ValueError, match="no results"):
        auditor_gate.bad_records("c", server=url)
    with pytest.raises(ValueError, match="depth"):
        auditor_gate.gate("a", server=url, depth="deep")


def test_ranks_that_ask_at_once_share_listings(lab):
    two_datasets(lab)
    daemon = lab.serve()
    with ThreadPoolExecutor(100) as ranks:
        answers = list(ranks.map(lambda _: auditor_gate.gate("a", server=daemon.url), range(100)))
    assert {each.answer for each in answers} == {"go"}
    assert 1 <= eventually(lambda: daemon.log.count("go: a.")) < 50


def test_a_server_that_is_gone_or_silent_or_no_gate_gives_unknown(webhook, monkeypatch):
    monkeypatch.setattr(auditor_gate, "_GRACE", 0)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert auditor_gate.gate("a", server=url, timeout=0.2).answer == "unknown"
    assert auditor_gate.gate("a", server=webhook.url).answer == "unknown"
    gone = command(url, "a", "--json")
    assert (gone.returncode, json.loads(gone.stdout)["go"]) == (3, False)
    assert "set AUDITOR_SERVER" in command("", "a").stderr


def test_a_dead_mount_gives_unknown_and_holds_up_nobody_else(lab, data):
    mount, names = lab.folder / "mount", [f"set{index}" for index in range(6)]
    for name in names:
        write(mount / name / "train.csv", "a,b\n1,2\n")
        (data / name).symlink_to(mount / name)
    shards(data / "elsewhere")
    lab.register_all({name: f"data/{name}" for name in (*names, "elsewhere")}, schedule=BY_HAND)
    lab.run("audit", "--all", "--depth", "scan")
    daemon = lab.serve()
    with dead_mount(mount):
        with ThreadPoolExecutor(60) as ranks:
            answers = list(ranks.map(lambda name: auditor_gate.gate(name, server=daemon.url, timeout=2), names * 10))
        assert {each.reason.split(".")[0] for each in answers} == {"Its files were not listed within 2 s"}
        assert auditor_gate.gate("elsewhere", server=daemon.url).go
        assert daemon.get("/").status_code == 200
    assert auditor_gate.gate(*names, server=daemon.url).go


def test_another_server_hands_the_question_to_the_sites_daemon(any_lab):
    paths, url = two_datasets(any_lab), any_lab.serve("--no-audits").url
    assert "No daemon runs" in auditor_gate.gate("a", server=url).reason
    any_lab.serve()
    assert auditor_gate.gate("a", paths[-1], server=url).go
    assert "No daemon runs at paris" in auditor_gate.gate("a", server=url, site="paris").reason
    with pytest.raises(ValueError, match="not in the daemon's registry"):
        auditor_gate.gate("c", server=url, site="local")
    os.remove(paths[0])
    assert "Changed since" in auditor_gate.gate("a", server=url, site="local").reason
