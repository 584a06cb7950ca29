"""Writes helm/*.json from the Python code, then k8s/*.yaml from the chart: `python k8s/render.py`."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from values_schema import values_schema

from hitherto.serve.ray.profiles import PROFILES, SETTINGS
from hitherto.settings import Settings

ROOT = Path(__file__).resolve().parent.parent

_HEADER = (
    "# Rendered from helm/ by `python k8s/render.py`. It needs the Secret of docs/guides/deployment.md.\n"
)
_REEMBED = ["--set", "reembed.enabled=true", "--show-only", "templates/reembed.yaml"]


def files() -> Iterator[tuple[Path, str]]:
    """Each generated file and its text. The chart reads the first two, so write each before the next."""
    yield ROOT / "helm/builder.json", _json(_builder())
    yield ROOT / "helm/values.schema.json", _json(values_schema(ROOT / "helm/values.yaml"))
    for profile in PROFILES:
        yield ROOT / f"k8s/{profile}.yaml", _template(profile)
        yield ROOT / f"k8s/reembed/{profile}.yaml", _template(profile, *_REEMBED) + _reembed_policy(profile)
    yield ROOT / "k8s/postgres/cpu.yaml", _template("cpu", "--set", "store.urlSecret.name=hitherto-postgres")


def _builder() -> dict[str, object]:
    """What the chart must know of the Python side."""
    fields = Settings.model_fields
    profiles = {
        name: {
            "embedder": SETTINGS[name].get("embedder", fields["embedder"].default),
            "pools": {pool: given for pool, given in pools.items() if given is not None},
        }
        for name, pools in PROFILES.items()
    }
    return {"profiles": profiles}


def _json(document: dict[str, object]) -> str:
    return json.dumps({"$comment": "Written by `python k8s/render.py`.", **document}, indent=2) + "\n"


def _reembed_policy(profile: str) -> str:
    policies = _template(profile, *_REEMBED[:-1], "templates/networkpolicy.yaml").split("---\n")
    return "---\n" + next(policy for policy in policies if "name: hitherto-reembed\n" in policy)


def _template(profile: str, *options: str) -> str:
    helm = shutil.which("helm", path=ROOT / ".cache/kubernetes/bin") or shutil.which("helm")
    if helm is None:
        sys.exit("Install helm, or run .ci/kubernetes.")
    values = ["--values", f"helm/profiles/{profile}.yaml", "--set", "existingSecret=hitherto"]
    command = [helm, "template", "hitherto", "helm", *values, *options]
    text = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    # Releases of Helm differ in their blank lines.
    lines = (line for line in text.splitlines() if line.strip() and not line.startswith("# Source:"))
    return _HEADER + "".join(f"{line}\n" for line in lines)


if __name__ == "__main__":
    for path, text in files():
        if path.is_file() and path.read_text() == text:
            continue
        if "--check" in sys.argv:
            sys.exit(f"{path.relative_to(ROOT)} is out of date: run `python k8s/render.py`")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
