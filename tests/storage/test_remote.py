"""Against moto's S3 server on loopback, behind a layer that can misbehave."""

import logging
import threading
import time
import uuid
from collections import Counter

import boto3
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from tests.readers.specimens import SPECIMENS
from tests.support import stores
from tests.support.lab import codes, files_read, found
from tests.support.writers import framed, records

pytestmark = pytest.mark.slow


class Store:
    def __init__(self):
        self._app, self.trouble, self.times = DomainDispatcherApplication(create_backend_app), None, 0
        self.requests = []
        self.server = make_server("127.0.0.1", 0, self, threaded=True)
        self.endpoint = f"http://127.0.0.1:{self.server.server_port}"
        self.client = boto3.client(
            "s3", "us-east-1", endpoint_url=self.endpoint, aws_access_key_id="dummy", aws_secret_access_key="dummy"
        )

    def __call__(self, environ, start_response):
        first, _, last = environ.get("HTTP_RANGE", "bytes=1-0").removeprefix("bytes=").partition("-")
        method = "LIST" if "list-type" in environ["QUERY_STRING"] else environ["REQUEST_METHOD"]
        self.requests.append((method, int(last) + 1 - int(first)))
        if self.trouble == "together" and method == "GET":
            self.together.wait()
        if self.trouble == "replaced" and method == "GET" and not self.times:
            self.trouble = None
            self.replace()
        if self.trouble == "slow pages" and "list-type" in environ["QUERY_STRING"]:
            time.sleep(0.25)
            environ["QUERY_STRING"] += "&max-keys=1"
        if not (self.times and (self.trouble == "AccessDenied" or "HTTP_RANGE" in environ)):
            return self._app(environ, start_response)
        self.times -= 1
        if self.trouble == "drop":
            start_response("206 Partial Content", [("Content-Length", "5000"), ("Connection", "close")])
            return [b"short"]
        start_response("403 Forbidden" if self.trouble == "AccessDenied" else "503 Slow Down", [])
        return [f"<Error><Code>{self.trouble}</Code><Message>no, hunter2/x</Message></Error>".encode()]


@pytest.fixture(scope="module")
def server():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    store = Store()
    threading.Thread(target=store.server.serve_forever, daemon=True).start()
    yield store
    store.server.shutdown()


@pytest.fixture
def bucket(server, monkeypatch):
    for name, value in {
        "ENDPOINT_URL": server.endpoint,
        "ACCESS_KEY_ID": "dummy",
        "SECRET_ACCESS_KEY": "dummy",
        "MAX_ATTEMPTS": "1",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    server.trouble, server.times, server.requests = None, 0, []
    server.client.create_bucket(Bucket=(name := uuid.uuid4().hex))

    def put(key, content):
        server.client.put_object(Bucket=name, Key=f"set/{key}", Body=content)
        return f"s3://{name}/set"

    return put


@pytest.mark.parametrize("name", ["a.tfrecord.gz", "a.array_record", "a.parquet", "a.npz", "a.tar"])
def test_a_remote_copy_has_the_local_ones_fingerprint(lab, data, bucket, name):
    (data / name).write_bytes(SPECIMENS[name].content)
    url = bucket(name, SPECIMENS[name].content)
    remote = lab.check(path=url)
    assert remote.findings == ()
    assert found(remote) == {"train": 12}
    assert remote.fingerprint == lab.check("scan").fingerprint
    assert found(lab.check("scan", path=f"{url}/{name}")) == {"train": 12}


@pytest.mark.parametrize("kind", [each for each in stores.EVERY_KIND if each != "hub_cache"])
def test_a_remote_store_has_the_local_ones_fingerprint(lab, data, bucket, kind):
    stores.EVERY_KIND[kind][1](data)
    url = [bucket(name, content) for name, content in stores.files_in(data).items()][-1]
    remote = lab.check("scan", path=url)
    assert (remote.findings, found(remote)) == ((), {"train": 12})
    assert remote.fingerprint == lab.check("scan").fingerprint


def test_a_remote_lance_table_tells_a_deletion_from_a_compaction(lab, data, bucket):
    def audited():
        url = [bucket(name, content) for name, content in stores.files_in(data).items()][-1]
        lab.register(path=url, changes="append")
        return lab.audit()

    table = stores.lance_table(data)
    audited()
    table.optimize.compact_files()
    assert audited().findings == ()
    stores.lance_table(data, mode="append").delete("id = 1")
    stores.lance_table(data, mode="append")
    assert codes(audited()) == ["file_changed"]


def test_only_what_is_new_is_fetched_and_the_rest_of_the_bucket_is_in_no_dataset(lab, bucket):
    path = bucket("toy/train-0.tfrecord", framed(records(3)))
    lab.register(path=f"{path}/toy", changes="append")
    lab.audit()
    bucket("toy/train-1.tfrecord", framed(records(2)))
    bucket("toy-old/deep/a", b"12")
    run = lab.audit(changed=True)
    assert found(run) == {"train": 5}
    assert files_read(run) == 1
    assert lab.json("coverage", path)["unregistered"] == [{"path": f"{path}/toy-old", "files": 1, "bytes": 2}]


def test_a_listing_of_more_than_1000_objects(lab, bucket):
    url = [bucket(f"train/{index}.wav", b"x") for index in range(1100)][-1]
    assert found(lab.check("stat", path=url)) == {"train": 1100}


def test_each_page_of_a_listing_is_progress(lab, server, bucket):
    url = [bucket(f"train/{index}.wav", b"x") for index in range(30)][-1]
    server.trouble = "slow pages"
    assert found(lab.check("stat", path=url, format="files", timeout="6s")) == {"train": 30}


def test_remote_damage_is_damage_and_an_absent_prefix_is_not(lab, bucket):
    url = bucket("train.tfrecord", framed(records(5))[:-3])
    assert [codes(lab.check("scan", path=path)) for path in (url, f"{url}-gone")] == [
        ["file_truncated"],
        ["path_unavailable"],
    ]


@pytest.mark.parametrize("trouble", ["AccessDenied", "SlowDown", "drop"])
def test_trouble_with_the_store_is_inconclusive_and_credentials_stay_out_of_the_record(lab, server, bucket, trouble):
    url = bucket("train.tfrecord", framed(records(5))).replace("//", "//AKIAME:hunter2/x@")
    lab.register(path=url, format="tfrecord", splits={"train": {"size": 5, "files": "*"}})
    server.trouble, server.times = trouble, 10_000
    run = lab.audit()
    assert run.status == "inconclusive"
    assert codes(run) == ["unreadable"]
    stored = repr(run).encode() + b"".join(path.read_bytes() for path in lab.folder.glob("audits.db*"))
    assert b"hunter2" not in stored
    assert b"AKIAME" not in stored
    server.times = 0 if trouble == "AccessDenied" else 2
    assert lab.audit().status == "passed"


def test_keys_with_two_slashes_in_a_row_are_audited(lab, bucket):
    for count, key in enumerate(("/a.tfrecord", "b//b.tfrecord", "b///deep/c.tfrecord"), 1):
        url = bucket(key, framed(records(count)))
    assert found(lab.check("scan", path=url)) == {"train": 6}
    bucket("b//b.tfrecord", framed(records(2))[:-3])
    assert codes(lab.check("scan", path=url)) == ["file_truncated"]


def test_small_objects_cost_one_request_each_and_are_fetched_together(lab, server, bucket):
    url = [bucket(f"train/{index}/a.bin", b"%d" % index) for index in range(96)][-1]
    server.requests, server.trouble, server.together = [], "together", threading.Barrier(4, timeout=30)
    assert found(lab.check("scan", path=url, format="files")) == {"train": 96}
    assert Counter(method for method, _ in server.requests) == {"LIST": 1, "GET": 96}


def test_an_object_that_is_replaced_after_the_listing_is_noticed_without_a_head(lab, server, bucket):
    url = bucket("a.bin", b"old")
    server.trouble, server.replace = "replaced", lambda: bucket("a.bin", b"longer")
    assert codes(lab.check("scan", path=url, format="files")) == ["changed_while_reading"]


def _columns(path):
    pq.write_table(
        pa.table({f"x{at}": np.random.default_rng(at).random(400_000) for at in range(8)}), path, use_dictionary=False
    )


def _arrays(path):
    with h5py.File(path, "w") as file:
        for at in range(3):
            file.create_dataset(f"x{at}", data=np.random.default_rng(at).random((20_000, 50)), chunks=(100, 50))


@pytest.mark.parametrize(("name", "write"), [("train.parquet", _columns), ("train.h5", _arrays)])
def test_a_file_whose_reader_jumps_is_fetched_about_once(lab, data, server, bucket, name, write):
    write(data / name)
    url, server.requests = bucket(name, content := (data / name).read_bytes()), []
    run = lab.check(path=url)
    assert (run.findings, run.fingerprint) == ((), lab.check("scan").fingerprint)
    assert 1 <= sum(size for _, size in server.requests) / len(content) <= 1.2
