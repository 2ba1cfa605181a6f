"""Nothing that a record holds reaches those who cannot read the data."""

import json
import os
import re
import stat
from pathlib import Path

import pytest

from auditor.app.report.withholding import withheld
from tests.app.web.visiting import BEARER, READ_TOKEN, TOKEN, form
from tests.support import labelled
from tests.support.needs import eventually
from tests.support.servers import body
from tests.support.timelines import TEAM
from tests.support.writers import example, framed, shards, tar, write

pytestmark = pytest.mark.slow

SECRET = "hunter2"
KINDS = {"kind": {"type": "string", "values": ["a"]}}
FACTORY = f"def make():\n    raise ValueError('no label in ' + '{SECRET[:3]}' + '{SECRET[3:]}\\nit\\'s \"bad\"')\n"


def chat(text, answering):
    return json.dumps({"messages": [{"role": role, "content": text} for role in ("user", answering)]})


LEAKS = {
    "listed": ({"train.jsonl": json.dumps({"kind": f"it's {SECRET}"})}, {"features": KINDS}),
    "mistyped": ({"train.csv": f"age,x\n1,2\n{SECRET},3\n"}, {"features": {"age": "int"}}),
    "long": ({"train.jsonl": json.dumps({"age": f"'\" {SECRET} " * 30})}, {"features": {"age": "int"}}),
    "named": ({"a 'b.jsonl": json.dumps({"kind": f"+{SECRET}"})}, {"features": KINDS}),
    "example": ({"train.tfrecord": framed([example(kind=SECRET.encode())])}, {"features": KINDS}),
    "member": ({"train.tar": tar([("0.age", SECRET.encode()), ("0.txt", b"x")])}, {"features": {"age": "int"}}),
    "role": (
        {"train.jsonl": "\n".join(chat(str(at), SECRET if at == 9 else "assistant") for at in range(20))},
        {"fail_on": "conversation_invalid"},
    ),
    "yolo": (labelled.yolo() | {"labels/train/train_0.txt": f"{SECRET} 1 2"}, {}),
    "voc": (
        labelled.voc() | {"Annotations/train_0.xml": labelled.voc_xml("train_0", SECRET), "labels.txt": "cat\ndog\n"},
        {},
    ),
    "headless": ({"train-0.csv": "name,age\na,1\n", "train-1.csv": f"{SECRET},4\nb,2\n"}, {"header": True}),
    "swapped": (
        labelled.images("a.png", "b.png") | {"metadata.csv": f"file_name,text\na.png,x\nb.png,y\nsaid {SECRET},z\n"},
        {},
    ),
    "parsed": (
        {"make.py": "import ast\ndef make(): ast.literal_eval('a ' + 'hunter' + '2')"},
        {"factory": "data/parsed/make.py:make"},
    ),
    "raised": ({"make.py": FACTORY}, {"factory": "data/raised/make.py:make"}),
}


def test_mail_webhooks_and_logs_quote_no_record(lab, data, mailbox, webhook):
    for name, (files, _) in LEAKS.items():
        labelled.put(data / name, files)
    entries = {name: entry | {"path": f"data/{name}"} for name, (_, entry) in LEAKS.items()}
    lab.register_all(entries, notify=[TEAM, webhook.url], schedule={"pipeline": "every 7d"})
    daemon = lab.serve(SMTP_URL=mailbox.url, ALERT_GRACE="1s")
    eventually(lambda: sum(len(post["incidents"]) for post in webhook.posts) == len(LEAKS))
    eventually(lambda: len(mailbox.mails) == len(webhook.posts))
    assert [name for name in LEAKS if SECRET not in lab.run("show", name).stdout] == ["parsed"]
    assert all("[withheld]" in body(mail) and "auditor show" in body(mail) for mail in mailbox.mails)
    assert any("a 'b.jsonl record 0: feature `kind` is [withheld]" in subject for subject in mailbox.subjects)
    write(data / "listed/train.jsonl", '{"kind": "a"}')
    lab.audit("pipeline", "listed")
    eventually(lambda: any("recovered" in subject for subject in mailbox.subjects))
    lab.register_all({"listed": entries["listed"]}, notify=[TEAM, webhook.url])
    eventually(lambda: any("retired" in subject for subject in mailbox.subjects))
    sent = [*mailbox.subjects, *(body(mail, kind) for mail in mailbox.mails for kind in ("plain", "html"))]
    assert [each for each in (*sent, *map(str, webhook.posts), daemon.log) if SECRET in each] == []


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("feature `age` is 4711, above the maximum of 120.", "feature `age` is [withheld], above the maximum of 120."),
        ("It's the splits' 'a\\'b', not \"it's\".", "It's the splits' [withheld], not [withheld]."),
        ("is b'cut sho...", "is [withheld]"),
        ("Run `auditor accept 'a b' --reason 'why'`.", "Run `auditor accept 'a b' --reason 'why'`."),
        ("is '`auditor accept x`', not int", "is [withheld], not int"),
    ],
)
def test_what_is_withheld(text, told):
    assert withheld(text) == told


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def open_umask():
    before = os.umask(0o002)
    yield
    os.umask(before)


@pytest.mark.usefixtures("open_umask")
@pytest.mark.parametrize("existed", [False, True])
def test_the_database_and_its_folder_are_closed_to_others(lab, data, tmp_path, existed):
    folder = tmp_path / "state/dataset-auditor"
    shards(data)
    lab.register(schedule="never")
    if existed:
        lab.run("audit", "toy", "--depth", "scan", DB="")
        folder.chmod(0o755)
        (folder / "auditor.db").chmod(0o664)
    lab.serve(DB="")
    assert mode(folder) == 0o700
    assert [mode(folder / f"auditor.db{end}") & 0o047 for end in ("", "-wal", "-shm")] == [0o040] * 3


@pytest.mark.usefixtures("open_umask")
def test_so_are_backups(any_lab, tmp_path):
    any_lab.database.prepare()
    any_lab.run("db", "backup", tmp_path / "backup")
    assert not mode(tmp_path / "backup") & stat.S_IRWXO


PATHS = ("/healthz", "/metrics", "/api/v1/datasets", "/")


def test_serve_makes_a_token_keeps_it_private_and_says_where(lab):
    daemons = [lab.serve("--no-audits", OPEN_READS="") for _ in range(2)]
    file = Path(re.search(r"which is in (.*)", daemons[0].log)[1])
    token = file.read_text().strip()
    assert (mode(file), token in daemons[0].log) == (0o600, False)
    for web in (each.client for each in daemons):
        assert [web.get(path).status_code for path in PATHS] == [200, 401, 401, 303]
        assert {web.get(path, headers={"Authorization": f"Bearer {token}"}).status_code for path in PATHS} == {200}
    assert "log names" in web.get("/", follow_redirects=True).text
    web.post("/signin", data={"token": token})
    assert web.get("/").status_code == 200


def test_the_read_token_cannot_write(lab, data):
    shards(data)
    lab.register()
    lab.audit()
    web = lab.serve("--no-audits", OPEN_READS="", TOKEN=TOKEN, READ_TOKEN=READ_TOKEN).client
    audit, fields = "/api/v1/datasets/toy/audits", {"duration": "1h", "reason": "copying"}
    assert web.post(audit, json={"depth": "stat"}, headers={"Authorization": f"Bearer {READ_TOKEN}"}).status_code == 403
    web.post("/signin", data={"token": READ_TOKEN})
    page = web.get("/datasets/toy")
    assert "/actions/" not in page.text
    key = form(page, "/signout")
    assert web.post("/actions/pause", data=fields | key | {"dataset": "toy", "site": "local"}).status_code == 403
    assert lab.status() == "passed"
    assert "<form" in web.get("/signin").text
    web.post("/signout", data=key)
    assert web.get("/").status_code == 303
    assert web.post(audit, json={"depth": "stat"}, headers=BEARER).is_success
    assert "same as" in lab.run("serve", "--no-audits", code=2, TOKEN=TOKEN, READ_TOKEN=TOKEN).stderr


def test_audits_go_on_where_no_token_can_be_kept(lab, data, tmp_path):
    write(tmp_path / "state", "a file")
    shards(data)
    lab.register(schedule={"scan": "every 7d"})
    daemon = lab.serve(OPEN_READS="")
    eventually(lab.finished)
    assert ("Set AUDITOR_READ_TOKEN" in daemon.log, daemon.get("/metrics").status_code) == (True, 401)
