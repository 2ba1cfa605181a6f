"""CSV, TSV and JSON Lines as people save them."""

import json

import pytest

import auditor
from tests.readers.reading import observe
from tests.support.lab import codes, found, only
from tests.support.writers import WEB_PAGE, write

CLEAN = "id,name,score\n1,café,0.5\n2,b,1.5\n3,c,2.5\n"
DECLARED = {"id": "int", "name": {"type": "string", "values": ["café", "b", "c"]}, "score": {"type": "float", "max": 3}}
SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-le"),
    "Latin-1": CLEAN.encode("latin-1"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "blank and empty rows": "\n" + CLEAN.replace("\n2", "\n\n,,\n2") + " \n,,\n",
    "a title": "Export of 3 May\n" + CLEAN,
    "a padded title": "Export,,\n,,\n" + CLEAN,
    "a title with a comma": "Export, May\n\n" + CLEAN,
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("how", SAVED)
def test_every_way_of_saving_counts_the_same(lab, data, how):
    write(data / "train.csv", SAVED[how])
    assert found(lab.check("scan")) == {"train": 3}
    run = lab.check(features=DECLARED)
    assert run.findings == ()
    assert run.splits[0].profile["score"]["mean"] == 1.5


@pytest.mark.parametrize(
    ("content", "count"),
    [
        ('id,text\n1,"two\nlines, and ""quotes"""\n2,b\n', 2),
        ("id,text\n1," + "x" * 300_000 + "\n2,y\n", 2),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", 2),
        ("text\nhello\nworld\n", 2),
        (",value\n0,a\n1,b\n", 2),
        ('id\ttext\n1\t"Hi" she said\n2\tan " alone\n3\t"open\n', 3),
        ("id,text\n", 0),
        ("Export\nid,text\n", 0),
        ("text,\nhello,\nworld,\n", 2),
        ("NA,3\n1,2\n", 2),
        ('id\ttext\n1\t"a\n2\tb\n3\tc"\n', 3),
        ("# made on Monday, by hand\n# units: m\nid,x\n1,2\n", 1),
        ("# x,y\n1,2\n", 1),
        ('"a","b"\n"1",5,6\n"2",7,8\n', 2),
    ],
)
def test_sound_tables(lab, data, content, count):
    write(data / "train.csv", content)
    run = lab.check()
    assert run.status == "passed"
    assert found(run) == {"train": count}


@pytest.mark.parametrize(
    ("content", "key", "value", "count"),
    [
        ("1,5;2,5\n3,5;4,5\n", "delimiter", ";", 2),
        ("0,1,2\n7,7,7\n", "header", True, 1),
        ("land,2020\nChile,7\n", "header", True, 1),
        ("ham,a\nham,b\nham,c\n", "header", False, 3),
    ],
)
def test_what_is_ambiguous_names_the_key_that_settles_it(lab, data, content, key, value, count):
    write(data / "train.csv", content)
    assert f"`{key}" in only(lab.check("scan"), "ambiguous").message
    assert found(lab.check("scan", **{key: value})) == {"train": count}


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ('id,text\n1,"a\n2,b\n3,c\n', "file_truncated"),
        ('id,text\n1,"a\n2,"b"\n3,c\n', "file_corrupt"),
        (CLEAN + "4,d", "file_truncated"),
        (CLEAN + "4,d,1,surplus\n", "record_undecodable"),
        (CLEAN + CLEAN, "record_undecodable"),
        (CLEAN + "4,\0\0\0\0,1\n", "file_corrupt"),
        ((CLEAN + "4,é,1\n").encode() + b"5,\xe5,1\n", "file_corrupt"),
        (WEB_PAGE, "not_data"),
    ],
)
def test_damaged_tables(lab, data, content, code):
    write(data / "train.csv", content)
    assert codes(lab.check("scan")) == [code]


@pytest.mark.parametrize(("content", "record"), [(CLEAN.replace("\n1", "\n-,-,kg\n1"), 0), (CLEAN + "Total,,4.5\n", 3)])
def test_units_and_totals_are_counted_as_loaders_do_but_not_silently(lab, data, content, record):
    write(data / "train.csv", content)
    run = lab.check("scan")
    assert found(run) == {"train": 4}
    assert only(run, "oddity").record == record


def test_shards_must_have_one_header(lab, data):
    for index, header in enumerate(("a,b", "a,b", "b,a")):
        write(data / f"train-{index}.csv", f"{header}\n{index},1\n")
    assert only(lab.check("scan"), "schema_mismatch").file == "train-2.csv"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines_end_only_at_line_breaks_and_keys_may_come_and_go(lab, data, encoding):
    write(data / "train.jsonl", '{"a": "x\u2028y\x85z"}\r\n\r\n{"a": 1, "b": {"c": [null]}}\n[1]'.encode(encoding))
    run = lab.check()
    assert run.findings == ()
    assert found(run) == {"train": 3}


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ('{"a": \n{}\n', "record_undecodable"),
        ('{"a": 1', "file_truncated"),
        ("[" * 101 + "]" * 101 + "\n", "limit_exceeded"),
        ("[" * 100_000 + "\n", "limit_exceeded"),
    ],
)
def test_a_bad_json_line_is_located(lab, data, line, code):
    write(data / "train.jsonl", '{"a": 1}\n' + line)
    assert only(lab.check("scan"), code).record == 1


@pytest.mark.parametrize("content", ['[{"a": 1}, {"a": 2}]', '[\n{"a": 1},\n{"a": 2}\n]\n'])
def test_one_json_array_counts_its_elements_and_one_object_is_not_json_lines(lab, data, content):
    write(data / "train.jsonl", content)
    assert found(lab.check("scan")) == {"train": 2}
    write(data / "train.jsonl", f'{{\n"rows": {content}}}')
    assert codes(lab.check("scan")) == ["not_data"]


def test_na_is_an_absent_number(lab, data):
    write(data / "train.csv", "id,x\n1,NA\n2,0.5\n")
    assert lab.check(features={"x": {"type": "float", "optional": True}}).findings == ()
    assert only(lab.check(features={"x": "float"}), "schema_mismatch").record == 0


def test_nested_json_keys_are_features(lab, data):
    write(data / "train.jsonl", '{"m": {"n": [1, 2]}}\n{"m": {"n": [1, "2"]}}\n{"m": {"n": [NaN]}}\n')
    run = lab.check(features={"m/n": {"type": "float", "shape": [None]}})
    assert [(each.code, each.record) for each in run.findings] == [("schema_mismatch", 1), ("value_out_of_range", 2)]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le"])
def test_json_lines_in_another_encoding_names_the_line(lab, data, encoding):
    write(data / "train.jsonl", '{"a": "x"}\n{"a": "é"}\n'.encode(encoding))
    fault = next(each for each in lab.check("scan").findings if each.code == "file_corrupt")
    assert f"line {2 if encoding == 'latin-1' else 1}" in fault.message
    assert "save it as UTF-8" in fault.message


def long_table(odd_row, separator=",", rows=1500):
    lines = ["id,text", *(f"{at},{'plain ' * 20}" for at in range(rows - 1)), odd_row]
    return "".join(line.replace(",", separator, 1) + "\n" for line in lines)


def test_the_dialect_is_told_once_for_a_split_and_reported(lab, data):
    write(data / "train-0.csv", "name;score\nZoë;1\nb;2\nc;3\n".encode("latin-1"))
    write(data / "train-1.csv", "name;score\n")
    write(data / "train-2.csv", "name;score\na,b;n/a\n")
    run = lab.check("scan")
    assert run.status == "passed"
    assert found(run) == {"train": 4}
    assert run.splits[0].dialect == {"encoding": "cp1252", "delimiter": ";", "quoting": True, "header": True}
    assert "cp1252, separated by ';'" in lab.run("audit", "toy", "--depth", "scan").stdout


def test_a_shard_in_another_dialect_is_the_odd_one_out(lab, data):
    for index, separator in enumerate(",;,"):
        write(data / f"train-{index}.csv", f"a{separator}b\n{index}{separator}1\n")
    assert only(lab.check("scan"), "schema_mismatch").file == "train-1.csv"


@pytest.mark.parametrize(
    ("content", "key", "value"),
    [
        (long_table('7,"Hi" she said', "\t"), "quoting", False),
        (long_table('7,"two\nlines"', "\t"), "quoting", True),
        (long_table("7,café", rows=40_000).encode("latin-1"), "encoding", "cp1252"),
    ],
    ids=["plain quote", "real quote", "Latin-1"],
)
def test_what_shows_only_far_down_is_no_damage(lab, data, content, key, value):
    write(data / "train.csv", content)
    run = lab.check()
    assert run.findings == ()
    assert run.splits[0].dialect[key] == value
    assert auditor.open_split(data, "train").evaluate_size() == run.splits[0].found


def test_a_stray_byte_in_one_shard_is_damage_where_the_others_are_utf8(lab, data):
    write(data / "train-0.csv", long_table("7,x", rows=40_000).encode().replace(b"plain", b"pl\xe1in", 1))
    write(data / "train-1.csv", "id,text\n1,café crème\n")
    assert "not UTF-8 in line 2" in only(lab.check("scan"), "file_corrupt").message


SENTENCES = {
    "shift_jis": ["山の上の小さな家に住んでいます", "川の向こうに大きな木があります", "ソースの表示に問題があります"],
    "gbk": ["今天天气很好我们去公园", "这是一个用来测试的句子", "他们在学校里学习中文"],
    "cp1251": ["Сегодня хорошая погода", "Мы идём гулять в парк", "Это предложение для проверки"],
    "cp1252": ["Il fait très beau à Orléans", "Grüße aus München", "El niño pagó 5 €"],
}


@pytest.mark.parametrize("rows", [6, 3000])
@pytest.mark.parametrize("encoding", SENTENCES)
def test_an_older_encoding_gives_the_text_that_utf8_gives(lab, data, encoding, rows):
    text = "id|text\n" + "".join(f"{at}|{SENTENCES[encoding][at % 3]}\n" for at in range(rows))
    write(data / "train.csv", text.encode(encoding))
    run = lab.check(features={"text": {"type": "string", "values": SENTENCES[encoding]}})
    assert (run.findings, found(run)) == ((), {"train": rows})


@pytest.mark.parametrize("rows", [(3, 30_000), (30_000, 3), (100, 300)])
@pytest.mark.parametrize("encoding", SENTENCES)
def test_shards_in_two_encodings_fail_whichever_is_larger(lab, data, encoding, rows):
    for index, (count, own) in enumerate(zip(rows, ("utf-8", encoding), strict=True)):
        text = "id|text\n" + "".join(f"{at}|{SENTENCES[encoding][at % 3]}\n" for at in range(count))
        write(data / f"train-{index}.csv", text.encode(own))
    run = lab.check("scan")
    assert run.status == "failed"
    assert {each.file for each in run.findings if "is not UTF-8" in each.message} == {"train-1.csv"}


@pytest.mark.parametrize(("word", "encoding"), [("女", "gbk"), ("plain", "gbk"), ("今天", "utf-8-sig")])
def test_a_shard_that_an_older_encoding_does_not_garble_is_sound(lab, data, word, encoding):
    words = SENTENCES["gbk"]
    write(data / "train-0.csv", ("id|text\n" + "".join(f"{at}|{words[at % 3]}\n" for at in range(300))).encode("gbk"))
    write(data / "train-1.csv", ("id|text\n" + "".join(f"{at}|{word}\n" for at in range(20))).encode(encoding))
    assert lab.check("scan", features={"text": {"type": "string", "values": [*words, word]}}).findings == ()


@pytest.mark.parametrize("entry", [{}, {"encoding": "cp1252"}])
def test_rows_that_differ_in_one_byte_are_no_leak(lab, data, entry):
    for split, word in (("train", "高"), ("test", "盾")):
        write(data / f"{split}.csv", f"text,label\n{word},1\n".encode("shift_jis"))
    assert lab.check("scan", duplicates={"max_overlap": 0}, **entry).findings == ()


def test_the_entry_may_state_encoding_and_quoting(lab, data):
    write(data / "train.csv", 'id,text\n1,"猫" です\n'.encode("shift_jis"))
    features = {"text": {"type": "string", "values": ['"猫" です']}}
    assert lab.check(encoding="Shift-JIS", quoting=False, features=features).findings == ()
    assert "`quoting: false`" in only(lab.check("scan", encoding="sjis"), "file_corrupt").message
    assert codes(lab.check("scan", encoding="utf-8", quoting=False)) == ["file_corrupt"]


@pytest.mark.parametrize("entry", [{}, {"header": False}])
def test_sparse_rows_above_a_table_without_a_header_are_records(lab, data, entry):
    write(data / "train.csv", "a,,\nb,,\nc,1,2\nd,3,4\ne,5,6\n")
    assert found(lab.check("scan", **entry)) == {"train": 5}


def test_an_absent_value_in_a_table_of_one_column_is_a_row(lab, data):
    write(data / "a.csv", 'text\n""\na\n\n  \n""\r\nb\n')
    assert [found(lab.check(depth)) for depth in ("scan", "pipeline")] == [{"train": 4}] * 2


@pytest.mark.parametrize("body", ["404: Not Found", "Entry not found", "Invalid username or password.\n"])
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_servers_plain_refusal_is_not_data(lab, data, name, body):
    write(data / name, body)
    assert "server's error message" in only(lab.check("scan"), "not_data").message


def test_tables_with_other_columns_are_counted_apart_and_the_baseline_still_holds(lab, data):
    write(data / "north.csv", "day,sum\n1,2\n")
    write(data / "south.csv", "day,sum\n3,4\n")
    lab.register()
    lab.audit()
    write(data / "south.csv", "user,stars\n3,4\n")
    assert codes(lab.audit()) == ["file_changed"]
    assert found(run := lab.check("scan")) == {"north": 1, "south": 1}
    assert run.status == "passed"


@pytest.mark.parametrize("optional", [True, False])
def test_optional_allows_a_null_inside_a_list(lab, data, optional):
    turns = ([{"text": "a", "score": 1}, {"text": None}, {"text": "b", "score": 2}], [{"text": "a", "score": 3}])
    write(data / "train.jsonl", "".join(json.dumps({"turns": each}) + "\n" for each in turns))
    text = {"turns/text": {"type": "string", "shape": [None], "values": ["a", "b"], "optional": optional}}
    score = {"turns/score": {"type": "int", "shape": [None], "min": 1, "optional": optional}}
    assert lab.check(features=text | score).status == ("passed" if optional else "failed")
    if optional:
        with pytest.raises(Exception, match="null inside a list"):
            next(iter(auditor.open_split("toy", "train", registry=lab.registry).pipeline))
        lab.register(features=text)
        (batch,) = auditor.open_split("toy", "train", registry=lab.registry).pipeline
        assert batch["turns/text"].to_list() == [[b"a", b"", b"b"], [b"a"]]


@pytest.mark.parametrize("header", ["id,text", '"id","text"'])
def test_joined_files_with_byte_order_marks_repeat_their_header(data, header):
    write(data / "a.csv", 2 * (f"\ufeff{header}\r\n" + "".join(f"{at},row\r\n" for at in range(3000))).encode())
    seen = observe(data, "a.csv", "csv")
    assert seen.records == 6000
    assert ["repeats its header in line 3002" in each.message for each in seen.findings] == [True]
