"""Commands for secrets and logins."""

import asyncio
import contextlib
import functools
import os
import sys
import threading
from dataclasses import asdict

from hermes_desktop.cli.commands import Commands, Options, run_with_service
from hermes_desktop.cli.console import (
    advised,
    confirm,
    edit_after_preview,
    error_text,
    read_hidden,
    show,
    show_json,
    show_table,
    tell,
    worded,
)
from hermes_desktop.control.api import ControlApi
from hermes_desktop.control.sign_in import signing_in
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.remote import Place
from hermes_desktop.model.settings import Transport
from hermes_desktop.model.tasks import Tasks
from hermes_desktop.model.views import ServerView, VaultState
from hermes_desktop.platform.browser import open_in_browser, web_host
from hermes_desktop.platform.terminal import has_terminal


def register(commands: Commands) -> None:
    secret = commands.group("secret", "Keep secrets in the keyring, for ${keyring:KEY}")
    secret.local("set", "Store a secret, read from stdin", _set).add_argument("key")
    secret.add("get", "Print a secret's value; the timeline notes it", _get).add_argument("key")
    secret.add("list", "Show the keys, and the servers that use them", _list)
    secret.add("remove", "Delete a secret", _remove).add_argument("key")
    parser = secret.add("migrate", "Move the config's plaintext secrets to the keyring", _migrate)
    parser.add_argument("servers", nargs="*", metavar="server", help="without any, all")
    parser = secret.add("unlock", "Unlock the keyring or the encrypted file", _unlock)
    parser.add_argument(
        "--file", action="store_true", help="switch to a file encrypted with a passphrase"
    )

    parser = commands.add("login", "Sign in to a server through the browser", sign_in_at_terminal)
    parser.add_argument("server")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    commands.add("logout", "Revoke and delete a server's login", _logout).add_argument("server")


def _done(text: str, options: Options, **facts: object) -> int:
    if options.json:
        show_json(facts)
    tell(text)
    return 0


async def _mention_memory(api: ControlApi) -> None:
    if (await api.panel()).vault.kind == "memory":
        tell("This home keeps secrets in memory only: they are lost when the service stops.")


def _set(home: Place, options: Options) -> int:
    value = read_hidden(f"Value of {options.key}: ")

    async def store(api: ControlApi, options: Options) -> int:
        await api.set_secret(options.key, value)
        await _mention_memory(api)
        text = f"Stored. Refer to it as ${{keyring:{options.key}}}."
        return _done(text, options, key=options.key, stored=True)

    return run_with_service(home, options, store)


async def _get(api: ControlApi, options: Options) -> int:
    confirm(f"Show the value of {options.key}?", options, say("The secret was not shown"))
    value = await api.reveal_secret(options.key)
    if options.json:
        show_json({"key": options.key, "value": value})
    elif sys.stdout.isatty():
        show(value)
    else:  # A program needs the exact bytes, as `secret set` reads them.
        sys.stdout.buffer.write(f"{value}\n".encode())
    return 0


async def _list(api: ControlApi, options: Options) -> int:
    secrets, vault = await api.secrets(), (await api.panel()).vault
    problem = vault.problem.text if vault.problem else None
    if options.json:
        state = {"kind": vault.kind, "state": vault.state, "error": problem}
        show_json({"secrets": [asdict(each) for each in secrets], "vault": state})
    elif secrets:
        rows = [(s.key, "yes" if s.stored else "no", ", ".join(s.servers)) for s in secrets]
        show_table(("KEY", "STORED", "USED BY"), rows)
    else:
        tell(advised("There are no secrets. Store one with `hermes-desktop secret set KEY`."))
    if vault.problem:
        tell(worded(vault.problem))
    await _mention_memory(api)
    return 0


async def _remove(api: ControlApi, options: Options) -> int:
    await api.remove_secret(options.key)
    return _done(f"Removed {options.key}.", options, key=options.key, stored=False)


async def _migrate(api: ControlApi, options: Options) -> int:
    move = functools.partial(api.migrate_secrets, options.servers or None)
    return await edit_after_preview(move, "Moved.", options)


async def _unlock(api: ControlApi, options: Options) -> int:
    if not options.file and (await api.panel()).vault.kind != "file":
        await api.unlock_vault()
        return _done("Unlocked.", options, unlocked=True)
    await api.secrets()  # Which finds out whether the file is there.
    vault = (await api.panel()).vault
    passphrase = read_hidden("Passphrase: ")
    may_be_new = vault.kind != "file" or vault.state is VaultState.MISSING
    if may_be_new and has_terminal() and read_hidden("Passphrase again: ") != passphrase:
        raise PanelError(say("The two passphrases differ", "Type them again."))
    await api.unlock_vault(passphrase)
    text = "Unlocked. The passphrase is needed again each time the service starts."
    return _done(text, options, unlocked=True)


async def sign_in_at_terminal(api: ControlApi, options: Options) -> int:
    name = options.server
    server = await _view(api, name)
    over_http = server and server.transport in (Transport.HTTP, Transport.SSE)
    if server and over_http and not server.routed and has_terminal():
        await _offer_routing(api, options)
    async with signing_in(api, name, remote=bool(options.host)) as (url, must_paste):
        tell("Sign in at this address. On another machine, paste here where the browser ends up.")
        (tell if options.json else show)(url)
        sys.stdout.flush()
        if must_paste:
            tell(worded(must_paste))
        if web_host(url) and not options.no_browser:
            open_in_browser(url)
        tasks = Tasks()
        try:
            tasks.spawn(_take_pasted(api, name), "read the pasted address")
            await api.await_login(name)
        finally:
            await tasks.close()
    routed = bool((server := await _view(api, name)) and server.routed)
    await _mention_memory(api)
    only = advised(
        f" This login is for the panel only; `hermes-desktop route {name}` gives it to Hermes."
    )
    text = f"Signed in to {name}.{'' if routed else only}"
    login = asdict(server.login) if server and server.login else {}
    return _done(text, options, server=name, routed=routed, **login)


async def _view(api: ControlApi, name: str) -> ServerView | None:
    return next((each for each in await api.servers() if each.name == name), None)


async def _offer_routing(api: ControlApi, options: Options) -> None:
    tell(
        f"Hermes connects to {options.server} by itself, and uses this login only if it is routed."
    )
    try:
        planned = await api.route([options.server], True)
        tell(planned.diff)
        for note in planned.notes:
            tell(worded(note))
        confirm("Route it first?", options)
        for note in (await api.route([options.server])).notes:
            if note not in planned.notes:
                tell(worded(note))
    except PanelError as error:
        tell(error_text(error))


async def _take_pasted(api: ControlApi, name: str) -> None:
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str]()

    def read() -> None:
        # Not `sys.stdin`, whose lock a waiting thread would still hold when the program exits.
        with (
            contextlib.suppress(OSError, RuntimeError),
            open(os.dup(0), "rb", buffering=0) as stdin,
        ):
            for line in stdin:
                loop.call_soon_threadsafe(lines.put_nowait, line.decode(errors="replace"))

    threading.Thread(target=read, name="stdin", daemon=True).start()
    while True:
        if url := (await lines.get()).strip():
            try:
                await api.paste_login(name, url)
            except PanelError as error:
                tell(error_text(error))


async def _logout(api: ControlApi, options: Options) -> int:
    revoked = await api.logout(options.server)
    doubt = " The tokens are deleted here, but the provider did not confirm revoking them."
    text = f"Signed out of {options.server}.{'' if revoked else doubt}"
    return _done(text, options, server=options.server, revoked=revoked)
