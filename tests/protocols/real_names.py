"""A hook for schemathesis. With made-up names alone, nearly every request would end at "no such project"."""

import zlib

import schemathesis

KNOWN = {"scope": "shop", "ref": "rule", "session": "first"}


@schemathesis.hook
def before_call(context, case, kwargs):
    if not isinstance(case.body, dict):
        return
    draw = zlib.crc32(ascii(case.body).encode())
    schemas = case.operation.schema.raw_schema["components"]["schemas"]
    request = case.operation.definition.raw["requestBody"]["content"]["application/json"]["schema"]["$ref"]
    fields = schemas[request.rsplit("/", 1)[1]].get("properties", {})
    for place, (key, name) in enumerate(KNOWN.items()):
        takes_a_name = "string" in fields.get(key, {}).get("type", [])
        # A value of the wrong type is the very thing that a negative case tests.
        if takes_a_name and isinstance(case.body.get(key, ""), str) and (draw >> 2 * place) % 4:
            case.body[key] = name
