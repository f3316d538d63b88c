"""The banners on a server's page, each with its next step."""

from collections import Counter
from functools import partial

from hermes_desktop.gui import locking
from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.editing import actions as editing
from hermes_desktop.gui.server_status import retry_countdown, trial_countdown
from hermes_desktop.gui.text import client_name, clock, render, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.warnings.accepting import approve_command
from hermes_desktop.gui.widgets.banner import Notice, Step
from hermes_desktop.model.codes import Code
from hermes_desktop.model.findings import ChangeKind
from hermes_desktop.model.messages import Message
from hermes_desktop.model.views import BreakerState, ServerView, State, WarningKind

_MOST_HOSTS = 3


def notices(server: ServerView, controller: Controller) -> list[Notice]:
    found = (
        _problem(server, controller),
        _idle(server, controller),
        _breaker(server, controller),
        _tools_changed(server, controller),
        _routing_offer(server, controller) or _unenforced(server, controller),
        _roots(server),
        *_blocked_hosts(server, controller),
        locking.update_notice(server, controller),
    )
    return [each for each in found if each]


def _problem(server: ServerView, controller: Controller) -> Notice | None:
    if server.problem is None:
        return None
    mild = server.state in (State.NEEDS_LOGIN, State.RECONNECTING)
    steps = next_steps(server, server.problem, controller)
    title, advice, detail = render(server.problem)
    if left := retry_countdown(server):
        advice = f"{advice} {tr('Next try in {time}.').format(time=left)}".lstrip()
    return Notice(Tone.WARN if mild else Tone.BAD, title, advice, detail, steps)


def next_steps(server: ServerView, problem: Message, controller: Controller) -> tuple[Step, ...]:
    session, name = controller.session, server.name
    retry = Step(tr("Retry"), lambda: session.act(lambda api: api.restart(name)))
    config = Step(tr("Open config"), controller.open_config)
    edit = controller.step(tr("Edit"), editing.edit_server, controller, name)
    lock = controller.step(tr("Lock"), locking.install, controller, name)
    steps = {
        Code.UNLOCKED: (lock,),
        Code.LOCK: (lock, controller.step(tr("Unlock"), locking.unlock, controller, name)),
        Code.SANDBOX: (config, retry),
        Code.ENTRY: (config,),
        Code.LAUNCHER: (edit, retry),
        Code.VARIABLE: (edit, Step(tr("Reload"), controller.reload)),
        Code.SECRET: (
            controller.step(tr("Set secret"), controller.set_secret, problem.values.get("key", "")),
        ),
        Code.VAULT: controller.vault_steps(),
        Code.LOGIN: (controller.step(tr("Sign in"), controller.sign_in, name),),
        Code.SHELL: (controller.step(tr("Approve"), approve_command, controller, server),),
        Code.MALWARE: (controller.step(tr("Remove"), controller.remove, name),),
    }
    return steps.get(problem.code, (config,) if server.state is State.INVALID else (retry,))


def _idle(server: ServerView, controller: Controller) -> Notice | None:
    if server.state is not State.IDLE or server.problem or controller.session.needs_consent:
        return None
    if not (server.monitor or server.routed):
        advice = tr("The panel opens no connection of its own. Switch that on under Settings.")
        return Notice(Tone.MUTED, tr("Not monitored"), advice)
    connect = Step(
        tr("Connect"), lambda: controller.session.act(lambda api: api.look([server.name]))
    )
    return Notice(Tone.MUTED, tr("Not running"), tr("It starts when needed."), steps=(connect,))


def _breaker(server: ServerView, controller: Controller) -> Notice | None:
    breaker = server.breaker
    if breaker.state is BreakerState.CLOSED or not server.enabled:
        return None
    failures = tr_n("{n} call failed.", "{n} calls in a row failed.", breaker.failures)
    left = trial_countdown(server)
    trial = tr("Trial call in {time}.").format(time=left) if left else tr("The next is a trial.")
    cause = render(breaker.cause).title if breaker.cause else ""
    last = tr("Last cause: {cause}").format(cause=cause) if cause else ""
    reset = Step(
        tr("Reset"), lambda: controller.session.act(lambda api: api.reset_breaker(server.name))
    )
    advice = f"{failures} {tr('Further calls are refused for now.')} {trial} {last}".rstrip()
    return Notice(Tone.BAD, tr("Breaker open"), advice, steps=(reset,))


def _tools_changed(server: ServerView, controller: Controller) -> Notice | None:
    warnings = controller.session.warnings.get(server.name, ())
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
    review = Step(tr("Review changes"), lambda: controller.changes_wanted.emit(server.name))
    return Notice(Tone.WARN, title, advice, steps=(review,))


def _blocked_hosts(server: ServerView, controller: Controller) -> list[Notice]:
    warnings = controller.session.warnings.get(server.name, ())
    hosts = [each.message.values["host"] for each in warnings if each.message.code is Code.HOST]
    return [
        Notice(
            Tone.WARN,
            tr("The sandbox blocked {host}").format(host=host),
            steps=(Step(tr("Allow"), partial(controller.allow_host, server.name, host)),),
        )
        for host in hosts[:_MOST_HOSTS]
    ]


def _routing_offer(server: ServerView, controller: Controller) -> Notice | None:
    if not server.offer_routing:
        return None
    advice = tr("Hermes reaches it without the guards here.")
    route = controller.step(tr("Route"), controller.route, server.name)
    keep = Step(tr("Keep direct"), lambda: controller.keep_direct(server.name))
    return Notice(Tone.INFO, tr("Route this server too?"), advice, steps=(route, keep))


def _roots(server: ServerView) -> Notice | None:
    if not server.roots_overridden:
        return None
    advice = tr("It gets the folders in desktop.roots, not those of {agents}.")
    agents = ", ".join(map(client_name, server.roots_overridden))
    return Notice(Tone.MUTED, tr("Roots are overridden"), advice.format(agents=agents))


def _unenforced(server: ServerView, controller: Controller) -> Notice | None:
    if not server.unenforced:
        return None
    advice = tr("Hermes connects separately, so no guard, lock or sandbox here reaches it.")
    route = controller.step(tr("Route"), controller.route, server.name)
    return Notice(Tone.WARN, tr("Not enforced for Hermes"), advice, steps=(route,))
