"""A request for each route of an OpenAPI schema."""

import re
from types import SimpleNamespace

ROLES = ["reader", "writer", "admin"]


def routes_of(schema, ids, name="mia"):
    """Each as a request that is as valid as its schema can tell, and aimed at whatever has this name."""
    for path, methods in schema["paths"].items():
        url = re.sub(r"(\w*)/\{\w+\}", lambda found: f"{found[1]}/{ids.get(found[1], name)}", path)
        url = re.sub(r"\{\w+\}", name, url)
        for method, route in methods.items():
            body = route.get("requestBody", {}).get("content", {}).get("application/json")
            wanted = [
                each for each in route.get("parameters", []) if each["in"] == "query" and each["required"]
            ]
            request = {
                "method": method,
                "url": url,
                "params": {each["name"]: example(each["schema"], schema, name) for each in wanted},
                "json": body and example(body["schema"], schema, name),
            }
            roles = [role for scheme in route.get("security", []) for role in scheme["key"]]
            yield SimpleNamespace(path=path, request=request, role=max(roles, key=ROLES.index, default=None))


def example(shape, schema, word):
    if "$ref" in shape:
        return example(schema["components"]["schemas"][shape["$ref"].rpartition("/")[2]], schema, word)
    if choices := shape.get("anyOf") or shape.get("oneOf"):
        return example(choices[0], schema, word)
    if "enum" in shape:
        return shape["enum"][0]
    if shape.get("type") == "object":
        return {name: example(shape["properties"][name], schema, word) for name in shape.get("required", [])}
    if shape.get("type") == "array":
        return [example(shape["items"], schema, word)]
    return {"integer": 1, "number": 1, "boolean": True}.get(shape.get("type"), word)
