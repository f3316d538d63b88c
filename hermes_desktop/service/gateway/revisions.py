"""Shaping a result for a client's protocol revision, whichever one the server speaks."""

import json
import secrets

from hermes_desktop.model.messages import Json
from hermes_desktop.model.version import __version__

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_REVISIONS = ("2026-07-28",)
TASKS_REVISION = "2025-11-25"
"""The one that has tasks as its own, and not as an extension."""
RESERVED = "io.modelcontextprotocol/"
SERVER_INFO = {"name": "hermes-desktop", "version": __version__}
_STATELESS_ONLY = ("resultType", "ttlMs", "cacheScope", "_meta")
_OF_ONE_HOP = frozenset(
    RESERVED + key
    for key in (
        *("protocolVersion", "clientInfo", "clientCapabilities", "serverInfo"),
        *("logLevel", "subscriptionId", "related-task"),
    )
) | {"progressToken"}
_CACHEABLE = ("server/discover", "resources/read")
_FIRST_REVISION_WITH = {"audio": "2025-03-26", "resource_link": "2025-06-18"}


def own_meta(holder: Json) -> Json:
    """`_meta` less the entries that belong to one hop."""
    if not isinstance(meta := holder.get("_meta"), dict):
        return {}
    return {key: value for key, value in meta.items() if key not in _OF_ONE_HOP}


def with_own_meta(holder: Json) -> Json:
    if "_meta" not in holder:
        return holder
    body = {key: value for key, value in holder.items() if key != "_meta"}
    return body | {"_meta": meta} if (meta := own_meta(holder)) else body


def shaped(method: str, result: Json, revision: str, identity: Json = SERVER_INFO) -> Json:
    meta = own_meta(result)
    if method.startswith("tasks/") or (method == "tools/call" and "content" not in result):
        # We made this for the client's revision already.
        return {"resultType": "complete"} | result if revision in STATELESS_REVISIONS else result
    body = {key: value for key, value in result.items() if key not in _STATELESS_ONLY}
    if revision in STATELESS_REVISIONS:
        # A switch must act at once, so nothing may be cached.
        if method.endswith("/list") or method in _CACHEABLE:
            body |= {"ttlMs": 0, "cacheScope": "private"}
        if method != "server/discover":  # Icons would weigh on every result.
            identity = {key: value for key, value in identity.items() if key != "icons"}
        return body | {
            "resultType": "complete",
            "_meta": meta | {f"{RESERVED}serverInfo": identity},
        }
    if method == "tools/call":
        body["content"] = [_block(block, revision) for block in body["content"]]
        if not isinstance(body.get("structuredContent", {}), dict):
            text = json.dumps(body.pop("structuredContent"))
            body["content"] = body["content"] or [{"type": "text", "text": text}]
    return body | {"_meta": meta} if meta else body


def as_request(params: Json) -> Json:
    """A server's question for a handshake-era client, which requires an id with a link."""
    if params.get("mode") == "url" and "elicitationId" not in params:
        return params | {"elicitationId": secrets.token_urlsafe(16)}
    return params


def listed_tool(tool: Json, revision: str, *, with_output_schema: bool) -> Json:
    # Before the stateless revision, only an object could be structured content.
    expressible = (
        revision in STATELESS_REVISIONS or tool.get("outputSchema", {}).get("type") == "object"
    )
    hidden = [] if with_output_schema and expressible else ["outputSchema"]
    if revision != TASKS_REVISION:
        hidden.append("execution")
    return {key: value for key, value in tool.items() if key not in hidden}


def _block(block: Json, revision: str) -> Json:
    if _FIRST_REVISION_WITH.get(block.get("type", ""), "") <= revision:
        return block
    return {
        "type": "text",
        "text": f"[{block['type']}: {block.get('uri') or block.get('mimeType')}]",
    }
