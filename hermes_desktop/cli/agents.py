"""Commands for agents, their questions, calls in flight and grants."""

import json
import time

import msgspec

from hermes_desktop.cli.commands import Commands, Options
from hermes_desktop.cli.console import (
    advised,
    moment,
    report_done,
    report_edit,
    shortened,
    show,
    show_json,
    show_table,
    tell,
    worded,
)
from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.agents import AgentSummary, GrantView, Remember
from hermes_desktop.model.messages import Json, Message
from hermes_desktop.model.views import Question


def register(commands: Commands) -> None:
    commands.add("agents", "Show the agents, and what each one gets", _agents)

    parser = commands.add("mark", "Correct whether a tool counts as reading or writing", _mark)
    parser.add_argument("server")
    parser.add_argument("tool")
    parser.add_argument("effect", choices=("reads", "writes"))

    commands.add("pending", "Show the calls that wait for your consent", _pending)
    parser = commands.add("answer", "Allow or deny a call that waits", _answer)
    parser.add_argument("id")
    parser.add_argument("choice", type=str.lower, choices=(*map(str, Remember), "deny"))

    trust = commands.group("trust", "Show or revoke what you have allowed")
    trust.add("list", "Show every grant", _grants)
    trust.add("revoke", "Take a grant back", _revoke).add_argument("id")

    commands.add("cancel", "Cancel a call in flight", _cancel).add_argument("id")
    commands.add("pause", "Refuse all calls until `resume`", _pause).set_defaults(paused=True)
    commands.add("resume", "Let calls run again", _pause).set_defaults(paused=False)


async def _agents(api: ControlApi, options: Options) -> int:
    await api.look(None, True)
    agents = await api.agents()
    if options.json:
        show_json({"agents": list(map(_agent_json, agents))})
    elif not agents:
        tell(
            advised("There is no agent yet. Connect one with `hermes-desktop route` or `install`.")
        )
    else:
        header = "NAME", "STATE", "LAST CALL", "TOOLS", "TOKENS", "LIMITS"
        show_table(header, list(map(_agent_row, agents)))
        for agent in agents:
            for note in _notes(agent):
                tell(f"{agent.name}: {worded(note)}")
    return 0


def _agent_json(agent: AgentSummary) -> Json:
    fields = ("name", "attached", "tool_count", "token_cost", "since", "last_call", "connected")
    limits = ("read_only", "asks_before_writes", "needs_restart")
    notes = [each.text for each in _notes(agent)]
    return {key: getattr(agent, key) for key in (*fields, *limits)} | {"notes": notes}


def _agent_row(agent: AgentSummary) -> tuple[object, ...]:
    away = "not connected" if agent.app and not agent.connected else "not running"
    state = f"attached since {moment(agent.since)}" if agent.since else away
    marks = {
        "some servers": not all(each.switched_on for each in agent.servers),
        "some tools": agent.has_tool_rules,
        "read-only": agent.read_only,
        "asks before writes": agent.asks_before_writes,
    }
    limits = ", ".join(mark for mark, on in marks.items() if on) or "-"
    last = moment(agent.last_call) if agent.last_call else "-"
    return agent.name, state, last, agent.tool_count, agent.token_cost, limits


def _notes(agent: AgentSummary) -> list[Message]:
    return list(filter(None, (agent.problem, *(each.note for each in agent.servers))))


async def _mark(api: ControlApi, options: Options) -> int:
    await api.look([options.server], True)
    result = await api.set_tool_writes(options.server, options.tool, options.effect == "writes")
    return report_edit(result, f"{options.tool} now {options.effect}.", options)


async def _pending(api: ControlApi, options: Options) -> int:
    questions = await api.pending()
    if options.json:
        show_json({"pending": list(map(_question_json, questions))})
        return 0
    for each in questions:
        left = max(0, round(each.expires_at - time.time()))
        who = " ".join(f"{each.asked_by} asks to call {each.text} on {each.server}".split())
        show(f"{each.id}  {who} ({left} s left)")
        lines = [worded(each.why)] if each.why else []
        lines += json.dumps(each.payload, indent=2, ensure_ascii=False).split("\n")
        show("\n".join(f"    {line}" for line in "\n".join(lines).split("\n")))
    lasting = "session|always|" if any(each.can_remember for each in questions) else ""
    advice = advised(f"Answer with `hermes-desktop answer ID once|{lasting}deny`.")
    tell(advice if questions else "No call is waiting.")
    return 0


def _question_json(question: Question) -> Json:
    return {
        "id": question.id,
        "agent": question.asked_by,
        "server": question.server,
        "tool": question.text,
        "arguments": question.payload,
        "reason": question.why.text if question.why else "",
        "expires_at": question.expires_at,
    }


async def _answer(api: ControlApi, options: Options) -> int:
    denied = options.choice == "deny"
    answer = {"action": "decline"} if denied else {"action": "accept", "remember": options.choice}
    only_once = any(each.id == options.id and not each.can_remember for each in await api.pending())
    await api.answer(options.id, answer)
    allowed = "Allowed, for this call only." if only_once else "Allowed."
    return report_done("Denied." if denied else allowed, {"answered": options.id}, options)


async def _grants(api: ControlApi, options: Options) -> int:
    grants = await api.grants()
    if options.json:
        show_json({"grants": list(map(_grant_json, grants))})
    elif grants:
        rows = [
            (g.id, g.kind, g.server, g.tool or "-", g.agent or "-", shortened(g.what.text, 70))
            for g in grants
        ]
        show_table(("ID", "KIND", "SERVER", "TOOL", "AGENT", "WHAT"), rows)
    else:
        tell("There are no grants.")
    return 0


def _grant_json(grant: GrantView) -> Json:
    return dict(msgspec.to_builtins(grant)) | {"what": grant.what.text}


async def _revoke(api: ControlApi, options: Options) -> int:
    await api.revoke(options.id)
    return report_done("Revoked.", {"revoked": options.id}, options)


async def _cancel(api: ControlApi, options: Options) -> int:
    await api.cancel(options.id)
    return report_done("Cancelled.", {"cancelled": options.id}, options)


async def _pause(api: ControlApi, options: Options) -> int:
    await api.set_paused(options.paused)
    paused = advised(
        "All calls are paused. Running ones go on: see `hermes-desktop calls --running`."
    )
    return report_done(
        paused if options.paused else "Calls run again.", {"paused": options.paused}, options
    )
