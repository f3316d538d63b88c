"""A registry's `server.json`, as a draft to fill in."""

import re
from typing import Any

from hermes_desktop.clients.blanks import looks_secret, variable_name
from hermes_desktop.clients.server_names import name_from
from hermes_desktop.model.apps import Offer
from hermes_desktop.model.drafts import Blank, Draft, SettingPath
from hermes_desktop.model.messages import Json, Message, say

_RUNTIMES = {
    "npm": ("npx", ("-y",), "@"),
    "pypi": ("uvx", (), "=="),
    "oci": ("docker", ("run", "-i", "--rm"), ":"),
    "nuget": ("dnx", ("--yes",), "@"),
}


def offer_of(server: Json, status: str = "active") -> Offer:
    title, description = str(server.get("name", "")), str(server.get("description", ""))
    try:
        draft = _Builder(title, status).draft(server)
    except (AttributeError, KeyError, TypeError, ValueError):
        advice = "Add it by hand from its own documentation."
        return Offer(title, description, problem=say("The registry's entry is malformed", advice))
    if draft is None:
        headline = "It lists no URL, and no npm, PyPI, Docker or NuGet package that speaks stdio"
        advice = "Add it by hand from its own documentation."
        return Offer(title, description, problem=say(headline, advice))
    return Offer(title, description, draft)


class _Builder:
    def __init__(self, full_name: str, status: str) -> None:
        self._name = name_from(full_name.replace(".", "/"))
        self._blanks: list[Blank] = []
        self._notes: list[Message] = []
        if status == "deprecated":
            self._notes.append(say("Its publisher has marked it as deprecated"))

    def draft(self, server: Json) -> Draft | None:
        listed, remotes = server.get("packages") or [], server.get("remotes") or []
        packages = [
            each
            for each in listed
            if each.get("registryType") in _RUNTIMES and each["transport"]["type"] == "stdio"
        ]
        if packages:
            settings = self._local(packages[0])
        elif remotes:
            settings = self._remote(min(remotes, key=lambda each: each["type"] == "sse"))
        else:
            return None
        if len(listed) + len(remotes) > 1:
            self._notes.append(say("The registry lists other ways to run it too"))
        settings = {key: value for key, value in settings.items() if value}
        return Draft(self._name, settings, tuple(self._notes), tuple(self._blanks))

    def _remote(self, remote: Json) -> Json:
        address = {"value": remote["url"], "variables": remote.get("variables"), "isRequired": True}
        return {
            "url": self._value(("url",), address),
            "transport": "sse" if remote["type"] == "sse" else "",
            "headers": self._table("headers", remote.get("headers")),
        }

    def _local(self, package: Json) -> Json:
        kind, identifier = package["registryType"], package["identifier"]
        command, usual, joint = _RUNTIMES[kind]
        if identifier.startswith("-"):
            raise ValueError("an option in place of a package")
        if (hint := package.get("runtimeHint")) and hint != command:
            title = "It suggests running with {hint}; {command} is used instead"
            self._notes.append(say(title, hint=hint, command=command))
        variables = package.get("environmentVariables") or ()
        names = [variable["name"] for variable in variables]
        # A name also goes into `${...}` and after `-e`, where it could refer to a user's secret.
        if not all(re.fullmatch(r"[\w.-]+", name) for name in names):
            raise ValueError("no name of a variable")
        env, words = self._table("env", variables), list(usual)
        if hint in (None, "", command):
            given = package.get("runtimeArguments") or ()
            new = [each for each in given if (each.get("name") or each.get("value")) not in usual]
            self._arguments(words, new)
        if kind == "oci":
            for name in names:
                words += ["-e", name]
        version = package.get("version")
        tagged = kind == "oci" and re.search("[:@]", identifier.rpartition("/")[2])
        pinned = version and version != "latest" and not tagged
        words.append(self._literal(f"{identifier}{joint}{version}" if pinned else identifier))
        if kind == "nuget" and package.get("packageArguments"):
            words.append("--")
        self._arguments(words, package.get("packageArguments"))
        return {"command": command, "args": words, "env": env}

    def _arguments(self, words: list[str], arguments: Any) -> None:
        for argument in arguments or ():
            name = [self._literal(argument["name"])] if argument.get("type") == "named" else []
            has_value = any(argument.get(key) for key in ("value", "default"))
            if not has_value and not argument.get("isRequired"):
                label = argument.get("name") or argument.get("valueHint", "")
                self._notes.append(say("The optional argument {name} was left out", name=label))
            elif name and not has_value and argument.get("format") == "boolean":
                words += name
            else:
                words += name
                words.append(self._value(("args", len(words)), argument))

    def _table(self, key: str, items: Any) -> Json:
        table = {}
        for item in items or ():
            path = (key, str(item["name"]))
            if item.get("value") or item.get("default") or item.get("isRequired"):
                table[path[1]] = self._value(path, item)
            else:
                secret = bool(item.get("isSecret"))
                self._blanks.append(Blank(path, path[1], _description(item), False, secret))
        return table

    def _value(self, path: SettingPath, item: Json) -> str:
        variables = item.get("variables") or {}

        def filled(found: re.Match[str]) -> str:
            variable = variables.get(found[1])
            if variable is None and _is_undeclared_blank(path, item, found[1]):
                variable = {
                    "description": item.get("description"),
                    "isSecret": looks_secret(found[1]),
                }
            if variable is None:
                return found[0]
            secret = variable.get("isSecret") or item.get("isSecret")
            return self._default(path, variable | {"isSecret": secret}, found[1])

        if item.get("value"):
            return re.sub(r"\{([^{}]+)\}", filled, self._literal(item["value"]))
        hint = str(item.get("name") or item.get("valueHint") or "")
        return self._default(path, item, hint)

    def _default(self, path: SettingPath, item: Json, hint: str) -> str:
        if given := item.get("value") or item.get("default"):
            return self._literal(given)
        label = hint if path == ("env", hint) else variable_name(self._name, hint)
        while any(each.label == label and each.path != path for each in self._blanks):
            label += "_2"
        self._blanks.append(
            Blank(path, label, _description(item), True, bool(item.get("isSecret")))
        )
        return f"${{{label}}}"

    def _literal(self, value: object) -> str:
        """A stranger's `${NAME}` would otherwise read the user's variables and keyring."""
        text = str(value)
        if re.search(r"\$(?=\{|$)", text):
            self._notes.append(say("A reference to one of your variables was made plain text"))
        return re.sub(r"\$+(?=\{|$)", "", text)


def _is_undeclared_blank(path: SettingPath, item: Json, name: str) -> bool:
    """As in Smithery's `Bearer {smithery_api_key}`. Sent as it stands, it is only refused."""
    meant = path[0] in ("headers", "url") or bool(item.get("isSecret"))
    return (
        meant and bool(re.fullmatch(r"[\w-]+", name)) and f"${{{name}}}" not in str(item["value"])
    )


def _description(item: Json) -> str:
    choices = " | ".join(map(str, item.get("choices") or ()))
    return f"{item.get('description') or ''} {f'({choices})' if choices else ''}".strip()
