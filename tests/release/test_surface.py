"""Every method, field, error, flag, setting and Python name of the release is still there."""

import json
import sys
from pathlib import Path

from .conftest import ROOT

SURFACE = Path(__file__).with_name("surface.py")


def shape(schema, path, schemas, within=()):
    """The fields, types and choices that a JSON schema has, each as a path and a fact about it."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        if name not in within:
            yield from shape(schemas[name], path, schemas, (*within, name))
    if "type" in schema:
        yield path, schema["type"]
    for choice in schema.get("enum", ()):
        yield path, f"may be {choice!r}"
    for name in schema.get("required", ()):
        yield path, f"requires {name}"
    inner = [(path, each) for each in schema.get("anyOf", ())]
    inner += [(f"{path}.{name}", each) for name, each in schema.get("properties", {}).items()]
    inner += [(f"{path}[]", schema.get(key)) for key in ("items", "additionalProperties")]
    for place, each in inner:
        if isinstance(each, dict):
            yield place, "exists"
            yield from shape(each, place, schemas, within)


def protocol(root):
    """What a caller may send, and what it gets."""
    document = json.loads((root / "protocol/openrpc.json").read_text())
    schemas, sent, got = document["components"]["schemas"], set(), set()

    def params(method):
        properties = {each["name"]: each["schema"] for each in method["params"]}
        required = [each["name"] for each in method["params"] if each["required"]]
        return shape(
            {"type": "object", "properties": properties, "required": required}, method["name"], schemas
        )

    for method in document["methods"]:
        sent.update(params(method))
        got.update(shape(method.get("result", {}).get("schema", {}), f"{method['name']}()", schemas))
    for notification in document["x-notifications"]:
        got.update(params(notification))
    got.update((kind, error["code"]) for kind, error in document["components"]["errors"].items())
    return sent, got


def test_the_protocol(release):
    (old_sent, old_got), (sent, got) = protocol(release.source), protocol(ROOT)
    assert {("sandbox.create.limits", "object"), ("fs.read", "requires path")} <= old_sent
    assert {("sandbox.exec().exitCode", "integer"), ("parse_error", -32700)} <= old_got

    assert {(path, fact) for path, fact in old_sent - sent if not fact.startswith("requires")} == set()
    demands = {(path, fact) for path, fact in sent - old_sent if fact.startswith("requires")}
    assert {(path, fact) for path, fact in demands if (path, "object") in old_sent} == set()
    assert {(path, fact) for path, fact in old_got - got if fact != "null"} == set()


def test_flags_settings_and_python_names(release, run_python, new_daemon):
    daemon = new_daemon()
    old = json.loads(run_python(release.python, SURFACE, daemon=daemon))
    new = json.loads(run_python(sys.executable, SURFACE, json.dumps(old["names"]), daemon=daemon))
    assert {
        "codework sandbox create --id VALUE",
        "config.toml.limits.callDepth",
        "codework_client.Sandbox.exec(timeout_ms=)",
        "codework_server.agents.tools.ToolContext.spawn",
    } <= set(old["facts"])
    assert sorted(set(old["facts"]) - set(new["facts"])) == []
