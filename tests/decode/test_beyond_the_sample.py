"""What the first records do not show is checked all the same."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from auditor.app.config.targets import bare
from auditor.core.vocabulary import Depth
from auditor.run.audit import Audit
from auditor.run.engine.shard_tasks import SampleTask
from tests.support.executors import InProcess
from tests.support.lab import codes, found, only
from tests.support.writers import example, framed, picture, records, shards, tar, write

PADDING = random.Random(0).randbytes(4000)


def late_examples(data, image):
    write(data / "train.tfrecord", framed([*[example(x=PADDING)] * 600, example(x=PADDING, late=image)]))


def filled_late(data, image):
    write(data / "train.tfrecord", framed([*[example(x=PADDING, late=b"")] * 600, example(x=PADDING, late=image)]))


def after_opaque_records(data, image):
    write(data / "train.tfrecord", framed([*[PADDING] * 600, example(late=image)]))


def late_members(data, image):
    write(data / "train.tar", tar([*((f"{key}.bin", PADDING) for key in range(600)), ("600.png", image)]))


def null_at_first(data, image):
    pq.write_table(pa.table({"late": [None] * 600 + [image]}), data / "train.parquet", row_group_size=100)


def past_the_last_column(data, image):
    columns = {f"c{at}": [at] * 601 for at in range(2000)} | {"late": [None] * 600 + [image]}
    pq.write_table(pa.table(columns), data / "train.parquet")


@pytest.mark.parametrize(
    "make", [late_examples, filled_late, after_opaque_records, late_members, null_at_first, past_the_last_column]
)
def test_an_image_that_the_sample_lacks_is_decoded(lab, data, make):
    make(data, picture())
    run = lab.check()
    assert run.status == "passed"
    assert found(run) == {"train": 601}
    make(data, picture()[:-30])
    run = lab.check()
    assert only(run, "record_undecodable").record == 600
    assert found(run) == {"train": 600}
    assert any("not profiled" in each.message for each in run.findings) == (make is past_the_last_column)


def test_declaring_bytes_keeps_them_from_being_decoded(lab, data):
    filled_late(data, picture()[:-30])
    assert lab.check(features={"late": "bytes"}).findings == ()


class FailsWhileSampling(InProcess):
    def __init__(self, folder):
        super().__init__()
        self._folder = folder

    def run(self, task, watch):
        if not isinstance(task, SampleTask):
            return super().run(task, watch)
        self._folder.rename(away := self._folder.with_name("away"))
        try:
            return super().run(task, watch)
        finally:
            away.rename(self._folder)


def test_a_read_error_while_sampling_is_not_passed_over(data):
    shards(data, records(at3=b"\xff\xff"))
    run = Audit(bare(str(data)), Depth.PIPELINE, FailsWhileSampling(data)).run().run
    assert run.status == "inconclusive"
    assert codes(run) == ["unreadable"]


def as_jsonl(data, values):
    write(data / "train.jsonl", "".join(json.dumps({"id": 1, "v": each}) + "\n" for each in values))


def as_examples(data, values):
    cells = ({} if each is None else {"v": each.encode() if isinstance(each, str) else each} for each in values)
    write(data / "train.tfrecord", framed(example(id=1, **each) for each in cells))


def as_csv(data, values):
    write(data / "train.csv", "id,v\n" + "".join(f"1,{'' if each is None else each}\n" for each in values))


@pytest.mark.parametrize("make", [as_jsonl, as_examples, as_csv])
@pytest.mark.parametrize("declared", [{}, {"id": "int"}])
@pytest.mark.parametrize("odd", [None, "many"])
def test_a_few_records_that_differ_in_an_undeclared_field_get_a_warning(lab, data, make, declared, odd):
    make(data, [odd if at == 1232 else at for at in range(1500)])
    warning = only(lab.check(features=declared), "schema_mismatch")
    assert warning.severity == "warning"
    assert warning.record == 1232
    assert warning.count == 1


@pytest.mark.parametrize("make", [as_jsonl, as_examples, as_csv])
def test_a_field_that_often_differs_or_is_declared_optional_gets_none(lab, data, make):
    make(data, [(None, "text", 7)[at % 3] for at in range(90)])
    assert lab.check().findings == ()
    make(data, [None, *range(90)])
    assert lab.check(features={"v": {"type": "int", "optional": True}}).findings == ()
