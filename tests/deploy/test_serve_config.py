"""To Kubernetes the Serve config and the commands are only text, so the code that reads them checks them."""

import shlex
import sys
from importlib import import_module
from importlib.util import find_spec

import pytest
import typer
import yaml

from hitherto.models.settings import make_embedder
from hitherto.serve.cli import app
from hitherto.serve.ray.arguments import read_arguments
from hitherto.serve.ray.config import serve_config
from hitherto.serve.ray.profiles import PROFILES as BUILDER_PROFILES
from hitherto.settings import Settings, read_settings
from support.kube import EVERYTHING, PROFILES, one, pod_templates, variables
from support.needs import need

pytestmark = pytest.mark.full

ELSEWHERE = {"llm_url": "http://llm.example/v1", "llm_model": "m"}
CHANGES = [
    ("cpu", {"serve": {"embedder": None, "ingest": {"min_replicas": 2}, "query": {"affinity": False}}}),
    ("cpu", {"serve": {"bulk_embedder": {"batch": 4}}, "settings": ELSEWHERE}),
    ("gpu-24gb", {"serve": {"llm": None}, "settings": ELSEWHERE}),
    ("gpu-24gb", {"serve": {"llm": {"max_replicas": 2, "engine": {"quantization": None, "seed": 2**31}}}}),
    ("gpu-80gb", {"serve": {"llm": {"model": "a/b", "context_window": 1_048_576, "gpus": 1}}}),
    (
        "gpu-80gb",
        {
            "serve": {"llm": {"gpus": 2}},
            "workers": {"gpu": {"resources": {"limits": {"nvidia.com/gpu": 4}}}},
        },
    ),
]


def config_of(objects):
    return yaml.safe_load(one(objects, "RayService")["spec"]["serveConfigV2"])


def arguments_of(objects):
    return config_of(objects)["applications"][0]["args"]


def container_of(objects, kind):
    return next(pod_templates(one(objects, kind)))["spec"]["containers"][0]


def deployments(application):
    node = application._bound_deployment
    yield node
    for argument in node.init_args:
        if isinstance(argument, type(application)):
            yield from deployments(argument)


def test_there_are_values_for_each_of_the_builders_profiles():
    assert sorted(BUILDER_PROFILES) == PROFILES


@pytest.mark.parametrize(("profile", "values"), [(profile, {}) for profile in PROFILES] + CHANGES)
def test_the_config_is_the_one_that_the_code_would_write(tools, profile, values):
    objects = tools.render(profile, values)
    assert config_of(objects) == serve_config(arguments_of(objects))
    arguments = read_arguments(arguments_of(objects))
    assert arguments.profile == profile
    for name, given in values.get("serve", {}).items():
        pool = getattr(arguments, name)
        assert (pool is None) == (given is None)
        assert all(getattr(pool, key) == given[key] for key in given or () if key != "engine")


@pytest.mark.parametrize("profile", PROFILES)
def test_the_builder_builds_it_and_the_autoscaler_has_room_for_it(tools, inside, profile):
    need(find_spec("ray"), "needs the ray extra")
    from ray.autoscaler._private.kuberay.autoscaling_config import _derive_autoscaling_config_from_ray_cr
    from ray.serve.schema import ServeDeploySchema

    objects = tools.render(profile)
    inside(container_of(objects, "RayService"))
    ours = ServeDeploySchema.model_validate(config_of(objects)).applications[0]
    module, name = ours.import_path.split(":")
    # A model that two deployments call is reached twice, and runs once.
    built = {
        each.name: each for each in deployments(getattr(import_module(module), name)(ours.args))
    }.values()
    on_gpus = {"BulkEmbedder", "Reranker"} if profile != "cpu" else set()
    assert {each.name for each in built} == {"Query", "Ingest", "Embedder", *on_gpus}

    spec = one(objects, "RayService")["spec"]["rayClusterConfig"]
    cluster = {"metadata": {"name": "hitherto", "namespace": "default"}, "spec": spec}
    nodes = _derive_autoscaling_config_from_ray_cr(cluster)["available_node_types"]
    llm = read_arguments(ours.args).llm
    for bound in ("min", "max"):
        wanted = {"cpu": {"CPU": 0}, "gpu": {"CPU": 1, "GPU": llm.gpus} if llm else {}}
        for each in built:
            scaling, options = each._deployment_config.autoscaling_config, each.ray_actor_options
            replicas = getattr(scaling, f"{bound}_replicas") if scaling else each.num_replicas
            group = "gpu" if options["num_gpus"] else "cpu"
            assert options["resources"].keys() <= nodes[group]["resources"].keys()
            for resource in wanted[group]:
                wanted[group][resource] += replicas * options[f"num_{resource.lower()}s"]
        for group, amounts in wanted.items():
            for resource, amount in amounts.items():
                assert (
                    round(amount, 4) <= nodes[group][f"{bound}_workers"] * nodes[group]["resources"][resource]
                )


def test_settings_arrive_as_they_were_given(tools, inside):
    given = {
        "index_cache_bytes": 8 << 30,
        "lease_seconds": 2.5,
        "half_life_days": {"changelog": 7},
        "llm_url": "http://llm.example/v1",
        "llm_model": 'a: "b" $(HOME) $$ #',
    }
    for template in pod_templates(one(tools.render(values={"settings": given}), "RayService")):
        inside(template["spec"]["containers"][0])
        store = {"store": "bolt://hitherto-memgraph:7687", "store_user": "hitherto"}
        assert read_settings() == read_settings(**given, **store)
        assert read_settings().llm_model == given["llm_model"]


def test_every_variable_is_a_setting(tools):
    pods = pod_templates(tools.render(values=EVERYTHING))
    names = {each["name"] for pod in pods for each in pod["spec"]["containers"][0]["env"]}
    ours = {name.removeprefix("HITHERTO_").lower() for name in names if name.startswith("HITHERTO_")}
    assert {"admin_key", "store_password"} <= ours <= Settings.model_fields.keys()


@pytest.mark.parametrize("profile", PROFILES)
def test_the_sync_job_runs_a_real_command_with_the_clusters_embedder(tools, inside, tmp_path, profile):
    objects = tools.render(profile, EVERYTHING)
    inside(container_of(objects, "RayService"))
    served = make_embedder(read_settings(**read_arguments(arguments_of(objects)).overrides()))
    container = container_of(objects, "CronJob")
    inside(container)
    assert make_embedder(read_settings()).name == served.name
    assert "cuda" not in str(variables(container))
    program, name, folder, *options = container["command"]
    assert folder in {mount["mountPath"] for mount in container["volumeMounts"]}
    given = typer.main.get_command(app).commands[name].make_context(name, [str(tmp_path), *options]).params
    assert (program, given["graph"], given["wait"]) == ("hitherto", "handbook", False)


@pytest.mark.parametrize(("profile", "gpus"), [("cpu", 0), ("gpu-24gb", 1)])
def test_the_reembedding_job_runs_a_real_command(tools, inside, monkeypatch, profile, gpus):
    need(find_spec("ray"), "needs the ray extra")
    values = {"reembed": {"enabled": True, "workers": 3}, "settings": {"embedder": "onnx:a/b"}}
    job = one(tools.render(profile, values), "RayJob")
    python, flag, module, *arguments = shlex.split(job["spec"]["entrypoint"])
    assert (python, flag) == ("python", "-m")
    inside(job["spec"]["rayClusterSpec"]["headGroupSpec"]["template"]["spec"]["containers"][0])
    calls = []
    monkeypatch.setattr(sys, "argv", [module, *arguments])
    monkeypatch.setattr(
        f"{module}.reembed", lambda settings, *rest: calls.append((settings.embedder, *rest)) or 0
    )
    import_module(module).main()
    assert calls == [("onnx:a/b", 3, gpus)]
    # A RayJob runs once, so another embedder needs another name.
    assert job["metadata"]["name"] != one(tools.render(profile, EVERYTHING), "RayJob")["metadata"]["name"]
