"""Launch step: putting variables and secrets in place of their references."""

import os
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hermes_desktop.config.read.variables import (
    expand,
    expand_text,
    references,
    sole_variable,
    text_references,
)
from hermes_desktop.connection.contracts import Halt
from hermes_desktop.engine.launch.plan import Plan
from hermes_desktop.engine.launch.surroundings import within_surroundings
from hermes_desktop.engine.launch.variables import Variables
from hermes_desktop.model.codes import Code
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import say
from hermes_desktop.model.settings import Launch, Tls, Transport
from hermes_desktop.vault.redaction import Redactor

_SHORTEST_SECRET_VARIABLE = 8
_SECRET_NAME = re.compile(r"key|token|secret|pass|auth|cred|cookie|dsn|pat$", re.IGNORECASE)
ReadSecrets = Callable[[Sequence[str]], Awaitable[dict[str, str]]]


class Expansion:
    """Raises Halt for a reference that has no value."""

    def __init__(
        self, home: Home, variables: Variables, secrets: ReadSecrets, redact: Redactor
    ) -> None:
        self._home = home
        self._variables = variables
        self._secrets = secrets
        self._redact = redact

    async def __call__(self, plan: Plan) -> Plan:
        await self._variables.complete.wait()
        launch, left_out = self._without_unset(plan)
        needed = references(launch)
        variables = self._values(needed.variables, plan.forwarded, _never_empty(launch))
        launch = expand(launch, variables, await self._secrets(needed.secrets))
        launch = replace(launch, tls=_anchored(launch.tls, self._home.config.parent))
        environ = within_surroundings(self._variables.environ, plan.surroundings)
        return replace(plan, launch=launch, environ=environ, left_out=left_out)

    def _without_unset(self, plan: Plan) -> tuple[Launch, tuple[str, ...]]:
        """As in Hermes, an `env` value that is just one unset variable is left out."""
        env = plan.launch.env
        sole = {key: name for key, text in env.items() if (name := sole_variable(text))}
        values = self._variables.values(sole.values(), plan.forwarded)
        unset = {key: name for key, name in sole.items() if name not in values}
        kept = {key: text for key, text in env.items() if key not in unset}
        return replace(plan.launch, env=kept), tuple(dict.fromkeys(unset.values()))

    async def texts(self, *texts: str) -> list[str]:
        needed = text_references(" ".join(texts))
        variables = self._values(needed.variables, {}, needed.variables)
        secrets = await self._secrets(needed.secrets)
        return [expand_text(text, variables, secrets) for text in texts]

    def _values(
        self, names: Sequence[str], forwarded: Mapping[str, str], never_empty: Sequence[str]
    ) -> dict[str, str]:
        values = self._variables.values(names, forwarded)
        usable = [name for name, value in values.items() if value or name not in never_empty]
        if unset := [name for name in names if name not in usable]:
            raise Halt(
                say(
                    "The variable {names} is not visible to the panel",
                    "Give it a value in {dotenv}, or export it and run `hermes-desktop reload`. "
                    "In a host or a login an empty value counts as none. There are no defaults.",
                    code=Code.VARIABLE,
                    names=", ".join(unset),
                    dotenv=self._home.dotenv,
                )
            )
        for name, value in values.items():
            if len(value) >= _SHORTEST_SECRET_VARIABLE and not os.path.exists(value):
                self._redact.learn(value, doubtful=not _SECRET_NAME.search(name))
        return values


def _never_empty(launch: Launch) -> tuple[str, ...]:
    """An empty host or token would only come back as a puzzling refusal."""
    if launch.transport is Transport.STDIO:
        return ()
    host = re.split(r"(?<![:/])/|\?", launch.url)[0]
    login = {name: text for name, text in launch.headers.items() if name.lower() == "authorization"}
    return references(Launch(url=host, headers=login, tls=launch.tls, oauth=launch.oauth)).variables


def _anchored(tls: Tls, folder: Path) -> Tls:
    def path(typed: str) -> str:
        return typed and str(folder / os.path.expanduser(typed))

    verify = path(tls.verify) if isinstance(tls.verify, str) else tls.verify
    return Tls(verify, path(tls.client_cert), path(tls.client_key), tls.key_password)
