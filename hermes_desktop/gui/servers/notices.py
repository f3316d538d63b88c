"""The banners on a server's page, each with its next step."""

from collections import Counter

from hermes_desktop.gui.editing import flows as editing
from hermes_desktop.gui.flows import Flows
from hermes_desktop.gui.server_status import retry_countdown, trial_countdown
from hermes_desktop.gui.text import clock, render, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Notice, Step
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import ChangeKind
from hermes_desktop.model.messages import Message
from hermes_desktop.model.views import BreakerState, ServerView, State, WarningKind


def notices(server: ServerView, flows: Flows) -> list[Notice]:
    found = (
        _problem(server, flows),
        _idle(server, flows),
        _breaker(server, flows),
        _tools_changed(server, flows),
        _unenforced(server, flows),
    )
    return [each for each in found if each]


def _problem(server: ServerView, flows: Flows) -> Notice | None:
    if server.problem is None:
        return None
    mild = server.state in (State.NEEDS_LOGIN, State.RECONNECTING)
    steps = next_steps(server, server.problem, flows)
    title, advice, detail = render(server.problem)
    if left := retry_countdown(server):
        advice = f"{advice} {tr('Next try in {time}.').format(time=left)}".lstrip()
    return Notice(Tone.WARN if mild else Tone.BAD, title, advice, detail, steps)


def next_steps(server: ServerView, problem: Message, flows: Flows) -> tuple[Step, ...]:
    session, name = flows.session, server.name
    retry = Step(tr("Retry"), lambda: session.act(lambda api: api.restart(name)))
    config = Step(tr("Open config"), flows.open_config)
    edit = flows.step(tr("Edit"), editing.edit_server, flows, name)
    steps = {
        Code.ENTRY: (config,),
        Code.LAUNCHER: (edit, retry),
        Code.VARIABLE: (edit, Step(tr("Reload"), flows.reload)),
        Code.SECRET: (
            flows.step(tr("Set secret"), flows.set_secret, problem.values.get("key", "")),
        ),
        Code.VAULT: flows.vault_steps(),
        Code.LOGIN: (flows.step(tr("Sign in"), flows.sign_in, name),),
        Code.SHELL: (flows.step(tr("Approve"), flows.approve_command, server),),
        Code.MALWARE: (flows.step(tr("Remove"), flows.remove, name),),
    }
    return steps.get(problem.code, (config,) if server.state is State.INVALID else (retry,))


def _idle(server: ServerView, flows: Flows) -> Notice | None:
    if server.state is not State.IDLE or server.problem or flows.session.needs_consent:
        return None
    if not (server.monitor or server.routed):
        advice = tr("The panel opens no connection of its own. Switch that on under Settings.")
        return Notice(Tone.MUTED, tr("Not monitored"), advice)
    connect = Step(tr("Connect"), lambda: flows.session.act(lambda api: api.look([server.name])))
    return Notice(Tone.MUTED, tr("Not running"), tr("It starts when needed."), steps=(connect,))


def _breaker(server: ServerView, flows: Flows) -> Notice | None:
    breaker = server.breaker
    if breaker.state is BreakerState.CLOSED or not server.enabled:
        return None
    failures = tr_n("{n} call failed.", "{n} calls in a row failed.", breaker.failures)
    left = trial_countdown(server)
    trial = tr("Trial call in {time}.").format(time=left) if left else tr("The next is a trial.")
    cause = render(breaker.cause).title if breaker.cause else ""
    last = tr("Last cause: {cause}").format(cause=cause) if cause else ""
    reset = Step(tr("Reset"), lambda: flows.session.act(lambda api: api.reset_breaker(server.name)))
    advice = f"{failures} {trial} {last}".rstrip()
    return Notice(Tone.BAD, tr("Breaker open"), advice, steps=(reset,))


def _tools_changed(server: ServerView, flows: Flows) -> Notice | None:
    warnings = flows.session.warnings.get(server.name, ())
    changed = [each for each in warnings if each.kind is WarningKind.TOOLS_CHANGED]
    if not changed:
        return None
    counts = Counter(change.kind for each in changed for change in each.changes)
    words = {
        ChangeKind.ADDED: tr("{count} added"),
        ChangeKind.REMOVED: tr("{count} removed"),
        ChangeKind.CHANGED: tr("{count} changed"),
    }
    summary = ", ".join(word.format(count=counts[k]) for k, word in words.items() if counts[k])
    when = max(each.time or 0 for each in changed)
    title = tr("Tools changed at {time}").format(time=clock(when)) if when else tr("Tools changed")
    advice = tr("{summary}. Did you expect this?").format(summary=summary) if summary else ""
    review = Step(tr("Review changes"), lambda: flows.changes_wanted.emit(server.name))
    return Notice(Tone.WARN, title, advice, steps=(review,))


def _unenforced(server: ServerView, flows: Flows) -> Notice | None:
    if not server.unenforced:
        return None
    advice = tr("Hermes connects separately, so holds and the call policy do not reach it.")
    route = flows.step(tr("Route"), flows.route, server.name)
    return Notice(Tone.WARN, tr("Not enforced for Hermes"), advice, steps=(route,))
