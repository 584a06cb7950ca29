"""The chart's tools, and a real Kubernetes API server on loopback with KubeRay's CRDs. No pod ever runs."""

import json
import os
import secrets
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import yaml

from support.bolt import free_ports
from support.needs import need

ROOT = Path(__file__).parents[2]
PROFILES = sorted(path.stem for path in (ROOT / "helm/profiles").glob("*.yaml"))
# Every optional part of the chart.
EVERYTHING = {
    "reembed": {"enabled": True},
    "sync": {
        "enabled": True,
        "graph": "handbook",
        "volume": {"persistentVolumeClaim": {"claimName": "docs"}},
    },
    "modelCache": {"shared": True},
}
_START_SECONDS = 180


def tool(name):
    found = shutil.which(name, path=ROOT / ".cache/kubernetes/bin") or shutil.which(name)
    need(found, f"needs {name}: run .ci/kubernetes")
    return found


class Tools:
    """Runs them in a home of their own, so that none can find the developer's cluster or Docker."""

    def __init__(self, home):
        self.home = home
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "KUBECONFIG": str(home / "kubeconfig"),
            "DOCKER_HOST": f"unix://{home}/no-docker",
        }

    def run(self, name, *arguments, stdin="", check=True, **variables):
        command, environment = [tool(name), *map(str, arguments)], self.environment | variables
        done = subprocess.run(command, input=stdin, env=environment, cwd=ROOT, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done

    def helm(self, *arguments, profile="cpu", values=None, check=True):
        files = ["--values", f"helm/profiles/{profile}.yaml", "--values", "-"]
        return self.run("helm", *arguments, "helm", *files, stdin=json.dumps(values or {}), check=check)

    def render(self, profile="cpu", values=None, release="hitherto"):
        return documents(self.helm("template", release, profile=profile, values=values).stdout)

    def submit(self, objects, check=True):
        """The server checks and admits them, and keeps nothing."""
        options = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename", "-"]
        return self.run("kubectl", "create", *options, stdin=yaml.safe_dump_all(objects), check=check)


def documents(text):
    return [document for document in yaml.safe_load_all(text) if document]


def one(objects, kind):
    [found] = [each for each in objects if each["kind"] == kind]
    return found


def pod_templates(node):
    """Every pod that a controller would make of these objects."""
    if isinstance(node, dict) and "containers" in node.get("spec", ()):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from pod_templates(child)


def variables(container):
    """The plain variables of a container, as Kubernetes would set them."""
    return {each["name"]: each["value"].replace("$$", "$") for each in container["env"] if "value" in each}


@contextmanager
def api_server(home):
    """Gives `Tools` that talk to it. Its default namespace admits only restricted pods."""
    crds = sorted(Path(os.environ.get("HITHERTO_TEST_KUBERAY_CRDS") or home).glob("ray.io_*.yaml"))
    need(crds, "set HITHERTO_TEST_KUBERAY_CRDS to KubeRay's helm-chart/kuberay-operator/crds folder")
    tools, (port, *etcd_ports) = Tools(home), free_ports(3)
    etcd, peers = (f"http://127.0.0.1:{each}" for each in etcd_ports)
    _write_credentials(tools, port)
    with ExitStack() as stack:
        listen = {"listen-client-urls": etcd, "advertise-client-urls": etcd, "listen-peer-urls": peers}
        cluster = {"initial-advertise-peer-urls": peers, "initial-cluster": f"default={peers}"}
        stack.enter_context(_running(tools, "etcd", {"data-dir": home / "etcd-data", **listen, **cluster}))
        server = stack.enter_context(_running(tools, "kube-apiserver", _server_flags(home, port, etcd)))
        deadline = time.monotonic() + _START_SECONDS
        while tools.run("kubectl", "get", "namespace", "default", check=False).returncode:
            log = (home / "kube-apiserver.log").read_text()[-2000:]
            assert server.poll() is None and time.monotonic() < deadline, log
            time.sleep(1)
        # They are too large for the annotation that a client-side apply writes.
        tools.run("kubectl", "create", *(f"--filename={crd}" for crd in crds))
        tools.run("kubectl", "wait", "crd", "--all", "--for=condition=Established", "--timeout=2m")
        levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        tools.run("kubectl", "label", "namespace", "default", *levels)
        yield tools


def _write_credentials(tools, port):
    home, token = tools.home, secrets.token_hex()
    tools.run("openssl", "genrsa", "-out", home / "accounts.key", "2048")
    (home / "tokens").write_text(f"{token},admin,1,system:masters\n")
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": f"{home}/apiserver.crt"}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (home / "kubeconfig").touch(0o600)
    (home / "kubeconfig").write_text(json.dumps(config))


def _server_flags(home, port, etcd):
    return {
        "etcd-servers": etcd,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "cert-dir": home,
        "service-account-key-file": home / "accounts.key",
        "service-account-signing-key-file": home / "accounts.key",
        "service-account-issuer": "https://localhost",
        "token-auth-file": home / "tokens",
        "authorization-mode": "RBAC",
        "service-cluster-ip-range": "10.0.0.0/24",
        # No controller runs to make the default account.
        "disable-admission-plugins": "ServiceAccount",
    }


@contextmanager
def _running(tools, name, flags):
    command = [tool(name), *(f"--{flag}={value}" for flag, value in flags.items())]
    with (tools.home / f"{name}.log").open("w") as log:
        process = subprocess.Popen(command, env=tools.environment, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()
