"""An agent, and what it gets, as rows of lists."""

from hermes_desktop.gui.text import about_tokens, clock, render, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.paint import Run, dotted
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.model.agents import AgentServer, AgentSummary
from hermes_desktop.model.views import ToolView


def is_offered(tool: ToolView) -> bool:
    return tool.enabled and not tool.held


def presence(agent: AgentSummary) -> Run:
    if agent.since:
        return Run("● " + tr("Since {time}").format(time=clock(agent.since)), Tone.GOOD)
    if agent.app and not agent.connected:
        return Run(f"○ {tr('Not connected')}", Tone.MUTED)
    return Run(f"◌ {tr('Not running')}", Tone.MUTED)


def _figures(tools: int, tokens: int) -> list[Run]:
    return [
        Run(tr_n("{n} tool", "{n} tools", tools), Tone.MUTED),
        Run(about_tokens(tokens), Tone.MUTED),
    ]


def agent_row(agent: AgentSummary) -> Row:
    figures = _figures(agent.tool_count, agent.token_cost)
    last = tr("last call {time}").format(time=clock(agent.last_call)) if agent.last_call else ""
    facts = [*figures, Run(last or tr("no calls"), Tone.MUTED)]
    faulty = (Run(tr("problem"), Tone.BAD),) if agent.problem else ()
    limited = (Run(tr("read-only"), Tone.MUTED),) if agent.read_only else ()
    return Row(
        agent.title, dotted(facts), (presence(agent), *faulty, *limited), brief=dotted(figures)
    )


def server_row(server: AgentServer) -> Row:
    facts = _figures(server.tool_count, server.token_cost)
    if not server.switched_on and not server.tool_count:
        facts = [Run(f"○ {tr('Off for this agent')}", Tone.MUTED)]
    elif server.missing:
        facts = [Run(render(server.missing).title, Tone.MUTED)]
    chips = (Run(tr("see note"), Tone.WARN),) if server.note else ()
    on = server.switched_on
    return Row(server.name, dotted(facts), chips, on, dimmed=not on, brief=(facts[0],))


def tool_row(tool: ToolView) -> Row:
    chips = [Run(tr("asks first"), Tone.INFO)] if tool.ask and is_offered(tool) else []
    chips.append(Run(tr("writes") if tool.effect.writes else tr("reads"), Tone.MUTED))
    words = Run(tool.description.strip()[:400], Tone.MUTED)
    if tool.refusal:
        words = Run(f"⊘ {render(tool.refusal).title}", Tone.WARN)
    return Row(tool.name, (words,), tuple(chips), tool.switched_on, dimmed=not is_offered(tool))
