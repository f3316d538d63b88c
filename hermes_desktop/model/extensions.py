"""The protocol's extensions that we must know something about."""

from typing import Any

from hermes_desktop.model.messages import Json

APPS = "io.modelcontextprotocol/ui"
TASKS = "io.modelcontextprotocol/tasks"
RELATED_TASK = "io.modelcontextprotocol/related-task"


def extensions_of(capabilities: Any) -> Json:
    return _named(capabilities, "extensions")


def experimental_of(capabilities: Any) -> Json:
    return _named(capabilities, "experimental")


def declaration(extensions: Json | None, experimental: Json | None) -> Json:
    """The part of a side's capabilities that the protocol leaves open."""
    parts = {"extensions": extensions, "experimental": experimental}
    return {key: part for key, part in parts.items() if part}


def _named(capabilities: Any, key: str) -> Json:
    if not (part := _part(capabilities, key)):
        return {}
    return {name: settings for name, settings in part.items() if isinstance(settings, dict)}


def page_of(tool: Json) -> object:
    """The `ui://` resource that shows this tool's results, if it has one."""
    meta = _part(tool, "_meta")
    return _part(meta, "ui").get("resourceUri") or meta.get("ui/resourceUri")


def is_visible_to(audience: str, tool: Json) -> bool:
    """The audience is `model` or `app`. A tool that names none is for both."""
    visibility = _part(_part(tool, "_meta"), "ui").get("visibility")
    return not isinstance(visibility, list | str) or audience in visibility


def takes_task_calls(capabilities: Json) -> bool:
    """Whether a server of 2025-11-25 runs a call as a task when it is asked to."""
    return "call" in _part(_part(_part(capabilities, "tasks"), "requests"), "tools")


def task_support(tool: Json) -> object:
    return _part(tool, "execution").get("taskSupport")


def made_task(result: Json) -> bool:
    """Whether a call was answered with a task, in the form of either revision."""
    if "task" in result:
        return isinstance(_part(result, "task").get("taskId"), str) and not result.get("content")
    return result.get("resultType") == "task" and isinstance(result.get("taskId"), str)


def related_task(params: Json) -> object:
    return _part(_part(params, "_meta"), RELATED_TASK).get("taskId")


def about_task(task_id: str, body: Json) -> Json:
    return {**body, "_meta": _part(body, "_meta") | {RELATED_TASK: {"taskId": task_id}}}


def _part(holder: Any, key: str) -> Json:
    part = holder.get(key) if isinstance(holder, dict) else None
    return part if isinstance(part, dict) else {}
