#!/usr/bin/env python3
"""Writes the Python and TypeScript types and methods from docs/openapi.json. With --check, fails if they differ."""

import json
import keyword
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Schema = Any
Lines = Iterator[str]

SDK = Path(__file__).resolve().parent
NOTICE = "Generated from docs/openapi.json by sdk/generate.py. Do not edit."
# The field that a Python caller may give without its name.
POSITIONAL = {"remember": "content", "remember_batch": "memories", "recall": "query", "show": "refs"}
POSITIONAL |= dict.fromkeys(["edit", "confirm", "forget", "restore", "why"], "ref")


@dataclass
class Operation:
    name: str
    summary: str
    request: str
    response: str


@dataclass
class Spelling:
    """How a language writes the types of JSON Schema."""

    simple: dict[str, str]
    anything: str
    word: str
    array: str
    mapping: str

    def of(self, schema: Schema) -> str:
        if schema is True:
            return self.anything
        if "$ref" in schema:
            return name_of(schema["$ref"])
        if "anyOf" in schema:
            return " | ".join(map(self.of, schema["anyOf"]))
        if words := schema.get("enum") or ([schema["const"]] if "const" in schema else []):
            return " | ".join(self.word.format(json.dumps(word)) for word in words)
        kinds = schema.get("type", [])
        kinds = [kinds] if isinstance(kinds, str) else kinds
        return " | ".join(self._of_kind(kind, schema) for kind in kinds) or self.anything

    def _of_kind(self, kind: str, schema: Schema) -> str:
        if kind == "array":
            return self.array.format(self.of(schema["items"]))
        if kind == "object":
            # An object without a name is a map. If its keys are listed, their values are all alike.
            values = schema.get("additionalProperties") or next(iter(schema.get("properties", {}).values()), True)
            return self.mapping.format(self.of(values))
        return self.simple[kind]

    def of_field(self, field: Schema, owner: Schema, time: str) -> str:
        """A request, which is what refuses unknown keys, also takes the language's own `time`."""
        takes_time = owner.get("additionalProperties") is False and field.get("format") == "date-time"
        return f"{time} | {self.of(field)}" if takes_time else self.of(field)


PYTHON = Spelling(
    {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"},
    anything="Any",
    word="Literal[{}]",
    array="list[{}]",
    mapping="dict[str, {}]",
)
TYPESCRIPT = Spelling(
    {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"},
    anything="unknown",
    word="{}",
    array="Array<{}>",
    mapping="Record<string, {}>",
)


def name_of(reference: str) -> str:
    name = pascal(reference.rpartition("/")[2])
    return "ErrorBody" if name == "Error" else name


def pascal(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in name.split("_"))


def read_operations(document: Schema) -> Iterator[Operation]:
    def carried(body: Schema) -> str:
        return name_of(body["content"]["application/json"]["schema"]["$ref"])

    for post in filter(None, (path.get("post") for path in document["paths"].values())):
        request, response = carried(post["requestBody"]), carried(post["responses"]["200"])
        yield Operation(post["operationId"], post["summary"], request, response)


def read_schemas(document: Schema) -> Iterator[tuple[str, Schema]]:
    """Each named schema. A tagged union becomes an object for each tag, and then their union."""
    for key, schema in document["components"]["schemas"].items():
        name = name_of(key)
        if "oneOf" not in schema:
            yield name, schema
            continue
        members = {name + pascal(member["properties"]["type"]["const"]): member for member in schema["oneOf"]}
        for member_name, member in members.items():
            yield member_name, member | {"properties": member["properties"] | schema.get("properties", {})}
        yield name, {"description": schema["description"], "anyOf": [{"$ref": member} for member in members]}


def comment(text: str | None, indent: str, opening: str, closing: str) -> Lines:
    if text:
        yield from textwrap.wrap(opening + text + closing, 120, initial_indent=indent, subsequent_indent=indent)


def docstring(text: str | None, indent: str) -> Lines:
    return comment(text and text.replace("\\", "\\\\").replace('"', '\\"'), indent, '"""', '"""')


def jsdoc(text: str | None, indent: str) -> Lines:
    return comment(text and text.replace("*/", "*\\/"), indent, "/** ", " */")


def python_header(about: str) -> Lines:
    yield from [f"# {NOTICE}", "# fmt: off", "# ruff: noqa", f'"""{about}"""', "", "from __future__ import annotations"]


def python_types(schemas: dict[str, Schema]) -> Lines:
    yield from python_header("The requests and responses, which are plain dictionaries.")
    yield from ["", "from datetime import datetime", "from typing import Any, Literal, Required, TypedDict"]
    yield from ["", f"__all__ = {json.dumps(list(schemas))}"]
    for name, schema in schemas.items():
        yield from ["", ""]
        if "enum" in schema:
            yield from [f"{name} = Literal[", *(f"    {json.dumps(word)}," for word in schema["enum"]), "]"]
        elif schema.get("type") != "object":
            yield f"{name} = {PYTHON.of(schema)}"
        else:
            yield from python_class(name, schema)


def python_class(name: str, schema: Schema) -> Lines:
    fields, required = schema.get("properties", {}), schema.get("required", [])
    is_total = len(required) == len(fields)
    types = {key: PYTHON.of_field(field, schema, "datetime") for key, field in fields.items()}
    types = {key: f"Required[{kind}]" if key in required and not is_total else kind for key, kind in types.items()}
    totality = "" if is_total else ", total=False"
    if any(map(keyword.iskeyword, fields)):
        yield f'{name} = TypedDict("{name}", {json.dumps(types)}{totality})'
        return
    yield f"class {name}(TypedDict{totality}):"
    yield from docstring(schema.get("description", name), "    ")
    for key, field in fields.items():
        yield f"    {key}: {types[key]}"
        yield from docstring(field.get("description"), "    ")


def python_operations(operations: list[Operation], schemas: dict[str, Schema]) -> Lines:
    yield from python_header("A method for each operation.")
    yield from ["", "import builtins", "from collections.abc import Mapping", "from typing import Any, Unpack, cast"]
    yield from ["", "from . import types", "", f"SCOPED = frozenset({json.dumps(scoped(operations, schemas))})"]
    for name, define, wait in [("Operations", "def", ""), ("AsyncOperations", "async def", "await ")]:
        yield from ["", "", f"class {name}:"]
        yield f"    {define} _call(self, operation: str, request: Mapping[str, Any], **first: Any) -> Any:"
        yield "        raise NotImplementedError"
        for operation in operations:
            method = operation.name + "_" * keyword.iskeyword(operation.name)
            parameter = argument = ""
            if first := POSITIONAL.get(operation.name):
                field = schemas[operation.request]["properties"][first]
                item = field.get("items", {})
                kind = "types." * ("$ref" in item) + PYTHON.of(item or field)
                kind = f"builtins.list[{kind}]" if item else kind
                parameter, argument = f"{first}: {kind} | None = None, /, ", f", {first}={first}"
            request, response = f"**request: Unpack[types.{operation.request}]", f"types.{operation.response}"
            yield from ["", f"    {define} {method}(self, {parameter}{request}) -> {response}:"]
            yield from docstring(operation.summary, " " * 8)
            yield f'        return cast("{response}", {wait}self._call("{operation.name}", request{argument}))'


def typescript_types(schemas: dict[str, Schema]) -> Lines:
    yield f"// {NOTICE}"
    for name, schema in schemas.items():
        yield from ["", *jsdoc(schema.get("description"), "")]
        if "enum" in schema:
            yield f"export type {name} =" + "".join(f"\n  | {json.dumps(word)}" for word in schema["enum"]) + ";"
        elif schema.get("type") != "object":
            yield f"export type {name} = {TYPESCRIPT.of(schema)};"
        elif not schema.get("properties"):
            yield f"export type {name} = Record<string, never>;"
        else:
            yield f"export interface {name} {{"
            for key, field in schema["properties"].items():
                yield from jsdoc(field.get("description"), "  ")
                mark = "" if key in schema.get("required", []) else "?"
                yield f"  {key}{mark}: {TYPESCRIPT.of_field(field, schema, 'Date')};"
            yield "}"


def typescript_operations(operations: list[Operation], schemas: dict[str, Schema]) -> Lines:
    yield from [f"// {NOTICE}", "", 'import type { CallOptions } from "./transport.js";']
    yield from ['import type * as types from "./types.js";', ""]
    yield f"export const SCOPED: ReadonlySet<string> = new Set({json.dumps(scoped(operations, schemas))});"
    yield from ["", "/** A method for each operation. */", "export abstract class Operations {"]
    yield "  protected abstract call(operation: string, request: object, options?: CallOptions): Promise<unknown>;"
    for operation in operations:
        method = operation.name[0] + pascal(operation.name)[1:]
        answer = f"Promise<types.{operation.response}>"
        yield from ["", *jsdoc(operation.summary, "  ")]
        yield f"  {method}(request: types.{operation.request} = {{}}, options?: CallOptions): {answer} {{"
        yield from [f'    return this.call("{operation.name}", request, options) as {answer};', "  }"]
    yield "}"


def scoped(operations: list[Operation], schemas: dict[str, Schema]) -> list[str]:
    return [operation.name for operation in operations if "scope" in schemas[operation.request].get("properties", {})]


def main() -> None:
    document = json.loads((SDK.parent / "docs/openapi.json").read_text("utf-8"))
    operations, schemas = list(read_operations(document)), dict(read_schemas(document))
    files = {
        "python/lorebook/types.py": python_types(schemas),
        "python/lorebook/_operations.py": python_operations(operations, schemas),
        "typescript/src/types.ts": typescript_types(schemas),
        "typescript/src/operations.ts": typescript_operations(operations, schemas),
    }
    for name, lines in files.items():
        text = "\n".join(lines) + "\n"
        if sys.argv[1:] != ["--check"]:
            (SDK / name).write_text(text, "utf-8")
        elif (SDK / name).read_text("utf-8") != text:
            sys.exit(f"sdk/{name} is behind docs/openapi.json. Run sdk/generate.py.")


if __name__ == "__main__":
    main()
