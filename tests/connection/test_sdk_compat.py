"""Each thing that `sdk_compat` knows, provoked from the real SDK. A failure means it changed."""

import asyncio
import contextlib
import json

import httpx2
import pytest
from mcp import types
from mcp.client.oauth import BearerAuth, OAuthError
from mcp.client.session import ClientSession
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import SubscriptionLost, listen
from mcp.shared.exceptions import MCPError
from pydantic import TypeAdapter, ValidationError

from hermes_desktop.connection import sdk_compat
from hermes_desktop.connection.contracts import CAPABILITIES_KEY
from hermes_desktop.connection.transports.peer_dispatcher import PeerDispatcher
from tests.support.model import http_stand_in

STATELESS, HANDSHAKE = "2026-07-28", "2025-11-25"
COMPLETE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
DISCOVERED = {"supportedVersions": [STATELESS], "capabilities": {}, **COMPLETE}
GREETED = {
    "protocolVersion": HANDSHAKE,
    "capabilities": {},
    "serverInfo": {"name": "s", "version": "1"},
}
OPENING = {STATELESS: {"server/discover": DISCOVERED}, HANDSHAKE: {"initialize": GREETED}}
DEEP = '{"jsonrpc":"2.0","id":1,"result":{"a":' + "[" * 500 + "]" * 500 + "}}"
JSON, EVENTS = "application/json", "text/event-stream"


class Server(PeerDispatcher):
    """Answers from a table, keeps a method with None waiting, and notes each call's options."""

    def __init__(self, results):
        super().__init__(self._hear)
        self._results = results
        self.heard = asyncio.Queue()
        self.last_call = None

    async def send_raw_request(self, method, params, opts=None):
        self.last_call = params, opts
        return await super().send_raw_request(method, params, opts)

    def say(self, **message):
        self.receive(json.loads(json.dumps({"jsonrpc": "2.0", **message})))

    def _hear(self, line):
        message = json.loads(line)
        if "method" not in message or self._results.get(message["method"], {}) is None:
            self.heard.put_nowait(message)
        elif message["method"] in self._results:
            self.say(id=message["id"], result=self._results[message["method"]])
        elif "id" in message:
            self.say(id=message["id"], error={"code": -32601, "message": "No such method"})


@contextlib.asynccontextmanager
async def negotiated(revision, results=None, **options):
    server = Server(OPENING[revision] | (results or {}))
    async with ClientSession(dispatcher=server, **options) as session:
        await sdk_compat.negotiate(session)
        yield session, server


async def through_the_sdk(session, method, params):
    request = types.Request.model_construct(method=method, params=params)
    return await session.send_request(request, TypeAdapter(dict))


@pytest.mark.parametrize("revision", OPENING)
async def test_negotiation_ends_at_the_servers_revision(revision):
    async with negotiated(revision) as (session, _):
        assert session.protocol_version == revision


@pytest.mark.parametrize("revision", OPENING)
async def test_a_request_is_stamped_as_the_sdk_would(revision):
    schema = {"type": "object", "properties": {"at": {"type": "string", "x-mcp-header": "At"}}}
    results = {
        "tools/list": {"tools": [{"name": "t", "inputSchema": schema}], **COMPLETE},
        "tools/call": {"content": [], "resultType": "complete"},
    }
    async with negotiated(revision, results) as (session, server):
        await session.list_tools()
        params = {"name": "t", "arguments": {"at": "home"}}
        await through_the_sdk(session, "tools/call", dict(params))
        options = sdk_compat.stamp(session, "tools/call", params)
    assert (params, options) == server.last_call
    assert ("home" in options["headers"].values()) == ("_meta" in params) == (revision == STATELESS)


async def test_a_stateless_request_keeps_its_own_extensions_and_names_its_task():
    own = {"extensions": {"example.com/x": {}}}
    params = {"taskId": "t1", "_meta": {CAPABILITIES_KEY: own}}
    async with negotiated(STATELESS) as (session, _):
        options = sdk_compat.stamp(session, "tasks/get", params)
        sdk_compat.stamp(session, "tools/list", later := {})
    assert params["_meta"][CAPABILITIES_KEY] == own
    assert options["headers"]["mcp-name"] == "t1"
    assert later["_meta"][CAPABILITIES_KEY] == {}


@pytest.mark.parametrize(
    ("revision", "method", "sent", "changed"),
    [
        (HANDSHAKE, "prompts/list", {"prompts": [], "extra": 1, **COMPLETE}, True),
        (STATELESS, "prompts/list", {"prompts": [], **COMPLETE, "ttlMs": -5}, True),
        (STATELESS, "prompts/list", {"prompts": [], "extra": None, **COMPLETE}, False),
        (HANDSHAKE, "vendor/own", {"any": "thing"}, False),
    ],
)
async def test_a_result_is_checked_as_the_sdk_would(revision, method, sent, changed):
    async with negotiated(revision, {method: sent}) as (session, _):
        theirs = await through_the_sdk(session, method, {})
    assert sdk_compat.check_result(method, revision, dict(sent)) == theirs
    assert (theirs != sent) == changed


def test_a_result_that_is_not_mcp_is_refused_and_summed_up_in_a_line():
    with pytest.raises(ValidationError) as caught:
        sdk_compat.check_result("prompts/list", HANDSHAKE, {"prompts": 1})
    assert sdk_compat.summary(caught.value) == "1 validation error for ListPromptsResult"


async def test_a_servers_request_needs_no_more_context_than_its_id():
    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=f"file:///{context.request_id}")])

    async with negotiated(HANDSHAKE, list_roots_callback=roots) as (_, server):
        server.say(id="seven", method="roots/list")
        assert (await server.heard.get())["result"] == {"roots": [{"uri": "file:///seven"}]}


async def test_two_notifications_open_and_end_a_listen_stream():
    cancelled, acknowledged = sdk_compat.LISTEN_NOTIFICATIONS
    async with negotiated(STATELESS, {"subscriptions/listen": None}) as (session, server):
        stream = listen(session, tools_list_changed=True)
        opening = asyncio.create_task(stream.__aenter__())
        request_id = (await server.heard.get())["id"]
        meta = {"io.modelcontextprotocol/subscriptionId": request_id}
        server.say(method=acknowledged, params={"_meta": meta, "notifications": {}})
        events = await opening
        server.say(method=cancelled, params={"requestId": request_id})
        with pytest.raises(SubscriptionLost):
            await anext(events)
        await stream.__aexit__(None, None, None)


async def failure_over_http(answer):
    with http_stand_in(lambda handler, body: answer) as url:
        async with (
            httpx2.AsyncClient(trust_env=False) as client,
            streamable_http_client(url, http_client=client, max_sse_event_size=2000) as streams,
            ClientSession(*streams) as session,
        ):
            with pytest.raises(MCPError) as caught:
                await session.initialize()
    return caught.value


@pytest.mark.parametrize(
    ("answer", "kinds"),
    [
        ((400, JSON, '{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"no"}}'), "from_server"),
        ((500, "text/plain", ""), "bare_http_error"),
        ((404, "text/plain", ""), "bare_http_error"),
        ((200, "text/html", "<html>"), "wrong_endpoint"),
        ((200, JSON, '{"hello": 1}'), "wrong_endpoint unparsed_reply"),
        ((307, "text/plain", "", {"Location": "http://127.0.0.1:1/"}), "wrong_endpoint"),
        ((200, JSON, DEEP), "wrong_endpoint too_deep unparsed_reply"),
        ((200, EVENTS, f"data: {DEEP}\n\n"), "too_deep unparsed_reply"),
        ((200, EVENTS, "data: not json\n\n"), "unparsed_reply"),
        ((200, EVENTS, f"data: {'x' * 3000}\n\n"), ""),
        ((200, EVENTS, ""), ""),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_the_sdks_own_errors_are_told_from_a_servers(answer, kinds):
    error = await failure_over_http(answer)
    known = ("from_server", "bare_http_error", "wrong_endpoint", "too_deep", "unparsed_reply")
    assert [each for each in known if getattr(sdk_compat, f"is_{each}")(error)] == kinds.split()


async def test_an_oauth_error_loses_its_advice_for_programmers():
    flow = BearerAuth("token").async_auth_flow(httpx2.Request("POST", "http://mcp.invalid/"))
    with pytest.raises(OAuthError, match="ServerSettings") as caught:
        await anext(flow)
    shown = sdk_compat.without_advice_for_programmers(caught.value)
    assert shown == "Refusing to send credentials to http://mcp.invalid"


async def test_a_network_error_is_found_inside_the_sdks_groups():
    with pytest.raises(ExceptionGroup) as caught:
        async with (
            streamable_http_client("http://127.0.0.1:1/") as streams,
            ClientSession(*streams) as session,
        ):
            await session.initialize()
    assert ConnectionRefusedError in map(type, sdk_compat.causes(caught.value))
