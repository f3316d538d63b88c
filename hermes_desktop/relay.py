"""`connect`: a stdio MCP server that passes lines to and from the service.

Agents run one for each server, so it uses the standard library alone and stays small. It knows
just enough of MCP to outlive the service: which requests are open, and how the session began.
It also takes batches apart, so that their requests are tracked like any other.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import socket
import sys
import threading
import time

from hermes_desktop.control import launch
from hermes_desktop.control.environment import (
    ASK_FOR_VARIABLES,
    named_variables,
    session_variables,
    surroundings,
)
from hermes_desktop.model.home import Home
from hermes_desktop.model.limits import MESSAGE_BYTES
from hermes_desktop.model.relay_words import CAUTION
from hermes_desktop.model.workspace import workspace_values
from hermes_desktop.platform.hermes_home import find_home

TYPE_CHECKING = False  # Importing `typing` would add a tenth to the start-up time.
if TYPE_CHECKING:
    from typing import Any

_REPLY = re.compile(rb'\{"jsonrpc":"2\.0","id":("(?:[^"\\]|\\.)*"|-?\d+),"(?:result|error)"')
_READ_BYTES = 2**18
_REPLAY_ID = "hermes-desktop-replay"
_MODERN_KEY = "io.modelcontextprotocol/protocolVersion"
_REVISION_WITH_BATCHES = "2025-03-26"
_NO_REQUEST = {"code": -32600, "message": "That is no JSON-RPC message, or its id is in use."}
_MAY_HAVE_RUN = (
    "The Hermes Desktop service stopped during this call. The call may have run. "
    "Check its effect before you repeat it."
)
_TOO_LARGE = f"The request is over {MESSAGE_BYTES >> 20} MB, so nothing was run. Send less."
_ASKS_FOR_VARIABLES = re.compile(
    rb'\{"jsonrpc":"2\.0","id":\d+,"method":"%b"' % ASK_FOR_VARIABLES.encode()
)
_CAUTIONS = b'{"jsonrpc":"2.0","method":"%b"' % CAUTION.encode()


class Relay:
    def __init__(
        self,
        home: Home,
        server: str | None,
        errors_as_text: bool,
        *,
        agent: str | None = None,
        plain_names: bool = False,
    ) -> None:
        self._home = home
        self._errors_as_text = errors_as_text
        self._greeting: dict[str, object] = {
            "role": "relay",
            "server": server,
            "agent": agent,
            "errors_as_text": errors_as_text,
            "plain_names": plain_names,
            "cwd": _working_folder(),
            "pid": os.getpid(),
            "surroundings": surroundings(),
        }
        self._state = threading.Lock()
        self._answered = threading.Condition(self._state)
        self._input_ended = False
        self._output = threading.Lock()
        self._link: socket.socket | None = None
        self._open: dict[Any, dict[str, Any]] = {}
        self._setup: dict[str, dict[str, Any]] = {}
        self._takes_batches = False
        self._batches: dict[Any, tuple[set[Any], list[bytes]]] = {}
        """By a request's id: the ids that its batch still waits for, and the replies so far."""

    def run(self) -> int:
        for line in sys.stdin.buffer:
            if line.strip():
                with self._state:
                    self._forward(line if line.endswith(b"\n") else line + b"\n")
        with self._state:
            self._input_ended = True
            self._answered.wait_for(lambda: not self._awaited(), timeout=1.5)
        # The reading thread must not be inside a write when the interpreter shuts down.
        self._output.acquire()
        return 0

    def _awaited(self) -> list[dict[str, Any]]:
        return [each for each in self._open.values() if each["method"] != "subscriptions/listen"]

    def _forward(self, line: bytes) -> None:
        if self._takes_batches and line.lstrip()[:1] == b"[" and (batch := _parse(line, list)):
            self._forward_batch(batch)
            return
        if sent := self._link is not None and len(line) <= MESSAGE_BYTES:
            self._send(line)  # First, so that the service works on it while we take our notes.
        message = _parse(line)
        is_request = _is_request(message)
        if message.get("method") == "initialize":
            self._takes_batches = _params(message).get("protocolVersion") == _REVISION_WITH_BATCHES
        if len(line) > MESSAGE_BYTES:  # The service would hang up, and put every call in doubt.
            if is_request:
                self._fail(message, _TOO_LARGE)
            return
        if self._link is None and is_request:
            try:
                self._attach(start=True)
            except OSError as error:
                text = f"The Hermes Desktop service could not start, so nothing was run: {error}"
                self._fail(message, text)
                return
        self._track(message)
        if not sent:
            self._send(line)

    def _track(self, message: dict[str, Any]) -> None:
        if _is_request(message):
            self._open[message["id"]] = message
        elif message.get("method") == "notifications/cancelled":
            with contextlib.suppress(KeyError, TypeError):
                del self._open[message["params"]["requestId"]]
                self._answer(message["params"]["requestId"], b"")

    def _forward_batch(self, batch: list[Any]) -> None:
        waiting: set[Any] = set()
        replies: list[bytes] = []
        lines = []
        for each in batch:
            is_message = isinstance(each, dict) and each.keys() & {"method", "result", "error"}
            asks = is_message and _is_request(each)
            if not is_message or (asks and (each["id"] in waiting or each["id"] in self._open)):
                replies.append(_line({"jsonrpc": "2.0", "id": None, "error": _NO_REQUEST}))
                continue
            if asks:
                waiting.add(each["id"])
                self._batches[each["id"]] = (waiting, replies)
            lines.append(_line(each))
        if not waiting:
            self._write_batch(replies)
        for line in lines:
            self._forward(line)

    def _answer(self, request_id: Any, line: bytes) -> None:
        """The line is empty for a request that was cancelled."""
        if request_id not in self._batches:
            self._write(line)
            return
        waiting, replies = self._batches.pop(request_id)
        waiting.remove(request_id)
        replies.append(line)
        if not waiting:
            self._write_batch(replies)

    def _write_batch(self, replies: list[bytes]) -> None:
        if any(replies):
            self._write(b"[%b]\n" % b",".join(each.rstrip() for each in replies if each))

    def _send(self, line: bytes) -> None:
        try:
            if self._link:
                self._link.sendall(line)
        except OSError:  # The reading thread handles the loss.
            pass

    def _attach(self, *, start: bool) -> None:
        if start:
            # Other variables are this agent's, and must not reach another.
            self._link = launch.reach(self._home, self._greeting, session_variables())
        elif not launch.is_older(launch.read_address(self._home)):
            self._link = launch.dial(self._home, self._greeting)
        if self._link is None:
            return
        self._greeting["resumed"] = True
        threading.Thread(target=self._pump, args=(self._link,), daemon=True).start()
        for number, request in enumerate(self._setup.values()):
            self._send(_line({**request, "id": f"{_REPLAY_ID}-{number}"}))
        if "initialize" in self._setup:
            self._send(_line({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        for request in self._open.values():
            self._send(_line(request))

    def _pump(self, link: socket.socket) -> None:
        with link, link.makefile("rb", _READ_BYTES) as lines, contextlib.suppress(OSError):
            for line in lines:
                if line.endswith(b"\n"):
                    self._deliver(line)
        self._recover()

    def _deliver(self, line: bytes) -> None:
        reply = _REPLY.match(line)
        if reply and _REPLAY_ID.encode() in reply[1]:
            return
        with self._state:
            if not reply and _ASKS_FOR_VARIABLES.match(line):
                asked = _parse(line)
                values = self._values(asked["params"]["names"])
                self._send(_line({"jsonrpc": "2.0", "id": asked["id"], "result": values}))
                return
            if line.startswith(_CAUTIONS):
                self._greeting["cautious"] = True
                return
            request_id = _id_of(reply[1]) if reply else None
            self._answer(request_id, line)
            if request := self._open.pop(request_id, None):
                self._remember(request)
            if self._input_ended:
                self._answered.notify()

    def _values(self, names: list[str]) -> dict[str, str]:
        values = named_variables(names)
        for name, value in workspace_values(str(self._greeting["cwd"])).items():
            # A newer Hermes fills these in. Any other agent starts us in its folder.
            if name in names and values.get(name, "") in ("", f"${{{name}}}"):
                values[name] = value
        return values

    def _remember(self, request: dict[str, Any]) -> None:
        """Keep the requests that set the session up, to repeat them to the next service."""
        method = request["method"]
        if method in ("initialize", "logging/setLevel"):
            self._setup[method] = request
        elif method in ("resources/subscribe", "resources/unsubscribe"):
            uri = f"uri {_params(request).get('uri')}"
            self._setup.pop(uri, None)
            if method == "resources/subscribe":
                self._setup[uri] = request

    def _recover(self) -> None:
        with self._state:
            self._link = None
            for request in self._awaited():
                if request["method"] == "tools/call":
                    self._fail(self._open.pop(request["id"]), _MAY_HAVE_RUN)
        # A crash leaves the address behind. A service stopped on purpose stays down until needed.
        crashed = launch.read_address(self._home) is not None
        while True:
            time.sleep(0.2 if crashed or self._awaited() else 1)
            with self._state:
                if self._link is None:
                    self._reattach(start=crashed or bool(self._awaited()))
                if self._link:
                    return
            crashed = False

    def _reattach(self, *, start: bool) -> None:
        try:
            self._attach(start=start)
        except OSError as error:
            for request in self._awaited():
                text = f"The Hermes Desktop service could not start: {error}"
                self._fail(self._open.pop(request["id"]), text)

    def _fail(self, request: dict[str, Any], text: str) -> None:
        reply: dict[str, Any] = {"jsonrpc": "2.0", "id": request["id"]}
        if request["method"] == "tools/call" and "task" not in _params(request):
            # Hermes repeats a call that ends in a JSON-RPC error, so this must be a result.
            content = [{"type": "text", "text": f"{launch.FAILURE_MARK} {text}"}]
            reply["result"] = {"content": content, "isError": not self._errors_as_text}
            if _MODERN_KEY in str(_params(request).get("_meta")):
                reply["result"]["resultType"] = "complete"
        else:
            reply["error"] = {"code": -32603, "message": text}
        self._answer(request["id"], _line(reply))

    def _write(self, line: bytes) -> None:
        with self._output:
            try:
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
            except OSError:
                os._exit(0)  # The agent has gone.


def run_plain_command(arguments: list[str]) -> int | None:
    """Run the usual spellings of `connect`. None leaves any other to the full parser."""
    options: dict[str, str] = {}
    flags: set[str] = set()
    words: list[str] = []
    remaining = iter(arguments)
    for word in remaining:
        option, equals, value = word.partition("=")
        if option in ("--home", "--config", "--agent"):
            options[option] = value if equals else next(remaining, "")
        elif word in ("--errors-as-text", "--plain-names"):
            flags.add(word)
        elif words or word != "mcp":
            words.append(word)
    if len(words) != 2 or words[0] != "connect":
        return None
    if any(value.strip()[:1] in ("", "-") for value in options.values()):
        return None
    if words[1] in ("-h", "--help"):
        return None
    try:
        home = find_home(options.get("--home"), config=options.get("--config"))
    except FileNotFoundError:
        return None
    server = None if words[1] == "--all" else words[1]
    agent, plain = options.get("--agent"), "--plain-names" in flags
    return Relay(home, server, "--errors-as-text" in flags, agent=agent, plain_names=plain).run()


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It has been deleted.
        return ""


def _parse(line: bytes, kind: type = dict) -> Any:
    """The message, or an empty one for junk, which the service answers."""
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return kind()
    return message if isinstance(message, kind) else kind()


def _id_of(text: bytes) -> Any:
    return int(text) if text.isdigit() else json.loads(text)


def _is_request(message: dict[str, Any]) -> bool:
    return "method" in message and isinstance(message.get("id"), int | str)


def _params(request: dict[str, Any]) -> dict[str, Any]:
    params = request.get("params")
    return params if isinstance(params, dict) else {}


def _line(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"
