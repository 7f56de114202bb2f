"""The HTTP API, its error codes and the MCP tools, as running servers describe them."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from facts import requires
from sandbox import sandbox

HANDSHAKE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def http() -> Iterator[str]:
    document, metrics, _ = _served()
    components = document["components"]
    sent: set[str] = set()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield f"{route} is for {operation.get('x-role', 'anyone' if 'security' in operation else 'a token')}"
            for verb, body in ("takes", operation.get("requestBody")), ("gives", operation["responses"]["200"]):
                for media, content in body["content"].items() if body else []:
                    yield f"{route} {verb} {' '.join(_types(content['schema'])) if content else media}"
            _reach(operation.get("requestBody"), components["schemas"], sent)
    for name, schema in components["schemas"].items():
        yield from _describe(name, schema, is_sent=name in sent)
    for parameter in components["parameters"].values():
        yield from _describe(f"{parameter['in']} {parameter['name']}", parameter["schema"], is_sent=True)
    yield from (f"metric {name}: {kind}" for name, kind in re.findall(r"# TYPE (\w+) (\w+)", metrics))


def errors() -> Iterator[str]:
    for status, response in _served()[0]["components"]["responses"].items():
        yield from (f"{code}: {status}" for code in re.findall(r"`(\w+)`", response["description"]))


def mcp() -> Iterator[str]:
    with sandbox() as box, box.start("mcp") as process:
        assert process.stdin and process.stdout
        for method, params in ("initialize", HANDSHAKE), ("tools/list", {}):
            print(json.dumps(_rpc(method, params)), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
    for prefix, tools in ("", answer["result"]["tools"]), ("confined ", _served()[2]):
        for tool in tools:
            yield from _describe(prefix + tool["name"], tool["inputSchema"], is_sent=True)
            yield from [f"{prefix}{tool['name']} only reads"] if tool["annotations"]["readOnlyHint"] else []


@cache
def _served() -> tuple[Any, str, Any]:
    with sandbox() as box, box.serve() as server:
        token = box.json("token create test --role admin")["token"]
        tools = json.loads(server.send(token, "/mcp?project=global&session=s", _rpc("tools/list", {})))
        return json.loads(server.send(token, "/openapi.json")), server.send(token, "/metrics"), tools["result"]["tools"]


def _rpc(method: str, params: object) -> object:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def _reach(schema: object, schemas: dict[str, Any], reached: set[str]) -> None:
    for name in set(re.findall(r'/schemas/(\w+)"', json.dumps(schema))) - reached:
        reached.add(name)
        _reach(schemas[name], schemas, reached)


def _describe(subject: str, schema: Any, *, is_sent: bool) -> Iterator[str]:
    """What is sent may come to take more types and need fewer fields. What is received may do neither."""
    if schema is True:
        return
    yield from (f"{subject} may be {word}" for word in schema.get("enum", []))
    for member in schema.get("oneOf", []):
        yield from _describe(f"{subject}({member['properties']['type']['const']})", member, is_sent=is_sent)
    if "items" in schema:
        yield from _describe(f"{subject}[]", schema["items"], is_sent=is_sent)
    required = schema.get("required", [])
    if is_sent and ("properties" in schema or schema.get("additionalProperties") is False):
        yield requires(subject, required)
    for key, field in schema.get("properties", {}).items():
        if is_sent:
            yield from (f"{subject}.{key} takes {name}" for name in _types(field))
        else:
            yield f"{subject}.{key}{'' if key in required else '?'}: {' | '.join(_types(field))}"
        yield from _describe(f"{subject}.{key}", field, is_sent=is_sent)


def _types(schema: Any) -> list[str]:
    if schema is True or not schema.keys() & {"$ref", "anyOf", "type"}:
        return ["anything"]
    if "$ref" in schema:
        return [schema["$ref"].rpartition("/")[2]]
    if "anyOf" in schema:
        return [name for member in schema["anyOf"] for name in _types(member)]
    spelled = {"string": schema.get("format", "string")}
    for kind, noun, key in ("array", "list", "items"), ("object", "map", "additionalProperties"):
        if schema.get(key):
            spelled[kind] = f"{noun} of {' or '.join(_types(schema[key]))}"
    return [
        spelled.get(kind, kind) for kind in ([schema["type"]] if isinstance(schema["type"], str) else schema["type"])
    ]
