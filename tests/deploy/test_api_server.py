"""The chart and the plain manifests, on a real Kubernetes API server."""

import json
from base64 import b64decode

import pytest

from support.kube import EVERYTHING, PROFILES, ROOT, api_server, documents, one, pod_templates

pytestmark = pytest.mark.full

APART = {"topologyKey": "zone", "labelSelector": {}}
PLACE = {
    "annotations": {"example.com/note": "a: b"},
    "nodeSelector": {"pool": "memory"},
    "tolerations": [{"key": "spot", "operator": "Exists"}],
    "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [APART]}},
}
PEERS = [{"namespaceSelector": {"matchLabels": {"team": "agents"}}}]
CUSTOMISED = EVERYTHING | {
    "image": {"repository": "registry.example/hitherto", "tag": "1", "pullSecrets": ["registry"]},
    "env": [{"name": "TZ", "value": "UTC"}],
    "head": PLACE,
    "workers": {"cpu": PLACE, "gpu": PLACE},
    "memgraph": PLACE | {"storageClass": "fast", "cpu": "1500m", "extraFlags": ["--log-level=INFO"]},
    "sync": EVERYTHING["sync"] | PLACE | {"subPath": "a b"},
    "service": {"annotations": {"example.com/port": "8000"}},
    "networkPolicy": {"monitoring": PEERS, "storeClients": PEERS, "extraEgress": [{"to": PEERS}]},
}
OUTSIDE = {
    "existingSecret": "mine",
    "store": {"url": "bolt+s://memgraph.example"},
    "modelCache": {"existingClaim": "models"},
    "networkPolicy": {"blockMetadata": False},
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("kubernetes")) as tools:
        yield tools


def with_pods(objects):
    """A CRD checks only the types in a pod template. As a pod, it meets every rule, and Pod Security."""
    pods = []
    for owner in objects:
        claims = [
            claim["metadata"]["name"] for claim in owner.get("spec", {}).get("volumeClaimTemplates", [])
        ]
        for template in pod_templates(owner):
            volumes = template["spec"]["volumes"] + [{"name": name, "emptyDir": {}} for name in claims]
            metadata = template["metadata"] | {"name": f"pod-{len(pods)}"}
            spec = template["spec"] | {"volumes": volumes}
            pods.append({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    assert len(pods) >= 3
    return objects + pods


@pytest.mark.parametrize("profile", PROFILES)
def test_every_profile_and_its_pods_are_admitted(cluster, profile):
    cluster.submit(with_pods(cluster.render(profile, EVERYTHING)))
    plain = [(ROOT / folder / f"{profile}.yaml").read_text() for folder in ("k8s", "k8s/reembed")]
    cluster.submit(documents("".join(plain)))


def test_the_manifests_for_postgres_are_admitted(cluster):
    cluster.submit(documents((ROOT / "k8s/postgres/cpu.yaml").read_text()))


@pytest.mark.parametrize("values", [CUSTOMISED, OUTSIDE], ids=["customised", "outside"])
def test_other_values_and_the_longest_name_are_admitted(cluster, values):
    objects = cluster.render("gpu-24gb", values, release="9.a-" + "n" * 49)
    service = one(objects, "RayService")["spec"]["serveService"]
    cluster.submit([*with_pods(objects), {"apiVersion": "v1", "kind": "Service", **service}])


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('"authOptions"', '"authOption"', "unknown field"),
        ('"name": "ray"', '"name": "Ray"', "RFC 1123"),
        ('"runAsNonRoot": true', '"runAsNonRoot": false', "PodSecurity"),
    ],
)
def test_the_server_would_notice(cluster, right, wrong, message):
    broken = json.loads(json.dumps(cluster.render()).replace(right, wrong))
    refusal = cluster.submit(with_pods(broken), check=False)
    assert refusal.returncode
    assert message in refusal.stderr


def test_secrets_outlive_an_upgrade_and_a_reinstall(cluster):
    def secret():
        return json.loads(cluster.run("kubectl", "get", "secret", "hitherto-kept", "-o", "json").stdout)[
            "data"
        ]

    assert "hitherto smoke" in cluster.helm("install", "kept").stdout
    first = secret()
    assert len({b64decode(value) for value in first.values() if len(b64decode(value)) >= 32}) == 3
    cluster.helm("upgrade", "kept", profile="gpu-24gb", values=EVERYTHING)
    assert secret() == first
    cluster.run("helm", "uninstall", "kept")
    cluster.helm("install", "kept")
    assert secret() == first
