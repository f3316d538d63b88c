"""A server's state as shape, word and colour."""

import time

from hermes_desktop.gui.text import duration, render, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.paint import Run, dotted
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.model.views import BreakerState, ServerView, State


def state_run(state: State, *, bold: bool = False) -> Run:
    shape, word, tone = {
        State.CONNECTED: ("●", tr("Connected"), Tone.GOOD),
        State.CONNECTING: ("◐", tr("Connecting"), Tone.INFO),
        State.RECONNECTING: ("◐", tr("Reconnecting"), Tone.WARN),
        State.NEEDS_LOGIN: ("◆", tr("Sign-in needed"), Tone.WARN),
        State.BLOCKED: ("⊘", tr("Blocked"), Tone.BAD),
        State.FAILED: ("✕", tr("Failed"), Tone.BAD),
        State.INVALID: ("✕", tr("Invalid"), Tone.BAD),
        State.IDLE: ("◌", tr("Idle"), Tone.MUTED),
        State.DISABLED: ("○", tr("Off"), Tone.MUTED),
    }[state]
    return Run(f"{shape} {word}", tone, bold)


def health_run(server: ServerView) -> Run:
    tripped = server.state is State.CONNECTED and server.breaker.state is not BreakerState.CLOSED
    return _breaker_open() if tripped else state_run(server.state)


def _breaker_open() -> Run:
    return Run(f"■ {tr('Breaker open')}", Tone.BAD)


def time_until(moment: float | None) -> str:
    """The time left, or "" once there is none."""
    left = (moment or 0) - time.time()
    return duration(max(left, 1)) if left > 0 else ""


def trial_countdown(server: ServerView) -> str:
    is_open = server.enabled and server.breaker.state is BreakerState.OPEN
    return time_until(server.breaker.trial_at) if is_open else ""


def retry_countdown(server: ServerView) -> str:
    return time_until(server.retry_at) if server.state is State.RECONNECTING else ""


def is_counting_down(server: ServerView) -> bool:
    return bool(trial_countdown(server) or retry_countdown(server))


def server_row(server: ServerView, warnings: int) -> Row:
    facts = _facts(server, warnings)
    brief = [facts[0], facts[2] if warnings else facts[1]] if len(facts) > 2 else facts
    action = tr("Sign in") if server.state is State.NEEDS_LOGIN else ""
    on = server.enabled
    chips = (Run(tr("update"), Tone.INFO),) if server.lock.newer else ()
    return Row(server.name, dotted(facts), chips, on, action, dimmed=not on, brief=dotted(brief))


def _facts(server: ServerView, warnings: int) -> list[Run]:
    state = state_run(server.state)
    if server.state in (State.DISABLED, State.NEEDS_LOGIN):
        return [state]
    if left := retry_countdown(server):
        return [state, Run(tr("next try in {time}").format(time=left), Tone.MUTED)]
    if server.problem and server.state is not State.CONNECTED:
        return [state, Run(render(server.problem).title, Tone.MUTED)]
    if server.breaker.state is not BreakerState.CLOSED:
        left = trial_countdown(server)
        trial = tr("trial call in {time}").format(time=left) if left else tr("next call is a trial")
        return [_breaker_open(), Run(trial, Tone.MUTED)]
    facts = [state]
    if server.state is State.CONNECTED:
        facts.append(Run(_tool_count(server), Tone.MUTED))
    if warnings:
        return [*facts, Run("▲ " + tr_n("{n} warning", "{n} warnings", warnings), Tone.WARN)]
    return [*facts, Run(tr("routed") if server.routed else tr("direct"), Tone.MUTED)]


def _tool_count(server: ServerView) -> str:
    if server.tool_count == server.tool_total:
        return tr_n("{n} tool", "{n} tools", server.tool_total)
    some = tr_n("{on} of {n} tool", "{on} of {n} tools", server.tool_total)
    return some.format(on=f"{server.tool_count:,}")


def breaker_meaning() -> str:
    return tr(
        "Like a fuse. While it is closed, calls go through. After several failures in a row it "
        "opens, and calls are refused until a trial call works."
    )
