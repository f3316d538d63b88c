"""The tools, resources and prompts that the conformance suite expects, as a stdio server."""

import asyncio
import json

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    PromptsListChanged,
    ToolsListChanged,
)
from mcp.shared.exceptions import MCPError
from subject_tasks import EXTENSION, TOOLS, serve_tasks

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="  # noqa: E501
IMAGE = {"type": "image", "mimeType": "image/png", "data": PIXEL}
BUS = InMemorySubscriptionBus()
ADDED = {"tool": [], "prompt": []}


def text(words):
    return {"type": "text", "text": words}


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "In."}}


def form(**properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    return {
        "method": "elicitation/create",
        "params": {"message": "Say.", "requestedSchema": schema},
    }


def titled(key):
    return {key: [{"const": f"value{n}", "title": f"Option {n}"} for n in (1, 2, 3)]}


WORD = {"type": "string"}
CHOICE = WORD | {"enum": ["option1", "option2", "option3"]}
NAME = form(name=WORD)
SAMPLE = {
    "method": "sampling/createMessage",
    "params": {"messages": [{"role": "user", "content": text("A question.")}], "maxTokens": 100},
}
ROOTS = {"method": "roots/list", "params": {}}
DEFAULTS = form(
    name=WORD | {"default": "John Doe"},
    age={"type": "integer", "default": 30},
    score={"type": "number", "default": 95.5},
    status=WORD | {"enum": ["active", "inactive", "pending"], "default": "active"},
    verified={"type": "boolean", "default": True},
)
ENUMS = form(
    untitledSingle=CHOICE,
    titledSingle=WORD | titled("oneOf"),
    legacyEnum=WORD | {"enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
    untitledMulti={"type": "array", "items": CHOICE},
    titledMulti={"type": "array", "items": titled("anyOf")},
)
CONTENT = {
    "test_simple_text": [text("Plain.")],
    "test_image_content": [IMAGE],
    "test_audio_content": [{"type": "audio", "mimeType": "audio/wav", "data": "UklGRg=="}],
    "test_embedded_resource": [embedded("test://embedded-resource")],
    "test_multiple_content_types": [text("Three kinds:"), IMAGE, embedded("test://mixed")],
}
# Each tool asks these rounds of questions before it answers.
ROUNDS = {
    "test_sampling": [{"answer": SAMPLE}],
    "test_elicitation": [{"answer": form(username=WORD, email=WORD)}],
    "test_elicitation_sep1034_defaults": [{"answer": DEFAULTS}],
    "test_elicitation_sep1330_enums": [{"answer": ENUMS}],
    "test_streaming_elicitation": [{"answer": NAME}],
    "test_missing_capability": [{"answer": SAMPLE}],
    "test_input_required_result_elicitation": [{"user_name": NAME}],
    "test_input_required_result_sampling": [{"capital_question": SAMPLE}],
    "test_input_required_result_list_roots": [{"client_roots": ROOTS}],
    "test_input_required_result_request_state": [{"confirm": form(ok={"type": "boolean"})}],
    "test_input_required_result_multiple_inputs": [
        {"user_name": NAME, "greeting": SAMPLE, "client_roots": ROOTS}
    ],
    "test_input_required_result_multi_round": [{"step1": NAME}, {"step2": form(color=WORD)}],
    "test_input_required_result_tampered_state": [{"confirm": NAME}],
    "test_input_required_result_capabilities": [{"sample": SAMPLE, "form": NAME}],
}
ACTIVE = [
    *("test_error_handling", "test_tool_with_progress", "test_tool_with_logging"),
    *("test_logging_tool", "test_trigger_tool_change", "test_trigger_prompt_change"),
]
PROMPTS = [
    *("test_simple_prompt", "test_prompt_with_arguments", "test_prompt_with_embedded_resource"),
    *("test_prompt_with_image", "test_input_required_result_prompt"),
]
RESOURCES = {
    "test://static-text": {"mimeType": "text/plain", "text": "Static."},
    "test://static-binary": {"mimeType": "image/png", "blob": PIXEL},
    "test://watched-resource": {"mimeType": "text/plain", "text": "Watched."},
}


def next_round(rounds, context):
    done = int(context.params.get("requestState", 0))
    if done < len(rounds):
        return {
            "resultType": "input_required",
            "inputRequests": rounds[done],
            "requestState": str(done + 1),
        }
    return None


async def list_tools(context, params):
    names = [*CONTENT, *ROUNDS, *ACTIVE, *TOOLS, *ADDED["tool"]]
    schema = {"type": "object"}
    return types.ListToolsResult(
        tools=[types.Tool(name=n, description="For the suite", input_schema=schema) for n in names]
    )


async def call_tool(context, params):
    name = params.name
    if asking := next_round(ROUNDS.get(name, []), context):
        return asking
    for step in (0, 50, 100):
        if name == "test_tool_with_progress":
            await context.session.report_progress(step, 100)
        elif "logging" in name:
            await context.session.send_log_message("info", f"Step {step}")
    if name.startswith("test_trigger"):
        kind = name.split("_")[2]
        ADDED[kind].append(f"added_{len(ADDED[kind])}")
        await BUS.publish(ToolsListChanged() if kind == "tool" else PromptsListChanged())
    answers = text(f"state-ok {json.dumps(context.params.get('inputResponses'))}")
    body = {"content": CONTENT.get(name, [answers]), "isError": name == "test_error_handling"}
    return types.CallToolResult.model_validate(body)


async def list_prompts(context, params):
    names = [*PROMPTS, *ADDED["prompt"]]
    return types.ListPromptsResult(
        prompts=[types.Prompt(name=n, description="For the suite") for n in names]
    )


async def get_prompt(context, params):
    if "input_required" in params.name and (
        asking := next_round([{"user_context": form(context=WORD)}], context)
    ):
        return asking
    arguments = params.arguments or {}
    blocks = [IMAGE] if "image" in params.name else []
    blocks += [embedded(arguments["resourceUri"])] if "resourceUri" in arguments else []
    messages = [{"role": "user", "content": each} for each in (*blocks, text(f"With {arguments}"))]
    return types.GetPromptResult.model_validate({"messages": messages})


async def list_resources(context, params):
    return types.ListResourcesResult(
        resources=[
            types.Resource(uri=uri, name=uri, description="For the suite") for uri in RESOURCES
        ]
    )


async def list_templates(context, params):
    template = types.ResourceTemplate(uri_template="test://template/{id}/data", name="data")
    return types.ListResourceTemplatesResult(resource_templates=[template])


async def read_resource(context, params):
    uri = params.uri
    body = {"text": uri} if uri.startswith("test://template/") else RESOURCES.get(uri)
    if body is None:
        raise MCPError(types.INVALID_PARAMS, "Resource not found", {"uri": uri})
    return types.ReadResourceResult.model_validate({"contents": [{"uri": uri, **body}]})


async def complete(context, params):
    return types.CompleteResult(completion=types.Completion(values=["paris"]))


async def main():
    server = Server(
        "subject",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
        on_completion=complete,
        on_subscriptions_listen=ListenHandler(BUS),
    )
    server.extensions[EXTENSION] = {}
    server.middleware.append(serve_tasks)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(main())
