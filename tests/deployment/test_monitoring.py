"""The alert rules and the dashboard, against promtool and a real daemon's metrics."""

import json
import re

import pytest
from harness import ROOT, SMALL, Daemon, output_of, run

PROMETHEUS = ROOT / "docker/prometheus"
ALERTS = (PROMETHEUS / "alerts.yml").read_text()
DASHBOARD = json.loads((ROOT / "docker/grafana/dashboards/quern.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]


def test_the_configuration_and_its_rules_are_valid():
    assert "rules found" in output_of(
        run("promtool", "check", "config", PROMETHEUS / "prometheus.yml")
    )


def test_each_alert_fires_when_it_should():
    cases = ROOT / "tests/deployment/alerts_test.yml"
    assert set(re.findall(r"alert: (\w+)", ALERTS)) <= set(re.findall(r"\w+", cases.read_text()))
    result = run("promtool", "test", "rules", cases)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_queries_of_the_dashboard_are_valid(tmp_path):
    rules = [
        {"record": "query", "expr": query.replace("$__rate_interval", "1m")} for query in QUERIES
    ]
    groups = [
        {"name": str(index), "rules": [rule | {"labels": {"i": str(index)}}]}
        for index, rule in enumerate(rules)
    ]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": groups}))
    assert f"{len(QUERIES)} rules found" in output_of(
        run("promtool", "check", "rules", tmp_path / "rules.yml")
    )


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The labels of each metric."""
    with Daemon(tmp_path_factory.mktemp("state")) as daemon:
        daemon.json("--device", "opencl:0", *SMALL)
        daemon.json("jobs", "wait", daemon.submit(*SMALL))
        series = re.findall(r"^(quern_\w+)(\S*)", daemon.metrics(), re.MULTILINE)
    labels = {name: set(re.findall(r'(\w+)="', text)) for name, text in series}
    # These are served only where there is a GPU.
    source = (ROOT / "service/state_metrics.cc").read_text()
    return dict.fromkeys(re.findall(r'"(quern_gpu_\w+)"', source), {"device"}) | labels  # noqa: RUF024


@pytest.mark.parametrize("text", [ALERTS, "\n".join(QUERIES)], ids=["alerts", "dashboard"])
def test_every_metric_and_label_exists(served, text):
    used = re.findall(r"(quern_\w+)(\{.*?\})?", text)
    assert len(used) > 10
    for name, selector in used:
        assert name in served
        assert set(re.findall(r"(\w+)[=!]", selector)) <= served[name] | {"instance", "job"}, name
