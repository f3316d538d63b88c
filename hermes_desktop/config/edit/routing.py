"""Putting the relay between Hermes and a server, and taking it out again."""

import itertools
import os
import re
from collections.abc import Sequence
from contextlib import suppress

from hermes_desktop.config.edit import relay_settings, routed_layout
from hermes_desktop.config.edit.typed_filter import merged
from hermes_desktop.config.read.entry import RoutedEntry
from hermes_desktop.config.read.entry_keys import FOR_HERMES, unknown
from hermes_desktop.config.read.reader import parse
from hermes_desktop.config.read.server_places import OUTSIDE_KEYS, Place, locate
from hermes_desktop.config.read.variables import references
from hermes_desktop.config.yaml import splice
from hermes_desktop.config.yaml.nodes import same, shown_key
from hermes_desktop.config.yaml.positions import Source
from hermes_desktop.model.codes import Code
from hermes_desktop.model.entry_words import is_relative_path
from hermes_desktop.model.hermes_version import UNKNOWN_HERMES, HermesVersion
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import Json, Message, PanelError, say
from hermes_desktop.model.relay_words import HERMES_AGENT, option_value, option_words
from hermes_desktop.model.settings import Config, Launch, ServerEntry, Transport
from hermes_desktop.platform.real_path import real_path

_RELAY_KEYS = (
    "command",
    "args",
    "env",
    "tools",
    *relay_settings.TIMEOUT_KEYS,
    *relay_settings.COPIED_KEYS,
)
_STATEFUL = re.compile(
    r"(?i)playwright|puppeteer|browser|chrome|selenium|sequential-?thinking|desktop-commander"
)


def route(text: str, name: str, program: Sequence[str], home: Home) -> str:
    place, source = locate(text, name), Source(text)
    if place.routed:
        if problem := name_problem(name):
            raise PanelError(problem)
        return repair(text, name, program, home)
    relay = relay_for(place, program, home)
    pair = place.own_pair(source.root)
    if pair is None:  # The entry itself comes through a merge key, so it needs a copy here first.
        return route(splice.put(text, place.path, place.node.data()), name, program, home)
    with suppress(PanelError):
        routed = routed_layout.nested(source, *pair, relay)
        result = locate(routed, name)
        if result.routed and same(as_direct(result), as_direct(place)):
            return _only_entry_changed(source, place, routed)
    raise splice.refusal(source.root, place.path)


def relay_for(place: Place, program: Sequence[str], home: Home) -> Json:
    """The keys that Hermes will read. Raises PanelError if the entry cannot be routed."""
    _check_routable(place)
    command = _relay_command(place.name, program, home, ("--agent", HERMES_AGENT))
    return command | relay_settings.derived_settings(place)


def name_problem(name: str) -> Message | None:
    """`connect --all` is every server, so a name must never pass for an option."""
    if not name.startswith("-"):
        return None
    title = "{name} cannot be routed, because its name would be taken for an option"
    return say(title, "Rename it so that it does not start with -.", name=name)


def _check_routable(place: Place) -> None:
    if not place.for_hermes or place.listed:
        raise PanelError(
            say(
                "Hermes does not read the entry of {name}, so routing it would do nothing",
                "Import or move it into mcp_servers first.",
                code=Code.LIST_FORM,
                name=place.name,
            )
        )
    if problem := place.entry().problem or name_problem(place.name):
        raise PanelError(problem)
    if any(place.node.find("desktop", key) for key in routed_layout.ROUTING_KEYS):
        raise PanelError(
            say(
                "{name} still holds part of an earlier routing (line {line})",
                "Remove desktop.server and desktop.layout from it, then try again.",
                name=place.name,
                line=place.line,
            )
        )


def unroute(
    text: str, name: str, all_tools: Sequence[str] = (), hermes: HermesVersion = UNKNOWN_HERMES
) -> str:
    """The server's tools and Hermes' version matter only where two filters have to be merged."""
    place, source = locate(text, name), Source(text)
    if not place.routed:
        return text
    wanted = as_direct(place, all_tools, hermes)
    pair = place.own_pair(source.root)
    if pair and (lifted := routed_layout.lifted(source, *pair)):
        with suppress(PanelError):
            lifted = _only_entry_changed(source, place, lifted)
            found = locate(lifted, name)
            if same(found.own_settings(), place.kept_outside() | place.own_settings()):
                # What changed while it was routed is carried over like any other edit.
                return splice.update(lifted, place.path, as_direct(found), wanted)
    return splice.put(text, place.path, wanted)


def as_direct(
    place: Place, all_tools: Sequence[str] = (), hermes: HermesVersion = UNKNOWN_HERMES
) -> Json:
    """The entry as a direct one."""
    data: Json = place.node.data()
    if not place.routed:
        return {key: value for key, value in data.items() if key != "desktop" or value}
    direct = {key: value for key, value in data.items() if key not in (*_RELAY_KEYS, "desktop")}
    direct.update((k, v) for k, v in place.own.data().items() if k not in OUTSIDE_KEYS)
    # Of a key in both places, the one that Hermes has been reading counts.
    direct.update((key, data[key]) for key in (*FOR_HERMES, *unknown(data)) if key in data)
    if isinstance(data.get("tools"), dict) and data["tools"]:
        inner = direct.get("tools")
        direct["tools"] = merged(
            inner if isinstance(inner, dict) else {}, data["tools"], all_tools, hermes
        )
    outside, inside = data.get("env"), direct.get("env") or {}
    if isinstance(outside, dict) and isinstance(inside, dict):
        # What the user typed beside the relay's command was meant for the server.
        typed = {name: value for name, value in outside.items() if value != f"${{{name}}}"}
        direct |= {"env": typed | inside} if typed else {}
    options = {k: v for k, v in data["desktop"].items() if k not in routed_layout.ROUTING_KEYS}
    return {**direct, "desktop": options} if options else direct


def _only_entry_changed(source: Source, place: Place, text: str) -> str:
    entry = locate(text, place.name).node.data()
    expected = splice.with_value(source.root.data(), place.path, entry)
    return splice.checked(source, place.path, [text], expected)


def repair(text: str, name: str, program: Sequence[str], home: Home) -> str:
    """Make the outer part fit the program, the home and the inner part. Healthy text is kept."""
    place = locate(text, name)
    if not place.routed:
        return text
    typed = place.node.data()
    # Who is calling stays as typed, even if that is nobody, since the agent's rules follow it.
    agent = option_words(typed.get("args"), "--agent")
    for key, value in _relay_command(name, program, _as_typed(home, typed), agent).items():
        text = splice.update(text, (*place.path, key), typed.get(key), value)
    return relay_settings.bring_in_step(text, name)


def _as_typed(home: Home, entry: Json) -> Home:
    """On Windows, the same home in another letter case needs no repair."""
    folder, config = (option_value(entry.get("args"), each) for each in ("--home", "--config"))
    named = Home(folder, config) if folder and os.path.isabs(folder) else home
    return named if (named.path, named.config) == (home.path, home.config) else home


def _relay_command(name: str, program: Sequence[str], home: Home, agent: Sequence[str]) -> Json:
    args = [*program[1:], "connect", name, *home.arguments, "--errors-as-text", *agent]
    return {"command": program[0], "args": args}


def has_relative_path(launch: Launch) -> bool:
    named = launch.cwd or option_value(launch.args, "--directory")  # uv's own `cwd`.
    words = (named,) if named else (launch.command, *launch.args)
    return any(map(is_relative_path, words))


def leads_here(entry: ServerEntry, home: Home) -> bool:
    """False for a relay that names another server or home, as in a copied entry or profile."""
    words = entry.relay
    named = Home(option_value(words, "--home") or home.path, option_value(words, "--config"))
    same_file = real_path(named.config) == real_path(home.config)
    same_server = ("connect", entry.name) in itertools.pairwise(words)
    return same_server and same_file and not name_problem(entry.name)


def routing_notes(entry: ServerEntry) -> tuple[Message, ...]:
    """What the user should weigh first, such as that all agents will share one process."""
    launch, notes = entry.launch, [note for note in entry.notes if note.code is Code.VARIABLE]
    if entry.unknown_keys:
        notes.append(
            say(
                "{name} has keys that the panel does not know: {keys}",
                "They are left both beside the relay and under desktop.server. "
                "Hermes applies them to the relay, and not to the server.",
                name=entry.name,
                keys=", ".join(map(shown_key, entry.unknown_keys)),
            )
        )
    if not entry.share or launch.transport is not Transport.STDIO:
        return tuple(notes)
    if _STATEFUL.search(" ".join((entry.name, launch.command, *launch.args))):
        notes.append(
            say(
                "{name} seems to keep state, such as open pages, which agents would share",
                "Set desktop.share to false to give each agent its own.",
                code=Code.SHARE,
                name=entry.name,
            )
        )
    if has_relative_path(launch):
        notes.append(
            say(
                "{name} uses a relative path, which may no longer follow the agent's folder",
                "Write the path in full, or set desktop.share to false.",
                code=Code.SHARE,
                name=entry.name,
            )
        )
    return tuple(notes)


def secret_source_notes(config: Config, entries: Sequence[ServerEntry]) -> tuple[Message, ...]:
    """Hermes gives these variables to each local server unasked. A relay passes only named ones."""
    local = [each.name for each in entries if each.launch.transport is Transport.STDIO]
    if not local or not config.secret_sources or config.hermes.shares_secret_sources is False:
        return ()
    message = say(
        "Once routed, {servers} will get a variable from {sources} only if env refers to it",
        "Add each one that a server needs to its env.",
        servers=", ".join(local),
        sources=", ".join(f"secrets.{name}" for name in config.secret_sources),
    )
    return (message,)


def unrouting_notes(
    entry: ServerEntry, hermes: HermesVersion = UNKNOWN_HERMES
) -> tuple[Message, ...]:
    """What would stop working once Hermes reaches the server by itself."""
    launch, name = entry.launch, entry.name
    losses = (
        (
            references(launch).secrets,
            say(
                "{name} will fail, because Hermes cannot read secrets from the keyring",
                "Keep it routed, or put the secrets in the .env file and refer to them there.",
                name=name,
            ),
        ),
        (
            launch.transport is Transport.WEBSOCKET,
            say(
                "{name} will fail, because Hermes cannot use WebSocket",
                "Keep it routed.",
                name=name,
            ),
        ),
        (
            launch.cwd and hermes.honours_cwd is False,
            say("Hermes would ignore the cwd of {name}", "Write its paths in full.", name=name),
        ),
        (
            launch.cwd and hermes.honours_cwd is None,
            say(
                "Hermes before 0.20.1 would ignore the cwd of {name}",
                "Write its paths in full.",
                name=name,
            ),
        ),
        (
            len(entry.filters) > 1
            and any(each.is_pattern(item) for each in entry.filters for item in each.include),
            say(
                "The two filters of {name} become one, which may list names in place of a pattern",
                "Check tools.include afterwards.",
                name=name,
            ),
        ),
        (
            launch.oauth.required,
            say(
                "Hermes will have to sign in to {name} again",
                "Run hermes mcp login {name} afterwards.",
                name=name,
            ),
        ),
        (
            entry.read_only,
            say(
                "{name} would no longer be read-only for Hermes",
                "Keep it routed, or switch off its tools that write.",
                name=name,
            ),
        ),
        (
            entry.roots,
            say("Hermes would not tell {name} its roots", "Pass the folders in args.", name=name),
        ),
    )
    dormant = entry.notes_if_direct if isinstance(entry, RoutedEntry) else ()
    misread = [note for note in dormant if note.code is not Code.ROUTE]  # Those are said above.
    return (*(message for applies, message in losses if applies), *misread)


def route_if_chosen(text: str, name: str, command: Sequence[str], home: Home) -> str:
    """For a server that has just been added."""
    config = parse(text)
    wanted = config.preferences.route_new and not config.list_form
    return route(text, name, command, home) if wanted else text
