"""No container runs here: the files are validated, and checked for what they expose."""

import json
import subprocess

import pytest
import yaml

from tests.clusters.processes import ROOT, environment

DEPLOY = ROOT / "deploy"
KUSTOMIZATION = yaml.safe_load((DEPLOY / "kubernetes/kustomization.yaml").read_text())
MANIFESTS = [DEPLOY / "kubernetes" / name for name in KUSTOMIZATION["resources"]]


def run(folder, *command):
    env = {name: text for name, text in environment(folder).items() if "PASSWORD" not in name}
    return subprocess.run(command, env=env, capture_output=True, text=True)


@pytest.mark.services
def test_kubernetes_manifests_are_valid(tmp_path):
    assert len(MANIFESTS) == len(list(DEPLOY.glob("kubernetes/*.yaml"))) - 1
    checked = run(tmp_path, "kubernetes-validate", "--strict", *MANIFESTS)
    assert checked.returncode == 0, checked.stdout
    misspelled = tmp_path / "misspelled.yaml"
    misspelled.write_text(MANIFESTS[0].read_text().replace("volumeMounts", "volumeMount"))
    assert run(tmp_path, "kubernetes-validate", "--strict", misspelled).returncode


def test_kubernetes_exposes_nothing_and_holds_no_secret():
    documents = [item for path in MANIFESTS for item in yaml.safe_load_all(path.read_text())]
    assert {d["spec"].get("type") for d in documents if d["kind"] == "Service"} == {None}
    pods = [d["spec"]["template"]["spec"] for d in documents if "template" in d.get("spec", {})]
    variables = [v for pod in pods for c in pod["containers"] for v in c.get("env", [])]
    secrets = [v for v in variables if any(w in v["name"] for w in ("PASSWORD", "AUTH", "KEY"))]
    assert "PREFECT_SERVER_API_AUTH_STRING" in {variable["name"] for variable in secrets}
    made = (DEPLOY / "make-secrets.sh").read_text()
    assert all(f"\n{v['valueFrom']['secretKeyRef']['key']}=" in made for v in secrets)


def test_the_image_copies_only_what_its_build_may_see():
    lines = (DEPLOY / "Dockerfile").read_text().splitlines()
    sources = {name for line in lines if line.startswith("COPY") for name in line.split()[1:-1]}
    rules = (DEPLOY / "Dockerfile.dockerignore").read_text().splitlines()
    assert sources == {rule[1:] for rule in rules if rule.startswith("!")}
    assert all((ROOT / source).exists() for source in sources)


@pytest.mark.services
def test_compose_needs_fresh_passwords_and_publishes_on_loopback(tmp_path):
    compose = ("docker-compose", "-f", DEPLOY / "compose.yaml")
    assert "make-secrets.sh" in run(tmp_path, *compose, "config").stderr

    stacks = []
    for folder in (tmp_path / "one", tmp_path / "two"):
        assert run(tmp_path, DEPLOY / "make-secrets.sh", folder).returncode == 0
        assert folder.stat().st_mode & 0o077 == 0
        passwords = ("--env-file", folder / "passwords.env")
        config = run(tmp_path, *compose, *passwords, "config", "--format", "json")
        assert config.returncode == 0, config.stderr
        stacks.append(json.loads(config.stdout)["services"])
    assert run(tmp_path, DEPLOY / "make-secrets.sh", tmp_path / "one").returncode
    logins = {s["prefect-server"]["environment"]["PREFECT_SERVER_API_AUTH_STRING"] for s in stacks}
    assert len(logins) == 2
    ports = [port for service in stacks[0].values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
