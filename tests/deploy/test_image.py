"""Docker never runs here. These hold the Dockerfile, the compose file, the chart and the package together."""

import json
import re
import tomllib

import pytest
import yaml

from hitherto.settings import Settings
from support.kube import ROOT, documents, one, pod_templates

DOCKERFILE = (ROOT / "Dockerfile").read_text()
STAGES = {text.split("\n")[0].split()[-1]: text for text in DOCKERFILE.split("\nFROM ")[1:]}
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DURABLE_AND_QUIET = {
    "--storage-wal-enabled=true",
    "--storage-wal-file-flush-every-n-tx=1",
    "--data-recovery-on-startup=true",
    "--query-execution-timeout-sec=86400",
    "--telemetry-enabled=false",
}


def manifests(profile):
    return documents((ROOT / f"k8s/{profile}.yaml").read_text())


def test_the_build_context_is_what_the_wheel_needs():
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    folders = PYPROJECT["tool"]["setuptools"]["package-dir"].values()
    files = ["pyproject.toml", "constraints.txt", "LICENSE", PYPROJECT["project"]["readme"]]
    assert "*" in lines
    assert {line[1:] for line in lines if line.startswith("!")} == {*folders, *files}


@pytest.mark.parametrize(("target", "profile"), [("cpu", "cpu"), ("gpu", "gpu-24gb")])
def test_an_image_is_what_the_chart_expects(target, profile):
    stage, service = STAGES[target], one(manifests(profile), "RayService")
    extras = set(re.search(r"ARG EXTRAS=(.*)", stage)[1].split(","))
    assert {"memgraph", "postgres", "ray"} <= extras <= PYPROJECT["project"]["optional-dependencies"].keys()
    assert {"git", "wget"} <= set(re.search(r"apt-get install (.*)", stage)[1].split())
    assert f"ARG RAY_VERSION={service['spec']['rayClusterConfig']['rayVersion']}\n" in DOCKERFILE
    for pod in pod_templates(service):
        assert f"\nUSER {pod['spec']['securityContext']['runAsUser']}\n" in stage
        assert pod["spec"]["containers"][0]["image"] == f"hitherto:{PYPROJECT['project']['version']}-{target}"


def test_compose_and_the_chart_run_the_same_durable_memgraph():
    composed = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["memgraph"]
    [charted] = one(manifests("cpu"), "StatefulSet")["spec"]["template"]["spec"]["containers"]
    assert composed["image"] == charted["image"]
    differing = {flag.split("=")[0] for flag in set(composed["command"]) ^ set(charted["args"])}
    assert differing == {"--memory-limit"}
    assert set(charted["args"]) >= DURABLE_AND_QUIET


@pytest.mark.full
def test_compose_accepts_the_file_only_with_both_secrets(tools):
    command = ["docker-compose", "--project-directory", tools.home, "--file", ROOT / "compose.yaml", "config"]
    secrets = {"HITHERTO_ADMIN_KEY": "k" * 40, "HITHERTO_STORE_PASSWORD": "p@ss/word"}
    for name, value in secrets.items():
        [missing] = secrets.keys() - {name}
        assert missing in tools.run(*command, check=False, **{name: value}).stderr
    services = json.loads(tools.run(*command, "--format", "json", **secrets).stdout)["services"]
    ours, store = services["hitherto"]["environment"], services["memgraph"]["environment"]
    assert {name.removeprefix("HITHERTO_").lower() for name in ours} <= Settings.model_fields.keys()
    assert ours["HITHERTO_STORE_USER"] == store["MEMGRAPH_USER"]
    assert ours["HITHERTO_STORE_PASSWORD"] == store["MEMGRAPH_PASSWORD"] == "p@ss/word"
    assert services["hitherto"]["build"]["target"] in STAGES
    assert {port["host_ip"] for each in services.values() for port in each["ports"]} == {"127.0.0.1"}


@pytest.mark.full
def test_compose_can_run_postgres_in_place_of_memgraph(tools):
    files = ["--file", ROOT / "compose.yaml", "--file", ROOT / "compose.postgres.yaml"]
    command = ["docker-compose", "--project-directory", tools.home, *files, "config", "--format", "json"]
    secrets = {"HITHERTO_ADMIN_KEY": "k" * 40, "HITHERTO_STORE_PASSWORD": "p@ss/word"}
    services = json.loads(tools.run(*command, **secrets).stdout)["services"]
    assert services.keys() == {"hitherto", "postgres"}
    assert services["hitherto"]["depends_on"].keys() == {"postgres"}
    ours, store = services["hitherto"]["environment"], services["postgres"]["environment"]
    assert ours["HITHERTO_STORE"] == f"postgresql://postgres/{store['POSTGRES_DB']}"
    assert ours["HITHERTO_STORE_USER"] == store["POSTGRES_USER"]
    assert ours["HITHERTO_STORE_PASSWORD"] == store["POSTGRES_PASSWORD"] == "p@ss/word"
    assert {port["host_ip"] for each in services.values() for port in each["ports"]} == {"127.0.0.1"}
