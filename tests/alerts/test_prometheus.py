"""The Prometheus rules and the Grafana dashboard in deploy/."""

import json
import re
import subprocess
import urllib.request
from pathlib import Path

import yaml

from support.alerts import AlertingBox
from support.rtsp import need
from trackswitch.config.endpoints import HostPort
from trackswitch.daemon.metrics import MetricsServer
from trackswitch.dashboard import metrics

DEPLOY, CASES = Path(__file__).parents[2] / "deploy", Path(__file__).with_name("prometheus_cases.yml")
RULES, GRAFANA = DEPLOY / "prometheus/rules.yml", DEPLOY / "grafana/trackswitch.json"


def promtool(*words, **options):
    need("promtool")
    result = subprocess.run(["promtool", *words], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_rule_fires_for_its_fault_alone():
    promtool("test", "rules", CASES)
    (group,) = yaml.safe_load(RULES.read_text())["groups"]
    assert {rule["alert"] for rule in group["rules"]} == set(re.findall(r"alertname: (\w+)", CASES.read_text()))


def test_grafanas_queries_are_valid(tmp_path):
    queries = [target["expr"] for panel in json.loads(GRAFANA.read_text())["panels"] for target in panel["targets"]]
    rules = [{"record": f"q{n}", "expr": re.sub(r"\$__\w+", "5m", query)} for n, query in enumerate(queries)]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "grafana", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yml")


def test_every_series_that_they_use_is_served(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with AlertingBox(tmp_path) as box:
        server = MetricsServer(HostPort("127.0.0.1", 0), list, box.history, box.alerts, lambda: None)
        with urllib.request.urlopen(f"http://127.0.0.1:{server.server_address[1]}/metrics", timeout=60) as response:
            served = set(re.findall(r"# TYPE trackswitch_(\w+)", response.read().decode()))
        server.close()
    used = set(re.findall(r"trackswitch_(\w+)", RULES.read_text() + GRAFANA.read_text()))
    assert {"camera_up", "line_crossings_total"} < used <= served | metrics.MEANINGS.keys()
