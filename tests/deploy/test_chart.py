"""What an API server accepts and a cluster would still get wrong."""

import subprocess
import sys

import pytest

from support.kube import EVERYTHING, PROFILES, ROOT, one, pod_templates, tool, variables

pytestmark = pytest.mark.full

COMPONENT = "app.kubernetes.io/component"


@pytest.fixture(scope="module")
def objects(tools):
    return tools.render("gpu-24gb", EVERYTHING)


def of_kind(objects, kind):
    return [each for each in objects if each["kind"] == kind]


def selects(selector, labels):
    return selector.get("matchLabels", {}).items() <= labels.items()


def test_the_generated_files_have_not_drifted(tools):
    tool("helm")
    command = [sys.executable, ROOT / "k8s/render.py", "--check"]
    done = subprocess.run(command, env=tools.environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("profile", PROFILES)
def test_helm_has_no_complaint(tools, profile):
    tools.helm("lint", "--strict", profile=profile, values=EVERYTHING)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"profile": "gpu"}, "profile"),
        ({"profile": "gpu-24gb"}, "use the profile's file"),
        ({"memgrahp": {}}, "memgrahp"),
        ({"memgraph": {"storage": "40 GB"}}, "storage"),
        ({"workers": {"cpu": {"minReplicas": 9}}}, "minReplicas is above"),
        ({"workers": {"cpu": {"minReplicas": 0, "maxReplicas": 0}}}, "maxReplicas"),
        ({"serve": {"query": {"min_replicas": 9}}}, "min_replicas is above"),
        ({"serve": {"query": {"replicas": 3}}}, "replicas"),
        ({"serve": {"query": None}}, "query"),
        ({"serve": {"embedder": {"gpus": 2}}}, "gpus"),
        ({"serve": {"ingest": {"cpus": 3}}}, "more CPUs than"),
        ({"serve": {"llm": {"gpus": 0.5}}, "workers": {"gpu": {"maxReplicas": 1}}}, "needs a model"),
        ({"serve": {"llm": {"model": "m", "gpus": 2}}, "workers": {"gpu": {"maxReplicas": 4}}}, "one pod"),
        ({"settings": {"embeder": "onnx:a/b"}}, "embeder"),
        ({"settings": {"llm_key": "hush"}}, "llm_key"),
        ({"settings": {"recipe": "fastest of all"}}, "recipe"),
        ({"settings": {"llm_url": "http://llm.example/v1"}}, "go together"),
        ({"store": {"url": "bolt://me:password@memgraph.example"}, "existingSecret": "mine"}, "url"),
        ({"store": {"url": "bolt://memgraph.example"}}, "needs an existingSecret"),
        ({"store": {"url": "postgresql://db.example/a?password=p"}, "existingSecret": "mine"}, "url"),
        ({"store": {"url": "postgresql://db.example/a", "urlSecret": {"name": "db"}}}, "not both"),
        ({"store": {"user": ""}}, "lets anyone in"),
        ({"sync": {"enabled": True}}, "sync needs"),
        ({"sync": EVERYTHING["sync"] | {"graph": "team/docs"}}, "graph"),
        ({"sync": EVERYTHING["sync"] | {"graph": "team-*"}}, "graph"),
    ],
)
def test_a_mistake_is_refused_by_name(tools, values, message):
    refusal = tools.helm("template", "hitherto", values=values, check=False)
    assert refusal.returncode
    assert message in refusal.stderr


def test_the_synced_graph_can_have_any_name_and_kubernetes_expands_nothing_in_it(tools):
    objects = tools.render(values={"sync": EVERYTHING["sync"] | {"graph": "auth0|jürgen $(HOME)"}})
    (pod,) = pod_templates(one(objects, "CronJob"))
    assert "auth0|jürgen $$(HOME)" in pod["spec"]["containers"][0]["command"]


def test_long_release_names_stay_apart_and_within_kuberays_limit(tools):
    releases = [tools.render(values=EVERYTHING, release="n" * 52 + end) for end in "ab"]
    names = [one(each, kind)["metadata"]["name"] for each in releases for kind in ("RayService", "RayJob")]
    assert len(set(names)) == 4
    assert max(map(len, names)) <= 47


def test_what_the_pods_refer_to_exists(objects):
    secret = one(objects, "Secret")
    made = {(each["kind"], each["metadata"]["name"]) for each in objects} | {
        ("PersistentVolumeClaim", "docs")
    }
    for pod in pod_templates(objects):
        for volume in pod["spec"]["volumes"]:
            assert "configMap" not in volume or ("ConfigMap", volume["configMap"]["name"]) in made
            claim = volume.get("persistentVolumeClaim")
            assert not claim or ("PersistentVolumeClaim", claim["claimName"]) in made
        for variable in pod["spec"]["containers"][0]["env"]:
            if source := variable.get("valueFrom", {}).get("secretKeyRef"):
                assert source["name"] == secret["metadata"]["name"]
                assert source.get("optional") or source["key"] in secret["data"]
    service, store = one(objects, "Service"), one(objects, "StatefulSet")["spec"]["template"]
    assert selects({"matchLabels": service["spec"]["selector"]}, store["metadata"]["labels"])
    head = next(pod_templates(one(objects, "RayService")))["spec"]["containers"][0]
    assert variables(head)["HITHERTO_STORE"] == f"bolt://{service['metadata']['name']}:7687"


def test_every_ray_cluster_has_a_token_and_asks_no_metadata_service(objects):
    secret = one(objects, "Secret")
    service, job = (one(objects, kind)["spec"] for kind in ("RayService", "RayJob"))
    for cluster in (service["rayClusterConfig"], job["rayClusterSpec"]):
        assert cluster["authOptions"] == {"mode": "token", "secretName": secret["metadata"]["name"]}
        assert "auth_token" in secret["data"]
        for pod in pod_templates(cluster):
            [container] = pod["spec"]["containers"]
            mounts = {mount["mountPath"] for mount in container["volumeMounts"]}
            assert f"{variables(container)['HOME']}/ray_bootstrap_config.yaml" in mounts
            assert variables(container)["RAY_USAGE_STATS_ENABLED"] == "0"
            assert {"startupProbe", "livenessProbe", "readinessProbe"} <= container.keys()


def test_only_the_service_has_the_admin_and_chat_keys_and_only_its_head_a_kubernetes_token(objects):
    pods = list(pod_templates(objects))
    for key in ("HITHERTO_ADMIN_KEY", "HITHERTO_CHAT_KEY"):
        assert {pod["metadata"]["labels"][COMPONENT] for pod in pods if key in str(pod)} == {"ray"}
    head = one(objects, "RayService")["spec"]["rayClusterConfig"]["headGroupSpec"]["template"]
    assert [pod for pod in pods if pod["spec"]["automountServiceAccountToken"]] == [head]


def open_ports(objects, component, caller):
    """The ports of a component that a pod of this namespace may reach, given its labels."""
    target = next(pod for pod in pod_templates(objects) if pod["metadata"]["labels"][COMPONENT] == component)
    policies = [each["spec"] for each in of_kind(objects, "NetworkPolicy")]
    [policy] = [each for each in policies if selects(each["podSelector"], target["metadata"]["labels"])]
    assert "Ingress" in policy["policyTypes"]
    return {
        port["port"]
        for rule in policy.get("ingress", [])
        if not rule.get("from") or any(selects(peer["podSelector"], caller) for peer in rule["from"])
        for port in rule.get("ports", [{"port": "all"}])
    }


def test_a_stranger_reaches_the_api_and_nothing_else(tools, objects):
    ours = {pod["metadata"]["labels"][COMPONENT]: pod["metadata"]["labels"] for pod in pod_templates(objects)}
    strangers = {component: open_ports(objects, component, {}) for component in ours}
    assert strangers == {"ray": {8000}, "reembed": set(), "sync": set(), "memgraph": set()}
    assert all(open_ports(objects, "memgraph", labels) == {7687} for labels in ours.values())
    assert "all" in open_ports(objects, "ray", ours["ray"])
    assert 8265 in open_ports(objects, "ray", {COMPONENT: "kuberay-operator"})
    assert open_ports(tools.render(values={"networkPolicy": {"clients": []}}), "ray", {}) == set()
    assert one(objects, "RayService")["spec"]["serveService"]["spec"]["type"] == "ClusterIP"


@pytest.mark.parametrize("url", ["bolt+s://memgraph.example", "postgresql://db.example/app?sslmode=require"])
def test_an_outside_store_and_secret_replace_the_charts_own(tools, url):
    objects = tools.render(values={"existingSecret": "mine", "store": {"url": url}})
    assert {each["kind"] for each in objects} == {"RayService", "ConfigMap", "NetworkPolicy"}
    for pod in pod_templates(objects):
        assert variables(pod["spec"]["containers"][0])["HITHERTO_STORE"] == url


def test_a_secret_can_hold_the_stores_whole_url(tools):
    objects = tools.render("gpu-24gb", EVERYTHING | {"store": {"urlSecret": {"name": "db-app"}}})
    assert "memgraph" not in str(objects).lower()
    wanted = {"name": "HITHERTO_STORE", "valueFrom": {"secretKeyRef": {"name": "db-app", "key": "uri"}}}
    for kind in ("RayService", "RayJob", "CronJob"):
        pods = pod_templates(one(objects, kind))
        given = [
            each for pod in pods for each in pod["spec"]["containers"][0]["env"] if "_STORE" in each["name"]
        ]
        assert given and all(each == wanted for each in given)
    # The database may be in another namespace or outside the cluster, on any port.
    for policy in of_kind(objects, "NetworkPolicy"):
        anywhere = policy["spec"]["egress"][0]
        assert "ports" not in anywhere and {"namespaceSelector": {}} in anywhere["to"]
        assert "0.0.0.0/0" in str(anywhere)
