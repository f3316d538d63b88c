"""A handshake-era stdio server with all that is easily lost: pages, links, tasks and batches.

Given a file with a port in it, it holds that port, and so cannot run twice.
"""

import json
import os
import socket
import sys
from pathlib import Path

RELATED = "io.modelcontextprotocol/related-task"
META = {"example.com/mark": 1, "io.modelcontextprotocol/future": {"empty": None}}
PAGE = "ui://carrier/page"
LINK = "https://pay.example/start?token=one-time&key=k1"
EXTRAS = {
    "show": {"_meta": {"ui": {"resourceUri": PAGE}, **META}},
    "refresh": {"_meta": {"ui": {"visibility": ["app"]}}, "x-cost": 2, "annotations": {"x": 1}},
    "job": {"execution": {"taskSupport": "required"}},
    "maybe": {"execution": {"taskSupport": "optional"}},
}
TOOLS = [
    {"name": name, "inputSchema": {"type": "object"}, **EXTRAS.get(name, {})}
    for name in (*EXTRAS, "about", "pay", "paid", "finish", "batched", "hang")
]
MORE = {"name": "more", "inputSchema": {"type": "object"}}
"""A client that declares `example.com/more` gets it instead of the last tool."""
CAPABILITIES = {
    **{kind: {} for kind in ("tools", "prompts", "logging")},
    "resources": {"subscribe": True},
    "extensions": {"example.com/x": {"level": 2}},
    "experimental": {"example.com/trial": {"v": 1}},
    "tasks": {"cancel": {}, "requests": {"tools": {"call": {}}}},
}
IDENTITY = {"name": "carrier", "version": "1", "title": "Carrier", "icons": [{"src": PAGE}]}
FIXED = {
    "tools/list": {"tools": TOOLS, "_meta": META},
    "resources/list": {"resources": [{"uri": "note://a", "name": "a", "_meta": META}]},
    "resources/templates/list": {"resourceTemplates": []},
    "resources/read": {"contents": [{"uri": PAGE, "text": "<p>", "_meta": META}], "_meta": META},
    "prompts/list": {"prompts": [{"name": "p", "_meta": META}]},
    "prompts/get": {"messages": [], "_meta": META},
}
client, tasks, results, waiting = {}, {}, {}, {}


def message(**fields):
    return {"jsonrpc": "2.0", **fields}


def send(value):
    print(json.dumps(value), flush=True)


def said(value):
    return {"content": [{"type": "text", "text": json.dumps(value)}], "_meta": META}


def update(task_id, **changes):
    tasks[task_id] |= changes
    send(message(method="notifications/tasks/status", params=tasks[task_id]))


def finish(task_id, value):
    update(task_id, status="completed")
    results[task_id] = said(value)
    if task_id in waiting:
        send(message(id=waiting.pop(task_id), result=results[task_id]))


def begin_task(params):
    task_id = f"task-{len(tasks)}"
    times = dict.fromkeys(("createdAt", "lastUpdatedAt"), "2025-11-25T00:00:00Z")
    tasks[task_id] = {"taskId": task_id, "status": "working", "pollInterval": 50, **times}
    tasks[task_id] |= {"ttl": params["task"].get("ttl"), "params": params}
    return {"task": tasks[task_id], "_meta": META}


def go_on(task_id):
    """Its result has been asked for."""
    params = tasks[task_id]["params"]
    update(task_id, statusMessage="Using token=abc123")
    if token := params.get("_meta", {}).get("progressToken"):
        progress = {"progressToken": token, "progress": 1}
        send(message(method="notifications/progress", params=progress))
    if params["arguments"].get("ask"):
        update(task_id, status="input_required")
        form = {"message": "Who?", "requestedSchema": {"type": "object", "properties": {}}}
        form["_meta"] = {RELATED: {"taskId": task_id}}
        send(message(id=task_id, method="elicitation/create", params=form))
    elif error := params["arguments"].get("error"):
        update(task_id, status="failed")
        send(message(id=waiting.pop(task_id), error=error))
    elif not params["arguments"].get("wait"):
        finish(task_id, "done")


def call(request_id, params):
    name = params["name"]
    if "task" in params:
        return {"result": begin_task(params)}
    if name == "job":
        return {"error": {"code": -32601, "message": "This tool needs a task."}}
    if name == "pay":
        link = {"mode": "url", "elicitationId": "e1", "message": "Pay.", "url": LINK}
        link["url"] += params["arguments"].get("more", "")
        data = {"elicitations": [link], "debug": "token=abc123", "_meta": META}
        return {"error": {"code": -32042, "message": "Payment is needed.", "data": data}}
    if name == "paid":
        send(message(method="notifications/elicitation/complete", params={"elicitationId": "e1"}))
        updated = {"uri": "note://a", "_meta": META}
        send(message(method="notifications/resources/updated", params=updated))
    if name == "about" and (error := params["arguments"].get("error")):
        return {"error": error}
    if name == "about" and (question := params["arguments"].get("ask")):
        send(message(id=f"call-{request_id}", **question))
        return None
    if name == "finish":
        finish(f"task-{len(tasks) - 1}", "done")
    if name == "batched":
        log = {"level": "info", "data": "in a batch", "_meta": META}
        reply = message(id=request_id, result=said("batched"))
        send([reply, message(method="notifications/message", params=log)])
    if name in ("batched", "hang"):
        return None
    states = [task["status"] for task in tasks.values()]
    facts = {"pid": os.getpid(), "extensions": client.get("extensions"), "tasks": states}
    return {
        "result": said(facts | {"meta": params.get("_meta"), "trial": client.get("experimental")})
    }


def answer(request_id, method, params):
    if method == "initialize":
        client.update(params["capabilities"])
        greeting = {"protocolVersion": "2025-11-25", "capabilities": CAPABILITIES}
        return {"result": greeting | {"serverInfo": IDENTITY, "_meta": META}}
    if method == "server/discover":
        return {"error": {"code": -32601, "message": "Method not found"}}
    if method == "tools/call":
        return call(request_id, params)
    if method == "tools/list" and "example.com/more" in client.get("extensions", ()):
        return {"result": {"tools": [TOOLS[0] | {"title": "Richer"}, *TOOLS[1:-1], MORE]}}
    if method == "tasks/result":
        waiting[params["taskId"]] = request_id
        return go_on(params["taskId"])
    if method == "tasks/cancel":
        update(params["taskId"], status="cancelled")
    if method == "tasks/get" and params["taskId"] in results:
        return {"result": tasks[params["taskId"]] | {"_meta": META}}
    return {"result": tasks[params["taskId"]] if "taskId" in params else FIXED.get(method, {})}


def main():
    for line in sys.stdin:
        got = json.loads(line)
        if "method" not in got and got["id"].startswith("call-"):
            send(message(id=int(got["id"].removeprefix("call-")), result=said(got)))
        elif "method" not in got:
            finish(got["id"], got.get("result"))
        elif "id" in got and (reply := answer(got["id"], got["method"], got.get("params", {}))):
            send(message(id=got["id"], **reply))


if __name__ == "__main__":
    ports = [int(path.read_text()) for path in map(Path, sys.argv[1:]) if path.exists()]
    held = [socket.create_server(("127.0.0.1", port)) for port in ports]
    main()
