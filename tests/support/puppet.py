"""A handshake-era stdio server that misbehaves on request. It starts in milliseconds.

Its one argument is a JSON object of options; see `OPTIONS.get` below. Every start and call is
appended to the file `journal`, so tests can count what really ran.
"""

import atexit
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time

OPTIONS = json.loads(sys.argv[1]) if len(sys.argv) > 1 else {}
WRITING = threading.Lock()
REPLIES = {}
BUILT_IN = ["echo", "info", "sleep", "fail", "error", "crash", "hang", "set_tools", "ask", "emit"]
STATE = {"tools": OPTIONS.get("tools", BUILT_IN), "running": 0, "listing": 0}
STATE["prompts"] = OPTIONS.get("prompts", [])
STATE["tools"] += os.environ.get("MORE_TOOLS", "").split()
RESOURCES = OPTIONS.get("resources", [{"uri": "puppet://one", "name": "one"}])
if "tools_from" in OPTIONS:
    with open(OPTIONS["tools_from"], "rb") as listed:
        STATE["tools"] = json.load(listed)
if "generate" in OPTIONS:
    STATE["tools"] = [f"tool_{number}" for number in range(OPTIONS["generate"])]


def journal(event):
    if path := OPTIONS.get("journal"):
        with open(path, "a", encoding="utf-8") as file:
            file.write(event + "\n")


def write(text):
    with WRITING:
        sys.stdout.write(text)
        sys.stdout.flush()


def send(**message):
    write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")


def text(value, **more):
    shown = value if isinstance(value, str) else json.dumps(value)
    return {"content": [{"type": "text", "text": shown}], **more}


def ask(method, params):
    slot = REPLIES[key := f"ask-{time.monotonic_ns()}"] = {"done": threading.Event()}
    send(id=key, method=method, params=params)
    slot["done"].wait()
    return {name: slot["reply"][name] for name in ("result", "error") if name in slot["reply"]}


def list_tools(params):
    STATE["listing"] += 1
    journal(f"list {STATE['listing']}")
    time.sleep(OPTIONS.get("list_delay", 0))
    tools = [
        {"name": tool, "description": f"The {tool} tool", "inputSchema": {"type": "object"}}
        if isinstance(tool, str)
        else tool
        for tool in STATE["tools"]
    ]
    STATE["listing"] -= 1
    start, size = int(params.get("cursor", 0)), OPTIONS.get("page", 10**6)
    more = start + size < len(tools) or OPTIONS.get("endless")
    return {"tools": tools[start : start + size]} | (
        {"nextCursor": str(start + size)} if more else {}
    )


def list_prompts():
    prompts = STATE["prompts"]
    return {"prompts": [{"name": each} if isinstance(each, str) else each for each in prompts]}


def get_prompt(name):
    journal(f"prompt {name}")
    return {"messages": [{"role": "user", "content": {"type": "text", "text": name}}]}


def read_resource(uri):
    journal(f"read {uri}")
    return {"contents": [{"uri": uri, **OPTIONS.get("resource_body", {"text": "first"})}]}


def subscribe(request):
    journal(f"subscribe {(uri := request['params']['uri'])}")
    if uri.startswith("puppet://"):
        return send(id=request["id"], result={})
    return send(id=request["id"], error={"code": -32002, "message": "Resource not found"})


def sleep(arguments):
    STATE["running"] += 1
    time.sleep(arguments.get("seconds", 0))
    while "until" in arguments and not os.path.exists(arguments["until"]):
        time.sleep(0.01)
    together = STATE["running"]
    STATE["running"] -= 1
    return text({"together": together})


def set_tools(arguments):
    for kind in ("tools", "prompts"):
        if kind in arguments:
            STATE[kind] = arguments[kind]
            for _ in range(arguments.get("notices", 1)):
                send(method=f"notifications/{kind}/list_changed")
    return text("set")


def emit(arguments, token):
    """Progress, a log message, raw output, stderr, or a result of the caller's making."""
    for step in range(arguments.get("progress", 0)):
        params = {"progressToken": token, "progress": step, "message": arguments.get("text", "")}
        send(method="notifications/progress", params=params)
    if "log" in arguments:
        send(method="notifications/message", params={"level": "info", "data": arguments["log"]})
    write(arguments.get("stdout", "") * arguments.get("times", 1))
    sys.stderr.write(arguments.get("stderr", "") * arguments.get("times", 1))
    sys.stderr.flush()
    return arguments.get("result", text("emitted"))


def ask_then_emit(arguments, token):
    answer = ask(arguments["method"], arguments.get("params", {}))
    return emit({**arguments, "result": text(answer)}, token)


def info():
    started = {"env": dict(os.environ), "cwd": os.getcwd(), "argv": sys.argv[1:]}
    return text({"pid": os.getpid(), **started})


def call(request):
    name, arguments = request["params"]["name"], request["params"].get("arguments", {})
    token = request["params"].get("_meta", {}).get("progressToken")
    journal(f"call {name} {arguments.get('id', '')}".strip())
    if name == "error":
        return send(
            id=request["id"], error={"code": -32602, "message": arguments.get("text", "no")}
        )
    if raw := arguments.get("raw_result"):
        return write(f'{{"result":{raw},"jsonrpc":"2.0","id":{request["id"]}}}\n')
    if arguments.get("malformed"):
        return send(id=request["id"], result="no object")
    actions = {
        "info": info,
        "sleep": lambda: sleep(arguments),
        "fail": lambda: text(arguments.get("text", "it went wrong"), isError=True),
        "crash": lambda: (print("fatal: told to crash", file=sys.stderr, flush=True), os._exit(3)),
        "hang": lambda: threading.Event().wait(),
        "set_tools": lambda: set_tools(arguments),
        "ask": lambda: ask_then_emit(arguments, token),
        "emit": lambda: emit(arguments, token),
    }
    result = actions.get(name, lambda: text(arguments.get("text", name)))()
    return send(id=request["id"], result=result)


def initialize():
    time.sleep(OPTIONS.get("delay", 0))
    while "gate" in OPTIONS and not os.path.exists(OPTIONS["gate"]):
        time.sleep(0.01)
    kinds = ["tools", *OPTIONS.get("capabilities", [])]
    return {
        "protocolVersion": OPTIONS.get("protocol", "2025-11-25"),
        "capabilities": {kind: {"listChanged": True} for kind in kinds},
        "serverInfo": {"name": "puppet", "version": "1"},
        "instructions": OPTIONS.get("instructions", ""),
    }


def handle(request):
    method, params = request["method"], request.get("params", {})
    answers = {
        "initialize": initialize,
        "ping": dict,
        "tools/list": lambda: list_tools(params),
        "prompts/list": list_prompts,
        "prompts/get": lambda: get_prompt(params["name"]),
        "resources/list": lambda: {"resources": RESOURCES},
        "resources/read": lambda: read_resource(params["uri"]),
    }
    if "templates" in OPTIONS:
        answers["resources/templates/list"] = lambda: {"resourceTemplates": OPTIONS["templates"]}
        answers["completion/complete"] = lambda: {"completion": {"values": ["a"]}}
    if method in OPTIONS.get("ignores", ()):
        journal(f"ignored {method}")
    elif (canned := f"{method} {params.get('cursor', '')}".strip()) in OPTIONS.get("replies", {}):
        journal(f"canned {method}")
        send(id=request["id"], **OPTIONS["replies"][canned])
    elif method == "tools/call":
        call(request)
    elif method == "resources/subscribe":
        subscribe(request)
    elif method in answers:
        send(id=request["id"], result=answers[method]())
    elif OPTIONS.get("dies_of_unknown"):
        os._exit(1)
    else:
        if OPTIONS.get("notes_unknown"):
            journal(f"unknown {method}")
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})


def start_children():
    lingering = [sys.executable, "-c", "import time; time.sleep(300)"]
    for detached in (False, True):
        journal(f"child {subprocess.Popen(lingering, start_new_session=detached).pid}")


def hold(wanted):
    """Take what only one copy can have, or die trying."""
    if "port" in wanted:
        return socket.create_server(("127.0.0.1", wanted["port"]))
    if "folder" in wanted:
        os.mkdir(wanted["folder"])
        return atexit.register(os.rmdir, wanted["folder"])
    file = os.open(wanted["lock"], os.O_CREAT)
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    return file


def start(request):
    if OPTIONS.get("one_at_a_time"):
        handle(request)
    else:
        threading.Thread(target=handle, args=(request,), daemon=True).start()


def settle():
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors=stream.errors)
    if sys.platform != "win32":
        import resource

        # A test may limit the service's file size to imitate a full disk; the journal must go on.
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))


def main():
    settle()
    journal(f"start {os.getpid()}")
    if "exit" in OPTIONS and not os.path.exists(OPTIONS.get("mended_by", "")):
        sys.exit(OPTIONS["exit"])
    held = hold(OPTIONS["holds"]) if "holds" in OPTIONS else None  # noqa: F841 - kept open
    if OPTIONS.get("children"):
        start_children()
    if OPTIONS.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    write(OPTIONS.get("banner", ""))
    for line in sys.stdin:
        message = json.loads(line)
        if "method" not in message:
            REPLIES[message["id"]]["reply"] = message
            REPLIES[message["id"]]["done"].set()
        elif "id" in message:
            start(message)
        else:
            journal(message["method"])
    if OPTIONS.get("children_at_exit"):
        time.sleep(0.3)  # Until after a census that is taken as stdin closes.
        start_children()
    if OPTIONS.get("stubborn"):
        time.sleep(300)


if __name__ == "__main__":
    main()
