"""Answering a sampling request from an OpenAI-compatible endpoint."""

import asyncio
import json
from collections.abc import Iterator, Mapping

import httpx2

from hermes_desktop.connection.sampling import blocks_of
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.settings import ModelEndpoint, Tls
from hermes_desktop.network.client import http_options
from hermes_desktop.vault.redaction import Redactor

_STOP_REASONS = {"stop": "endTurn", "length": "maxTokens", "tool_calls": "toolUse"}


async def complete(
    endpoint: ModelEndpoint, params: Json, environ: Mapping[str, str], redact: Redactor
) -> tuple[Json, int]:
    url = endpoint.base_url.rstrip("/") + "/chat/completions"
    headers = {"Authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {}
    options = await asyncio.to_thread(http_options, url, Tls(), environ)
    try:
        async with httpx2.AsyncClient(headers=headers, **options) as client:
            response = await client.post(url, json=_request(params, endpoint.model))
        if response.is_error:
            raise ValueError(f"HTTP {response.status_code}: {redact.beginning(response.text, 500)}")
        body = response.json()
        tokens = int((body.get("usage") or {}).get("total_tokens") or 0)
        return _result(body["choices"][0], body.get("model") or endpoint.model), tokens
    except (
        httpx2.HTTPError,
        httpx2.InvalidURL,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise PanelError(
            say(
                "The model endpoint gave no usable answer",
                "Check base_url, api_key and the model's name.",
                code=Code.MODEL,
                detail=str(error) or type(error).__name__,
            )
        ) from error


def _request(params: Json, model: str) -> Json:
    system = (
        [{"role": "system", "content": params["systemPrompt"]}]
        if params.get("systemPrompt")
        else []
    )
    optional = {
        "temperature": params.get("temperature"),
        "stop": params.get("stopSequences") or None,
        "tools": [_function(tool) for tool in params.get("tools", ())] or None,
        "tool_choice": (params.get("toolChoice") or {}).get("mode")
        if params.get("tools")
        else None,
    }
    return {
        "model": model,
        "messages": [
            *system,
            *(each for message in params["messages"] for each in _messages(message)),
        ],
        "max_tokens": params["maxTokens"],
        **{key: value for key, value in optional.items() if value is not None},
    }


def _function(tool: Json) -> Json:
    function = {
        "name": tool["name"],
        "description": tool.get("description", ""),
        "parameters": tool["inputSchema"],
    }
    return {"type": "function", "function": function}


def _messages(message: Json) -> Iterator[Json]:
    """Each tool result is a message of its own, which can hold text only."""
    parts, calls = [], []
    for block in blocks_of(message):
        if block["type"] == "tool_result":
            content = block.get("content", ())
            text = "\n".join(each["text"] for each in content if each["type"] == "text")
            text = text or json.dumps(block.get("structuredContent", ""))
            yield {"role": "tool", "tool_call_id": block["toolUseId"], "content": text}
            parts += [_part(each) for each in content if each["type"] in ("image", "audio")]
        elif block["type"] == "tool_use":
            function = {"name": block["name"], "arguments": json.dumps(block.get("input", {}))}
            calls.append({"id": block["id"], "type": "function", "function": function})
        else:
            parts.append(_part(block))
    if parts or calls:
        only_text = all(part["type"] == "text" for part in parts)
        body = "\n".join(part["text"] for part in parts) if only_text else parts
        yield {"role": message["role"], "content": body or None} | (
            {"tool_calls": calls} if calls else {}
        )


def _part(block: Json) -> Json:
    if block["type"] == "image":
        url = f"data:{block['mimeType']};base64,{block['data']}"
        return {"type": "image_url", "image_url": {"url": url}}
    if block["type"] == "audio":
        kind = "mp3" if "mp" in block["mimeType"] else "wav"
        return {"type": "input_audio", "input_audio": {"data": block["data"], "format": kind}}
    return {"type": "text", "text": block["text"]}


def _result(choice: Json, model: str) -> Json:
    message = choice["message"]
    content = message.get("content") or ()
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    blocks = [_block(part) for part in (*parts, *(message.get("images") or ()))]
    calls = [
        {
            "type": "tool_use",
            "id": call["id"],
            "name": call["function"]["name"],
            "input": json.loads(call["function"].get("arguments") or "{}"),
        }
        for call in message.get("tool_calls") or ()
    ]
    # Without tools, a result holds one block.
    images = [block for block in blocks if block["type"] == "image"]
    text = {"type": "text", "text": "\n".join(block["text"] for block in blocks if "text" in block)}
    reason = "toolUse" if calls else _STOP_REASONS.get(choice.get("finish_reason", ""), "endTurn")
    answer = [*blocks, *calls] if calls else images[0] if images else text
    return {"role": "assistant", "content": answer, "model": model, "stopReason": reason}


def _block(part: Json) -> Json:
    if part["type"] != "image_url":
        return {"type": "text", "text": part.get("text", "")}
    url = part["image_url"]["url"]
    kind, inline, data = url.removeprefix("data:").partition(";base64,")
    return (
        {"type": "image", "mimeType": kind, "data": data}
        if inline
        else {"type": "text", "text": url}
    )
