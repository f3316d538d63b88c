"""A server whose one tool, `send`, answers in a bulky shape. It runs over stdio, or in a test."""

import json
import sys

WORDS = "plain words "


def text(words):
    return {"type": "text", "text": words}


def blocks(count):
    return [text(f"block {number}") for number in range(count)]


def rows(count):
    return [{"number": number, "words": ["é", "]}"]} for number in range(count)]


def notice(kind, **params):
    return {"jsonrpc": "2.0", "method": f"notifications/{kind}", "params": params}


def sent(request, shape, count):
    """The messages for one call. A list among them is a batch."""

    def reply(**result):
        return {"jsonrpc": "2.0", "id": request["id"], "result": result}

    def failure():
        error = {"code": 7, "message": "No. token=abc123", "data": rows(count)}
        return {"jsonrpc": "2.0", "id": request["id"], "error": error}

    def logs():
        return [notice("message", level="info", data=data) for data in (rows(count), "then")]

    done = reply(content=[text("done")])
    return {
        "failed words": lambda: [reply(content=[text(WORDS * count)], isError=True)],
        "logged words": lambda: [notice("message", level="info", data=WORDS * count), done],
        "blocks": lambda: [reply(content=blocks(count))],
        "odd blocks": lambda: [reply(content=[*blocks(count), {"type": "text", "text": 5}])],
        "failed blocks": lambda: [reply(content=blocks(count), isError=True)],
        "rows": lambda: [reply(content=[], structuredContent={"rows": rows(count)})],
        "error": lambda: [failure()],
        "log": lambda: [*logs(), done],
        "batch": lambda: [[done, *logs()]],
    }[shape]()


def answers(request):
    if "id" not in request:
        return []
    if request["method"] == "tools/call":
        return sent(request, **request["params"]["arguments"])
    greeting = {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}, "logging": {}}}
    result = {
        "initialize": greeting | {"serverInfo": {"name": "bulky", "version": "1"}},
        "tools/list": {"tools": [{"name": "send", "inputSchema": {"type": "object"}}]},
        "ping": {},
    }.get(request["method"])
    unknown = {"error": {"code": -32601, "message": "Method not found"}}
    body = unknown if result is None else {"result": result}
    return [{"jsonrpc": "2.0", "id": request["id"], **body}]


if __name__ == "__main__":
    for line in sys.stdin:
        for message in answers(json.loads(line)):
            print(json.dumps(message), flush=True)
