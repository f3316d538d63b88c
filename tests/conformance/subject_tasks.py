"""The tools and methods of the tasks extension that the suite expects. The SDK has none."""

import asyncio
import json
import uuid

from mcp.shared.exceptions import MCPError

EXTENSION = "io.modelcontextprotocol/tasks"
REQUIRING = ("failing_job", "test_tool_with_task")
TOOLS = ("greet", "slow_compute", "protocol_error_job", "confirm_delete", "multi_input", *REQUIRING)
QUESTION = {
    "method": "elicitation/create",
    "params": {"message": "Say.", "requestedSchema": {"type": "object", "properties": {}}},
}
KEYS = {"confirm_delete": ["confirm"], "multi_input": ["first", "second"]}
TASKS = {}


def said(words, **more):
    return {"resultType": "complete", "content": [{"type": "text", "text": words}], **more}


class Task:
    def __init__(self, name, params):
        self.id = uuid.uuid4().hex
        self.open = dict.fromkeys(KEYS.get(name, ()), QUESTION)
        self.answers = dict(params.get("inputResponses") or {})
        self.answered = asyncio.Event()
        self.work = asyncio.create_task(self.run(name, params.get("arguments") or {}))

    async def run(self, name, arguments):
        if self.open:
            await self.answered.wait()
        await asyncio.sleep(arguments.get("seconds", 0))
        if name == "protocol_error_job":
            error = {"code": -32603, "message": "It broke: token=abc123", "data": {"step": 2}}
            return {"status": "failed", "error": error}
        result = said(json.dumps(self.answers), isError=name == "failing_job")
        return {"status": "completed", "result": result}

    def summary(self):
        times = dict.fromkeys(("createdAt", "lastUpdatedAt"), "2026-07-28T00:00:00Z")
        return {
            "taskId": self.id,
            "status": "working",
            "ttlMs": 60000,
            "pollIntervalMs": 50,
        } | times

    def state(self):
        if self.work.done():
            return {"status": "cancelled"} if self.work.cancelled() else self.work.result()
        return {"status": "input_required", "inputRequests": self.open} if self.open else {}

    def update(self, answers):
        self.answers |= answers
        self.open = {key: each for key, each in self.open.items() if key not in answers}
        if not self.open:
            self.answered.set()


def call(name, params):
    declared = params["_meta"]["io.modelcontextprotocol/clientCapabilities"].get("extensions", {})
    if name == "greet":
        return said(f"Hello, {params['arguments'].get('name')}!", _meta={"declared": declared})
    if EXTENSION not in declared and name in REQUIRING:
        needed = {"requiredCapabilities": {"extensions": {EXTENSION: {}}}}
        raise MCPError(-32021, "This tool needs tasks.", needed)
    if EXTENSION not in declared:
        return said("Done at once.")
    if name == "test_tool_with_task" and "inputResponses" not in params:
        return {"resultType": "input_required", "inputRequests": {"user_name": QUESTION}}
    task = Task(name, params)
    TASKS[task.id] = task
    return task.summary() | {"resultType": "task"}


async def serve_tasks(context, call_next):
    method, params = context.method, dict(context.params or {})
    if method == "tools/call" and params["name"] in TOOLS:
        return call(params["name"], params)
    if not method.startswith("tasks/"):
        return await call_next(context)
    task = TASKS[params["taskId"]]
    if method == "tasks/get":
        return task.summary() | task.state() | {"resultType": "complete"}
    if method == "tasks/update":
        task.update(params["inputResponses"])
    else:
        task.work.cancel()
    return {"resultType": "complete"}
