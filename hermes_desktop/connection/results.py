"""The fields that a server may leave out of a result, and the SDK's check insists on."""

from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from hermes_desktop.model.messages import Json


def fill_defaults(method: str, protocol: str, result: Json) -> None:
    if protocol in MODERN_PROTOCOL_VERSIONS:
        result.setdefault("resultType", "complete")
    if method == "tools/call" and result.get("resultType", "complete") == "complete":
        result.setdefault("content", [])
