"""Reading how to reach a server: its command or URL, TLS and OAuth."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import fields as dataclass_fields
from dataclasses import replace
from urllib.parse import urlsplit

from hermes_desktop.config.read.fields import Fields, Report, flag_value
from hermes_desktop.config.read.unused_values import read_choice
from hermes_desktop.config.read.variables import placeholder_in
from hermes_desktop.model.codes import Code
from hermes_desktop.model.entry_words import is_our_program, is_relative_path
from hermes_desktop.model.messages import say
from hermes_desktop.model.settings import (
    OAUTH_APPLICATION_TYPES,
    OAUTH_METHODS,
    Launch,
    OAuthSettings,
    Tls,
    Transport,
)

_TRANSPORTS = {
    **{each.value: each for each in Transport},
    "streamablehttp": Transport.HTTP,
    "ws": Transport.WEBSOCKET,
}
_OAUTH_KEYS = tuple(each.name for each in dataclass_fields(OAuthSettings))
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def is_relay(words: Sequence[str]) -> bool:
    """Whether this command line runs our own `connect`, however it is wrapped."""
    if "connect" not in words:
        return False
    return any(map(is_our_program, words[: words.index("connect")]))


def read_launch(fields: Fields) -> Launch:
    url = fields.text("url").strip()
    words = read_command(fields)
    if not url and not words:
        fields.fail(
            "command",
            say(
                "The entry has neither a command nor a url (line {line})",
                "Add command for a local server, or url for a remote one.",
            ),
        )
    if url and words:
        fields.note(
            "command",
            say(
                "The entry has both a url and a command (line {line})",
                "The url is used. Remove the one that you do not want.",
            ),
        )
    launch = Launch(
        transport=_transport(fields, url),
        command=words[0] if words and not url else "",
        args=() if url else words[1:],
        env=_env(fields),
        cwd=fields.text("cwd"),
        url=url,
        headers=_headers(fields),
        tls=_tls(fields),
        oauth=_oauth(fields),
    )
    if launch.cwd:
        _note_cwd(launch, fields)
    if placeholder := placeholder_in(launch):
        _note_placeholder(placeholder, fields)
    return _with_identity(launch, fields)


def _with_identity(launch: Launch, fields: Fields) -> Launch:
    """As in Hermes, a bad block is passed over and `headers` wins."""
    node = fields.node("identity_header")
    if node is None or launch.transport not in (Transport.HTTP, Transport.SSE):
        return launch
    block = Fields(node, Report())
    name, value = block.text("name").strip(), block.text("value").strip()
    source = block.text("value_from", "static").strip().lower()
    if not _HEADER_NAME.fullmatch(name) or not (
        source == "profile" or (source == "static" and value)
    ):
        advice = "Give it a name, and either a value or value_from: profile."
        fields.note("identity_header", say("{key} is ignored (line {line})", advice))
        return launch
    if name.lower() in map(str.lower, launch.headers):
        return launch
    identity = None if source == "profile" else value
    return replace(launch, identity_name=name, identity_value=identity)


def _note_cwd(launch: Launch, fields: Fields) -> None:
    advice, honoured = "Route this server to make it apply.", fields.report.hermes.honours_cwd
    if honoured is None:
        title = "Hermes before 0.20.1 ignores {key} (line {line})"
        fields.hermes_note("cwd", say(title, advice, code=Code.ROUTE))
    elif not honoured:
        needed = any(map(is_relative_path, (launch.command, *launch.args)))
        report = fields.hermes_fault if needed else fields.hermes_note
        report("cwd", say("Hermes ignores {key} (line {line})", advice, code=Code.ROUTE))


def _note_placeholder(placeholder: str, fields: Fields) -> None:
    if expands := fields.report.hermes.expands_placeholders:
        return
    message = say(
        "Hermes before 0.20.1 does not expand {placeholder} (line {line})",
        "Write the path in full, or have this server routed.",
        placeholder=placeholder,
    )
    (fields.hermes_note if expands is None else fields.hermes_fault)("", message)


def read_command(fields: Fields) -> tuple[str, ...]:
    """The program and all its arguments; empty if there is no program."""
    node = fields.node("command")
    listed = node is not None and node.kind == "list"
    words = fields.texts("command") if listed else _split_command(fields)
    if listed or len(words) > 1:
        fields.hermes_fault(
            "command",
            say(
                "Hermes expects only the program in {key} (line {line})",
                "Move the arguments to args, or route this server.",
            ),
        )
    args = _args(fields)
    return (*words, *args) if words and words[0] else ()


def _split_command(fields: Fields) -> tuple[str, ...]:
    command = fields.text("command").strip()
    words = command.split()
    if len(words) > 1 and re.search(r"[/\\]", words[0]) and command[0] not in "\"'":
        # A path may hold spaces, so it is split only on evidence that the program ends early.
        ends_early = re.match(r"--?\w", words[1]) or os.path.isfile(words[0])
        if os.path.isfile(command) or not ends_early:
            return (command,)
    return _split(fields, "command", command) if len(words) > 1 else tuple(words)


def _split(fields: Fields, key: str, text: str) -> tuple[str, ...]:
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = lexer.escape = ""  # Backslashes are Windows paths far more often.
    try:
        return tuple(lexer)
    except ValueError:
        fields.fail(
            key,
            say(
                "{key} has a quote that is never closed (line {line})",
                "Close it, or give the arguments as a list under args.",
            ),
        )
        return (text,)


def _args(fields: Fields) -> tuple[str, ...]:
    node = fields.node("args")
    if node and node.kind == "scalar":
        fields.hermes_note(
            "args", say("Hermes needs {key} to be a list (line {line})", "Write it as [one, two].")
        )
        return _split(fields, "args", fields.text("args"))
    if node and any(not isinstance(each.real.value, str) for each in node.children):
        _note_unquoted(fields, "args")
    return fields.texts("args")


def _note_unquoted(fields: Fields, key: str) -> None:
    fields.hermes_fault(
        key,
        say(
            "Hermes fails on a value in {key} that is not text (line {line})",
            "Put numbers, empty values and words such as true in quotes.",
        ),
    )


def _table(section: Fields) -> dict[str, str]:
    for name, (_, value) in section.members.items():
        if not isinstance(value.real.value, str):
            _note_unquoted(section, name)
    return {name: section.text(name) for name in section.members}


def _env(fields: Fields) -> dict[str, str]:
    node = fields.node("env")
    items = [each.real.text for each in node.children] if node and node.kind == "list" else []
    if items and all(re.match(r"\w+=", item) for item in items):
        fields.hermes_fault(
            "env",
            say("Hermes cannot read {key} as a list (line {line})", "Write NAME: value lines."),
        )
        return dict(item.split("=", 1) for item in fields.texts("env"))
    table = _table(fields.section("env"))
    # `{NAME:value}` without the space is read by YAML as a name that has no value.
    if any(not name or re.search("[=\\0]" if table[name] else "[=\\0:]", name) for name in table):
        fields.fail(
            "env",
            say(
                "{key} has an invalid name (line {line})",
                "Write NAME: value, with a space after the colon and no = sign.",
            ),
        )
    return table


def _headers(fields: Fields) -> dict[str, str]:
    table = {name: value.strip() for name, value in _table(fields.section("headers")).items()}
    if any(not _HEADER_NAME.fullmatch(k) or re.search("[\r\n]", v) for k, v in table.items()):
        fields.fail(
            "headers",
            say(
                "{key} has an invalid header (line {line})",
                "Write each as Name: value on one line, with no space in the name.",
            ),
        )
    return table


def _transport(fields: Fields, url: str) -> Transport:
    named = _named_transport(fields)
    if not url:
        if named not in (None, Transport.STDIO):
            fields.note(
                "transport",
                say("{key} has no effect without a url (line {line})", "Add url, or remove it."),
            )
        return Transport.STDIO
    if "${" not in url and not _is_url(url):
        fields.fail(
            "url",
            say(
                "{key} is not a valid address (line {line})",
                "Write it in full, starting with https://, http://, wss:// or ws://.",
            ),
        )
    if named is Transport.WEBSOCKET or url.lower().startswith(("ws://", "wss://")):
        fields.hermes_fault(
            "url",
            say("Hermes cannot use WebSocket (line {line})", "Route this server.", code=Code.ROUTE),
        )
        return Transport.WEBSOCKET
    return Transport.SSE if named is Transport.SSE else Transport.HTTP


def _named_transport(fields: Fields) -> Transport | None:
    # Entries pasted from other apps say `type`.
    key = "transport" if fields.node("transport") else "type"
    typed = fields.text(key)
    named = _TRANSPORTS.get(re.sub(r"[\s_-]", "", typed.lower()))
    if typed and named is None and key == "transport":
        fields.fail(
            key,
            say("{key} is not a known one (line {line})", "Use stdio, http, sse or websocket."),
        )
    if named is Transport.SSE and (key, typed) != ("transport", "sse"):
        fields.hermes_fault(
            key, say("Hermes ignores {key} as it is spelt (line {line})", "Write transport: sse.")
        )
    return named


def _is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    spaced = re.search(r"\s", parts.netloc) or re.search(r"[\r\n\t]", url)
    return reachable and not spaced and parts.scheme in ("http", "https", "ws", "wss")


def _tls(fields: Fields) -> Tls:
    tls = fields.section("tls", ("verify", "cert_path", "client_cert", "client_key"))
    if tls.members:
        fields.hermes_note(
            "tls", say("Hermes ignores {key} (line {line})", "Route this server to make it apply.")
        )
    typed = fields.text("ssl_verify") or tls.text("verify") or "true"
    flag = flag_value(typed)
    verify = typed if flag is None else flag and (tls.text("cert_path") or True)
    parts = fields.texts("client_cert") or tls.texts("client_cert")
    if len(parts) > 3:
        fields.fail(
            "client_cert",
            say("{key} has too many parts (line {line})", "Write [certificate, key, password]."),
        )
    cert, key, password = (*parts, "", "", "")[:3]
    return Tls(verify, cert, key or fields.text("client_key") or tls.text("client_key"), password)


def _oauth(fields: Fields) -> OAuthSettings:
    auth = fields.text("auth").strip().lower()
    if auth not in ("", "oauth", "header", "none"):
        fields.note(
            "auth",
            say("{key} has no effect (line {line})", "Write auth: oauth, or use headers."),
        )
    oauth, usual = fields.section("oauth", _OAUTH_KEYS), OAuthSettings()
    port = oauth.count("redirect_port", 0)
    if port > 65535:
        oauth.fail(
            "redirect_port",
            say("{key} is not a port (line {line})", "Use 1 to 65535, or 0 for any free port."),
        )
    return OAuthSettings(
        required=auth == "oauth",
        client_id=oauth.text("client_id"),
        client_secret=oauth.text("client_secret"),
        scope=" ".join(oauth.names("scope")),
        client_name=oauth.text("client_name"),
        redirect_host=oauth.text("redirect_host") or usual.redirect_host,
        redirect_port=port,
        redirect_uri=oauth.text("redirect_uri"),
        client_metadata_url=oauth.text("client_metadata_url"),
        timeout=oauth.number("timeout", usual.timeout),
        token_endpoint_auth_method=read_choice(oauth, "token_endpoint_auth_method", OAUTH_METHODS),
        application_type=read_choice(oauth, "application_type", OAUTH_APPLICATION_TYPES),
        user_agent=oauth.text("user_agent"),
        cimd=oauth.flag("cimd", usual.cimd),
        flow=read_choice(oauth, "flow", ("browser", "device")),
        issuer=oauth.text("issuer").strip(),
        assume_pkce=oauth.flag("assume_pkce", usual.assume_pkce),
        allow_missing_iss=oauth.flag("allow_missing_iss", usual.allow_missing_iss),
    )
