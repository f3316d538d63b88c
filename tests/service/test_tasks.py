"""Tasks, between agents and servers of either era."""

import pytest

from hermes_desktop.model.activity import CallQuery
from tests.service.transit import (
    TASKS,
    both_ways,
    carrier,
    data_of,
    result,
    stateless,
    stateless_server,
)
from tests.support.agents import raw_agent
from tests.support.carrier import META, RELATED
from tests.support.panel import text_of
from tests.support.servers import everything, everything_over
from tests.support.waiting import eventually

ASKABLE = {"elicitation": {}}
YES = {"action": "accept", "content": {"name": "Ada"}}


async def begin(agent, tool, **arguments):
    made = await result(agent, "tools/call", name=tool, arguments=arguments, task={})
    return made["task"]["taskId"]


async def reaches(agent, task_id, status, **era):
    async def arrived():
        state = await result(agent, "tasks/get", taskId=task_id, **era)
        return state["status"] == status and state

    return await eventually(arrived)


@both_ways
async def test_a_task_runs_beside_other_calls_and_is_its_agents_alone(start, home, target, prefix):
    panel = await start({"s": carrier(timeout=30)})
    async with raw_agent(home, target) as agent, raw_agent(home, target) as other:
        assert agent.greeting["capabilities"]["tasks"]["requests"] == {"tools": {"call": {}}}
        tools = (await result(agent, "tools/list"))["tools"]
        assert tools[2]["execution"] == {"taskSupport": "required"}
        call = {"name": f"{prefix}job", "arguments": {"wait": True}, "task": {"ttl": 90_000}}
        made = await result(agent, "tools/call", **call, _meta={"progressToken": "p"})
        task = made["task"]
        assert (made["_meta"], task.get("_meta")) == (META, None)
        assert (task["status"], task["ttl"], task["pollInterval"]) == ("working", 90_000, 50)
        own = {"taskId": task["taskId"]}
        [heard] = await eventually(lambda: agent.heard("notifications/tasks/status"))
        assert (heard["taskId"], heard["statusMessage"]) == (
            own["taskId"],
            "Using token=[REDACTED]",
        )
        [progress] = await eventually(lambda: agent.heard("notifications/progress"))
        assert progress["_meta"] == {RELATED: own}
        assert (await result(agent, "tasks/list"))["tasks"] == [heard]

        assert await result(other, "tasks/list") == {"tasks": []}
        for method in ("tasks/get", "tasks/result", "tasks/cancel"):
            for task_id in (own["taskId"], "task-0"):
                assert (await other.request(method, taskId=task_id))["error"]["code"] == -32602

        waiting = agent.begin("tasks/result", **own)
        await other.call(f"{prefix}finish")
        outcome = (await agent.reply(waiting))["result"]
        assert (data_of(outcome), outcome["_meta"]) == ("done", META | {RELATED: own})
        assert agent.heard("notifications/tasks/status")[-1]["status"] == "completed"
        assert (await result(agent, "tasks/get", **own))["_meta"] == META
        assert not other.heard("notifications/tasks/status")
        assert (await agent.request("tasks/cancel", **own))["error"]["code"] == -32602
    recorded = {each.tool: each.outcome for each in await panel.calls(CallQuery())}
    assert recorded == {"job": "ok", "finish": "ok"}


async def test_a_cancel_a_switch_and_leaving_each_end_the_task_at_the_server(start, home):
    panel = await start({"s": carrier()})

    async def cancelled(count):
        return (await panel.data("s", "about"))["tasks"].count("cancelled") == count

    async with raw_agent(home, "s") as agent:
        first = await begin(agent, "maybe", wait=True)
        assert (await result(agent, "tasks/cancel", taskId=first))["status"] == "cancelled"
        assert await cancelled(1)

        done = await begin(agent, "job")
        await reaches(agent, done, "completed")
        running = await begin(agent, "job", wait=True)
        await panel.set_tools_enabled("s", ["job"], False)
        for task_id in (running, await begin(agent, "job")):
            assert "switched off" in text_of(await result(agent, "tasks/result", taskId=task_id))
        assert await cancelled(2)
        refusal = await agent.request("tasks/result", taskId=done)
        assert "switched off" in refusal["error"]["message"]
        error = {"code": -32000, "message": "Busy.", "data": {"retry": 3}}
        call = {"name": "about", "arguments": {"error": error}}
        assert (await agent.request("tools/call", **call))["error"] == error
        failed = await begin(agent, "maybe", error=error)
        assert (await agent.request("tasks/result", taskId=failed))["error"] == error
        await reaches(agent, failed, "failed")
        await begin(agent, "maybe", wait=True)
    await eventually(lambda: cancelled(3))


async def test_a_tasks_question_goes_to_its_agent_during_anothers_call(start, home):
    await start({"s": carrier(supports_parallel_tool_calls=True)})
    async with (
        raw_agent(home, "s", can=ASKABLE, answer=lambda _: YES) as agent,
        raw_agent(home, "s", can=ASKABLE, answer=lambda _: YES) as other,
    ):
        other.begin("tools/call", name="hang")
        await other.call("about")
        task_id = await begin(agent, "job", ask=True)
        answer = data_of(await result(agent, "tasks/result", taskId=task_id))
        assert answer == YES | {"_meta": {RELATED: {"taskId": "task-0"}}}
        assert agent.heard("elicitation/create")[0]["_meta"] == {RELATED: {"taskId": task_id}}
        assert not other.heard("elicitation/create")

        # One that names no task is for the call in flight, whatever tasks are running.
        await begin(agent, "job", wait=True)
        form = {"message": "You?", "requestedSchema": {"type": "object", "properties": {}}}
        ask = {"method": "elicitation/create", "params": form}
        assert (await other.data("about", ask=ask))["result"] == YES
        # With calls of both in flight, it is for neither.
        assert (await agent.data("about", ask=ask))["result"] == {"action": "decline"}
        assert [len(each.heard("elicitation/create")) for each in (agent, other)] == [1, 1]
        other.send(method="notifications/cancelled", params={"requestId": 2})


@both_ways
async def test_a_stateless_agent_has_tasks_of_a_handshake_server(start, home, target, prefix):
    await start({"s": carrier()})
    era = stateless(TASKS | ASKABLE)
    async with raw_agent(home, target) as agent:
        offered = (await result(agent, "server/discover", **era))["capabilities"]
        assert TASKS["extensions"].items() <= offered["extensions"].items()
        made = await result(agent, "tools/call", name=f"{prefix}job", arguments={"ask": 1}, **era)
        assert made["resultType"] == "task"
        task_id = made["taskId"]
        listen = agent.begin(
            "subscriptions/listen", notifications={"taskIds": [task_id, "x"]}, **era
        )
        [taken] = await eventually(lambda: agent.heard("notifications/subscriptions/acknowledged"))
        assert taken["notifications"] == {"taskIds": [task_id]}
        asking = await reaches(agent, task_id, "input_required", **era)
        [(key, question)] = asking["inputRequests"].items()
        assert question["params"]["message"] == "Who?"
        await result(agent, "tasks/update", taskId=task_id, inputResponses={key: YES}, **era)
        done = await reaches(agent, task_id, "completed", **era)
        assert data_of(done["result"])["content"] == YES["content"]
        assert agent.heard("notifications/tasks")[-1]["result"] == done["result"]
        agent.send(method="notifications/cancelled", params={"requestId": listen})


async def test_a_stateless_servers_tasks_reach_every_kind_of_agent(start, home):
    await start({"s": stateless_server()})
    era = stateless(TASKS)
    async with raw_agent(home, "--all", can=ASKABLE, answer=lambda _: YES) as agent:
        assert data_of(await agent.call("mcp_s_test_tool_with_task")) == {"user_name": YES}
        task_id = await begin(agent, "mcp_s_confirm_delete")
        assert data_of(await result(agent, "tasks/result", taskId=task_id)) == {"confirm": YES}
        made = await result(agent, "tools/call", name="mcp_s_protocol_error_job", **era)
        failed = await reaches(agent, made["taskId"], "failed", **era)
        error = {"code": -32603, "message": "It broke: token=[REDACTED]", "data": {"step": 2}}
        assert failed["error"] == error
    async with raw_agent(home, "s", can=ASKABLE, answer=lambda _: YES) as agent:
        assert "tasks" in agent.greeting["capabilities"]
        tools = (await result(agent, "tools/list"))["tools"]
        assert {each["execution"]["taskSupport"] for each in tools} == {"optional"}
        task_id = await begin(agent, "confirm_delete")
        assert data_of(await result(agent, "tasks/result", taskId=task_id)) == {"confirm": YES}


async def test_a_caller_without_tasks_gets_the_result_or_a_timeout(start, home):
    panel = await start({"s": carrier(), "short": carrier(timeout=0.3)})
    async with raw_agent(home, "s", "--errors-as-text", revision="2025-06-18") as agent:
        assert "tasks" not in agent.greeting["capabilities"]
        assert "execution" not in (await result(agent, "tools/list"))["tools"][2]
        assert await agent.data("job") == "done" == await panel.data("s", "job")
        assert data_of(await result(agent, "tools/call", name="job", **stateless({}))) == "done"
        assert (await agent.data("maybe"))["tasks"] == ["completed"] * 3
    async with raw_agent(home, "short") as agent:
        assert "timed out" in text_of(await agent.call("job", wait=True))
        assert (await agent.data("about"))["tasks"] == ["cancelled"]


@pytest.fixture(params=["stdio", "streamableHttp"])
def researcher(request):
    if request.param == "stdio":
        yield everything()
        return
    with everything_over(request.param) as url:
        yield {"url": url}


@pytest.mark.slow
async def test_the_research_task_of_server_everything(start, home, researcher):
    await start({"s": researcher})
    chosen = {"action": "accept", "content": {"interpretation": "snake"}}
    async with raw_agent(home, "s", can=ASKABLE, answer=lambda _: chosen) as agent:
        task_id = await begin(agent, "simulate-research-query", topic="python", ambiguous=True)
        plain = await agent.call("simulate-research-query", topic="tea")
        assert "Research Report: tea" in text_of(plain)
        report = await result(agent, "tasks/result", taskId=task_id)
        assert "Research Report: python (snake)" in text_of(report)
        states = [each["status"] for each in agent.heard("notifications/tasks/status")]
        assert "input_required" in states
        assert states[-1] == "completed"
