import csv
import io

from auditor.history.database import details, upkeep
from tests.app.web.visiting import NASTY, words
from tests.support.writers import picture, write


def rows_of(answer):
    assert answer.content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def test_they_hold_no_formulas(web):
    rows = rows_of(web.get("/runs/2/findings.csv"))
    assert {row["split"] for row in rows} == {f"'{NASTY}"}
    assert len(rows) == len(web.get("/runs/2/findings.json").json()["findings"])


def test_they_have_every_file_although_the_run_keeps_a_sample(any_lab, connect, monkeypatch):
    monkeypatch.setattr(details, "_FINDINGS_PER_BLOB", 500)
    lab, names = any_lab, [f"é`{at}`" for at in range(1300)]
    for name in (*names, "kept"):
        write(lab.data / name, name)
    lab.register(format="files")
    lab.audit()
    for name in names:
        (lab.data / name).unlink()
    assert len(lab.audit("stat").findings) < 210
    upkeep.prune(lab.database, 0)
    web = connect(database=lab.database)
    for listed in (rows_of(web.get("/runs/2/findings.csv")), web.get("/runs/2/findings.json").json()["findings"]):
        assert sorted(each["file"] for each in listed if each["code"] == "file_missing") == sorted(names)
    assert lab.json("show", "toy", "--files")["files"] == sorted(names)
    text = words(web.get("/datasets/toy"))
    assert text.index("auditor audit toy") < text.index("file_missing 1,300 findings") < text.index("é`0` is in")
    assert "1,300 missing" in text
    assert text.count("is in the baseline") == 50


def test_pruning_frees_them(lab, data):
    paths = [write(data / f"{at}", "x") for at in range(300)]
    lab.register(format="files", ignore_ctime=True)
    lab.audit()
    lab.audit("stat")
    before = lab.sql("SELECT digest FROM blobs")
    for path in paths[1:]:
        path.rename(lab.folder / path.name)
    lab.audit("stat")
    for path in paths[1:]:
        (lab.folder / path.name).rename(path)
    lab.audit("stat")
    upkeep.prune(lab.database, 0)
    assert sorted(lab.sql("SELECT digest FROM blobs")) == sorted(before)


def test_they_have_every_image_that_labels_name_and_that_is_not_there(lab, data, connect):
    write(data / "data.yaml", "train: train.txt\nnames: [cat]\n")
    write(data / "images/train/0.png", picture())
    write(data / "labels/train/0.txt", "0 0.5 0.5 0.2 0.2\n")
    write(data / "train.txt", "".join(f"images/train/{at}.png\n" for at in range(1100)))
    lab.register()
    lab.audit("stat")
    assert sum(row["code"] == "file_missing" for row in rows_of(connect().get("/runs/1/findings.csv"))) == 1099
