import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from auditor.app.report.metrics import FAMILIES
from tests.support.damage import keep_records
from tests.support.needs import program
from tests.support.writers import shards, write

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def test_the_systemd_unit_verifies(tmp_path):
    unit = (DEPLOY / "systemd/dataset-auditor.service").read_text().replace("/opt/dataset-auditor", sys.prefix)
    done = subprocess.run(
        [program("systemd-analyze"), "verify", write(tmp_path / "a.service", unit)],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0
    assert done.stderr == ""


def test_the_alert_rules_are_valid_and_name_metrics_that_exist():
    rules = DEPLOY / "prometheus/alerts.yml"
    subprocess.run([program("promtool"), "check", "rules", rules], check=True, capture_output=True)
    assert set(re.findall(r"auditor_\w+", rules.read_text())) < {f"auditor_{name}" for name in FAMILIES}


def test_the_container_files_agree_with_the_project():
    service = YAML(typ="safe").load(DEPLOY / "container/compose.yaml")["services"]["auditor"]
    context = (DEPLOY / "container" / service["build"]["context"]).resolve()
    copied = [
        name
        for line in re.findall(r"^COPY ([^-].*)", (context / service["build"]["dockerfile"]).read_text(), re.M)
        for name in line.split()[:-1]
    ]
    assert context == ROOT
    assert [name for name in copied if not (context / name).exists()] == []
    assert all(volume.endswith(":ro") for volume in service["volumes"])


def test_the_image_that_runs_can_back_up_its_database():
    last_stage = (DEPLOY / "container/Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert re.search(r"apt-get install .* postgresql-client\b", last_stage)


def test_every_setting_in_deploy_is_documented():
    used = {
        name
        for path in DEPLOY.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
        for name in re.findall(r"AUDITOR_[A-Z_]+", path.read_text())
    }
    assert {name.removesuffix("_FILE") for name in used} <= set(
        re.findall(r"AUDITOR_[A-Z_]+", (ROOT / "docs/running.md").read_text())
    )


def test_every_grafana_query_returns_rows_on_postgresql(postgres_lab):
    lab = postgres_lab
    keep_records(shards(lab.data)[0], 1)
    lab.register(splits={"train": 40})
    lab.audit()
    dashboard = json.loads((DEPLOY / "grafana/dashboard.json").read_text())
    queries = [target["rawSql"] for panel in dashboard["panels"] for target in panel["targets"]]
    queries += [each["query"] for each in dashboard["templating"]["list"] if each["type"] == "query"]
    assert len(queries) == 9
    for query in queries:
        expanded = re.sub(r"\$__timeFilter\((\w+)\)", r"\1 BETWEEN now() - interval '1 day' AND now()", query)
        assert lab.sql(expanded.replace("${dataset:sqlstring}", "'toy'")), query


def test_prometheus_is_set_up_with_the_read_token(lab, tmp_path):
    config = YAML(typ="safe").load(DEPLOY / "prometheus/prometheus.yml")
    (job,) = config["scrape_configs"]
    folder = shutil.copytree(DEPLOY / "prometheus", tmp_path / "prometheus")
    daemon = lab.serve("--no-audits", OPEN_READS="")
    token = shutil.copy(
        tmp_path / "state/dataset-auditor/read-token", folder / job["authorization"]["credentials_file"]
    )
    subprocess.run([program("promtool"), "check", "config", folder / "prometheus.yml"], check=True, capture_output=True)
    assert f'job="{job["job_name"]}"' in (folder / config["rule_files"][0]).read_text()
    assert daemon.client.get("/metrics", headers={"Authorization": f"Bearer {token.read_text().strip()}"}).is_success
