"""Input schemas in the form that model providers accept, as Hermes sends them."""

from typing import Any

from hermes_desktop.model.messages import Json

_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "dependentSchemas")
_SCHEMAS = (
    *("items", "prefixItems", "additionalProperties", "contains", "propertyNames"),
    *("anyOf", "oneOf", "allOf", "not", "if", "then", "else"),
)


def parameters(schema: Json) -> Json:
    return {"type": "object", "properties": {}, **_normalised(schema)}


def _normalised(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_normalised, schema))
    if not isinstance(schema, dict):
        return schema
    schema = _without_null_branch(dict(schema))
    if isinstance(schema.get("definitions"), dict):
        newer = schema.get("$defs")
        schema["$defs"] = schema.pop("definitions") | (newer if isinstance(newer, dict) else {})
    if isinstance(schema.get("$ref"), str):
        schema["$ref"] = schema["$ref"].replace("#/definitions/", "#/$defs/")
    for key, value in schema.items():
        if key in _NAMED_SCHEMAS and isinstance(value, dict):
            schema[key] = {name: _normalised(each) for name, each in value.items()}
        elif key in _SCHEMAS:
            schema[key] = _normalised(value)
    return _as_object(schema)


def _without_null_branch(schema: Json) -> Json:
    for key in ("anyOf", "oneOf"):
        branches = schema.get(key)
        if isinstance(branches, list) and len(branches) == 2:
            others = [
                each for each in branches if isinstance(each, dict) and each.get("type") != "null"
            ]
            if len(others) == 1 and all(isinstance(each, dict) for each in branches):
                del schema[key]
                return {**others[0], **schema, "nullable": True}
    return schema


def _as_object(schema: Json) -> Json:
    if "properties" in schema and not schema.get("type"):
        schema["type"] = "object"
    if schema.get("type") == "object":
        if not isinstance(schema.get("properties"), dict):
            schema["properties"] = {}
        required = schema.pop("required", None)
        names = required if isinstance(required, list) else ()
        if declared := [
            name for name in names if isinstance(name, str) and name in schema["properties"]
        ]:
            schema["required"] = declared
    return schema
