"""The SDK's client, in both eras, against server-everything and a stateless server."""

import pytest
from mcp import types

from tests.support.agents import sdk_agent
from tests.support.servers import everything, filesystem, sample
from tests.support.waiting import eventually

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning"),
]
both_eras = pytest.mark.parametrize("mode", ["legacy", "auto"])


async def answer_sampling(context, params):
    content = types.TextContent(text=f"capped at {params.max_tokens}")
    return types.CreateMessageResult(role="assistant", content=content, model="the agent's")


async def answer_form(context, params):
    return types.ElicitResult(action="accept", content={"name": "Ada"})


def words(result):
    return " ".join(block.text for block in result.content if block.type == "text")


@both_eras
async def test_everything_is_carried(start, home, mode):
    await start({"all": everything(sampling={"max_tokens_cap": 50})})
    steps = []

    async def progressed(progress, total, message):
        steps.append(progress)

    options = {"sampling_callback": answer_sampling, "elicitation_callback": answer_form}
    async with sdk_agent(home, "all", mode=mode, **options) as agent:
        assert agent.protocol_version == {"legacy": "2025-11-25", "auto": "2026-07-28"}[mode]
        assert "Everything" in agent.instructions
        assert "echo" in [tool.name for tool in (await agent.list_tools()).tools]
        structured = await agent.call_tool("get-structured-content", {"location": "Chicago"})
        assert "temperature" in structured.structured_content
        arguments = {"duration": 0.2, "steps": 2}
        await agent.call_tool("trigger-long-running-operation", arguments, None, progressed)
        assert steps == [1, 2]
        sampled = await agent.call_tool(
            "trigger-sampling-request", {"prompt": "x", "maxTokens": 999}
        )
        assert "capped at 50" in words(sampled)
        assert "Ada" in words(await agent.call_tool("trigger-elicitation-request"))
        resource = (await agent.list_resources()).resources[0]
        assert (await agent.read_resource(resource.uri)).contents[0].text
        assert (await agent.list_resource_templates()).resource_templates
        assert "args-prompt" in [prompt.name for prompt in (await agent.list_prompts()).prompts]
        prompt = await agent.get_prompt("args-prompt", {"city": "Oslo"})
        assert "Oslo" in prompt.messages[0].content.text
        reference = types.PromptReference(name="completable-prompt")
        completed = await agent.complete(reference, {"name": "department", "value": "Eng"})
        assert completed.completion.values == ["Engineering"]


@both_eras
async def test_resource_updates_and_list_changes_arrive(start, home, mode):
    panel = await start({"all": everything()})
    heard = []

    async def hear(message):
        heard.append(message)

    def notices(kind):
        return [each for each in heard if each.method == f"notifications/{kind}"]

    async def provoke():
        await agent.call_tool("toggle-subscriber-updates")
        updates = await eventually(lambda: notices("resources/updated"))
        assert {each.params.uri for each in updates} == {uri}
        heard.clear()
        await panel.set_tools_enabled("all", ["echo"], False)
        await eventually(lambda: notices("tools/list_changed"))
        assert "echo" not in [tool.name for tool in (await agent.list_tools()).tools]

    async with sdk_agent(home, "all", mode=mode, message_handler=hear) as agent:
        uri = (await agent.list_resources()).resources[0].uri
        if mode == "legacy":
            await agent.subscribe_resource(uri)
            await provoke()
        else:
            async with agent.listen(tools_list_changed=True, resource_subscriptions=[uri]):
                await provoke()


@both_eras
async def test_a_stateless_server_serves_both_eras(start, home, mode):
    await start({"clock": sample("clock")})
    async with sdk_agent(home, "clock", mode=mode) as agent:
        days = await agent.call_tool("days_between", {"start": "2026-01-01", "end": "2026-01-04"})
        assert days.structured_content == {"result": 3}
        assert (await agent.read_resource("clock://epoch")).contents[0].text.startswith("1970")


async def test_one_agents_roots_never_widen_what_another_may_reach(start, home, tmp_path):
    configured, project = tmp_path / "configured", tmp_path / "project"
    for folder in (configured, project):
        folder.mkdir()
    await start({"fs": filesystem(configured)})

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=project.as_uri())])

    async with (
        sdk_agent(home, "fs", mode="legacy", list_roots_callback=roots) as rooted,
        sdk_agent(home, "fs", mode="legacy") as plain,
    ):

        async def sees_its_project():
            return str(project) in words(await rooted.call_tool("list_allowed_directories"))

        await eventually(sees_its_project)
        assert words(await plain.call_tool("list_allowed_directories")).endswith(str(configured))
