"""The chart's values schema: the shape of values.yaml, these rules, and the Python side's own models."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, SecretStr

from hitherto.serve.ray.arguments import Arguments
from hitherto.serve.ray.profiles import PROFILES
from hitherto.settings import Settings

Schema = dict[str, Any]

_TYPES = {bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}
_QUANTITY = {"type": ["string", "number"], "pattern": r"^\d+(\.\d+)?([mkMGT]|[KMGT]i)?$", "minimum": 0}
_QUANTITIES = {"type": "object", "additionalProperties": _QUANTITY}
_STRINGS = {"type": "array", "items": {"type": "string"}}
_STRING_MAP = {"type": "object", "additionalProperties": {"type": "string"}}
_POSITIVE = {"type": "integer", "minimum": 1}
_NAMED = {"type": "string", "minLength": 1}

# By the end of a value's path. The longest match wins.
_RULES: dict[str, Schema] = {
    "profile": {"enum": list(PROFILES)},
    "pullPolicy": {"enum": ["Always", "IfNotPresent", "Never"]},
    **dict.fromkeys(["repository", "rayVersion", "memgraph.image", "urlSecret.key", "schedule"], _NAMED),
    **dict.fromkeys(["requests", "limits"], _QUANTITIES),
    **dict.fromkeys(["memgraph.cpu", "storage", "size"], _QUANTITY),
    **dict.fromkeys(["pullSecrets", "extraFlags", "extraArgs"], _STRINGS),
    **dict.fromkeys(["annotations", "nodeSelector"], _STRING_MAP),
    **dict.fromkeys(["cpu.maxReplicas", "memoryGiB", "reembed.workers", "deadlineSeconds"], _POSITIVE),
    # Anyone who may read a pod would see a password in the URL.
    "store.url": {
        "type": "string",
        "pattern": r"^((bolt(\+ssc|\+s)?|postgres(ql)?)://[^@\s]+)?$",
        "not": {"pattern": "password="},
    },
    # The rule of `is_name`, as far as a schema can say it. The command checks the rest.
    "sync.graph": {"type": "string", "maxLength": 128, "not": {"pattern": r"[/\x00-\x1f]|^\.\.?$|^ |[ *]$"}},
}


def values_schema(values: Path) -> Schema:
    schema = _shape(yaml.safe_load(values.read_text()), "")
    pools = schema["properties"]["serve"]["properties"]
    secrets = [name for name, field in Settings.model_fields.items() if SecretStr.__name__ in repr(field)]
    schema["properties"] |= {
        "serve": _fields(Arguments, [name for name in Arguments.model_fields if name not in pools]),
        "settings": _fields(Settings, secrets),
        "global": {"type": "object"},  # Helm adds it to a chart that is another's dependency
    }
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema}


def _shape(default: Any, path: str) -> Schema:
    if ends := [end for end in _RULES if path.endswith(f".{end}")]:
        return _RULES[max(ends, key=len)]
    if isinstance(default, dict) and default:
        properties = {name: _shape(value, f"{path}.{name}") for name, value in default.items()}
        return {"type": "object", "additionalProperties": False, "properties": properties}
    return {"type": _TYPES[type(default)]} | ({"minimum": 0} if type(default) is int else {})


def _fields(model: type[BaseModel], omitted: list[str]) -> Schema:
    schema = model.model_json_schema()
    schema["properties"] = {name: each for name, each in schema["properties"].items() if name not in omitted}
    return dict(_plain(schema, schema.get("$defs", {})))


def _plain(node: Any, definitions: Schema) -> Any:
    """Only the constraints, with no references. Nothing is required, since the profile fills it in."""
    if isinstance(node, list):
        return [_plain(each, definitions) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _plain(definitions[node["$ref"].rpartition("/")[2]], definitions)
    return {
        key: {name: _plain(each, definitions) for name, each in value.items()}
        if key == "properties"
        else _plain(value, definitions)
        for key, value in node.items()
        if key not in ("$defs", "title", "description", "default", "required", "format")
    }
