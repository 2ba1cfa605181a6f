"""The recipes for training jobs, run as the docs give them."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

from ruamel.yaml import YAML

from tests.project.test_docs import blocks, page
from tests.support.client import CLIENT
from tests.support.jobs import job_python
from tests.support.needs import program
from tests.support.writers import write


def reviews(folder):
    """1,000 lines, of which 50 are cut and 50 have a label that would crash the loss."""
    rng, lines = random.Random(0), []
    for number in range(1000):
        scores = [rng.gauss(0, 1), rng.gauss(0, 1)]
        line = json.dumps({"scores": scores, "label": 7 if number % 20 == 3 else int(scores[0] > scores[1])})
        lines.append(line[:-9] if number % 20 == 11 else line + "\n" * (number == 500))
    return write(folder / "reviews/train.jsonl", "\n".join(lines) + "\n")


def environment_with_the_client(folder):
    """It holds PyTorch, which is too large to install again, and the client."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "job"], check=True)
    asking = [job_python("torch"), "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
    (next((folder / "job/lib").glob("*/site-packages")) / "torch.pth").write_bytes(subprocess.check_output(asking))
    pip, source = [sys.executable, "-m", "pip", "--quiet"], shutil.copytree(CLIENT, folder / "client")
    subprocess.run([*pip, "wheel", "--no-index", "--no-build-isolation", "-w", folder, source], check=True)
    subprocess.run([*pip, "--python", folder / "job", "install", "--no-index", *folder.glob("*.whl")], check=True)
    return folder / "job/bin"


def test_jobs_train_behind_the_gate_without_the_bad_records(lab):
    text, path = page("gate.md"), reviews(lab.folder)
    (slurm, curl), (tracking, training) = blocks(text, "sh"), blocks(text, "python")
    (container,) = YAML(typ="safe").load(blocks(text, "yml")[0])["spec"]["template"]["spec"]["initContainers"]
    init = " ".join(container["command"]).replace("/gate/", f"{CLIENT}/")
    write(lab.registry, blocks(text, "yaml")[0] + "    schedule: {stat: never, pipeline: never}\n")
    write(lab.folder / "train.py", training)
    write(lab.folder / "track.py", tracking)
    run, programs = lab.audit("pipeline", "reviews"), environment_with_the_client(lab.folder)
    program("jq")
    daemon = lab.serve(READ_TOKEN="a secret", OPEN_READS="false")
    environment = os.environ | {
        "PATH": f"{programs}:{os.defpath}",
        "AUDITOR_SERVER": daemon.url,
        "AUDITOR_READ_TOKEN": "a secret",
        "MLFLOW_TRACKING_URI": f"sqlite:///{lab.folder}/mlflow.db",
        "MLFLOW_DISABLE_TELEMETRY": "true",
    }

    def shell(script):
        script = f'srun() {{ "$@"; }}\n{script}'
        return subprocess.run(["sh", "-c", script], env=environment, capture_output=True, text=True, check=False)

    trained = shell(slurm)
    assert f"trained on 900 records of {run.fingerprint}" in trained.stdout, trained
    assert float(trained.stdout.split()[-1]) < 0.5
    tracker = f"PYTHONPATH={CLIENT} {job_python('loaders')} -B track.py"
    assert [shell(each).returncode for each in (curl, init, tracker)] == [0, 0, 0]
    with closing(sqlite3.connect(lab.folder / "mlflow.db")) as tracked:
        logged = dict(tracked.execute("SELECT key, value FROM params"))["data_fingerprint"]

    path.write_text(path.read_text().partition("\n")[2])
    assert [shell(each).returncode for each in (slurm, curl, init, "python train.py")] == [3, 1, 3, 1]
    lab.audit("pipeline", "reviews")
    assert "950 -> 949 records" in lab.run("diff", "reviews", "--from", logged).stdout
    daemon.kill()
    assert [shell(each).returncode for each in (slurm, curl, init)] == [3, 1, 3]


def test_the_loader_of_the_docs_passes(lab):
    text, python = page("loaders.md"), job_python("torch")
    write(lab.registry, blocks(text, "yaml")[0].replace("training/bin/python", python))
    write(lab.folder / "loader.py", blocks(text, "python")[0])
    (lab.folder / "photos").mkdir()
    saving = "import torch; torch.save((torch.rand(40, 3, 12, 12), torch.arange(40)), 'photos/train.pt')"
    subprocess.run([python, "-c", saving], check=True, capture_output=True)
    run = lab.audit("pipeline", "photo-loader")
    assert (run.findings, run.splits[0].pipeline["input_pipelines"]) == ((), [20, 20])
