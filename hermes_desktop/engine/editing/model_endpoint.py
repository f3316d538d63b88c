"""The endpoint that answers servers' sampling requests, as one form."""

import re
import uuid
from contextlib import suppress

from hermes_desktop.config.edit import edits
from hermes_desktop.config.edit.model_key import dropped_key_note
from hermes_desktop.config.read.plaintext import find_plaintext
from hermes_desktop.config.yaml.document import load
from hermes_desktop.engine.editing.editor import Editor
from hermes_desktop.engine.editing.masking import masked
from hermes_desktop.engine.secrets.store import Secrets
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.views import EditResult, EndpointView
from hermes_desktop.vault.redaction import MASK

_KEY = "sampling/api_key"
_ADDRESS = re.compile(r"(?i)https?://[^\s/?#:]|\$\{")


def address_problem(base_url: str) -> Message | None:
    if base_url and not _ADDRESS.match(base_url):
        return say("This is not a web address", "Start it with http:// or https://.")
    if MASK in base_url or find_plaintext("sampling", {"url": base_url}):
        return say("The address holds a secret", "Put that in the API key field.")
    return None


class EndpointForm:
    def __init__(self, editor: Editor, secrets: Secrets) -> None:
        self._editor = editor
        self._secrets = secrets

    async def view(self) -> EndpointView:
        typed = _typed(await self._editor.text())
        address = masked("sampling", {"url": typed.get("base_url", "")})["url"]
        return EndpointView(address, typed.get("model", ""), "api_key" in typed)

    async def save(self, base_url: str, model: str, api_key: str) -> EditResult:
        if problem := address_problem(base_url):
            raise PanelError(problem)
        if MASK in api_key:
            advice = "Type the whole value again, with the secret in it."
            raise PanelError(say("{place} still holds a masked secret", advice, place="api_key"))
        wanted = {"base_url": base_url, "model": model}
        if api_key:
            wanted["api_key"] = f"${{keyring:{await self._store(api_key, wanted)}}}"
        label = say("Set the sampling endpoint")
        return await self._editor.apply(lambda text: _with(text, wanted), label)

    async def _store(self, api_key: str, wanted: dict[str, str]) -> str:
        text, key = await self._editor.text(), _KEY
        # Under the old name the new key would go to the old host: until the edit, and after undo.
        if dropped_key_note(text, _with(text, wanted)):
            key = f"{_KEY}_{uuid.uuid4().hex[:6]}"
        await self._secrets.set(key, api_key)
        return key


def _typed(text: str) -> dict[str, str]:
    """The panel reports a file that does not parse."""
    with suppress(PanelError):
        section = load(text).root.find("mcp", "desktop", "model")
        if section and isinstance(found := section.data(), dict):
            return {key: str(value) for key, value in found.items() if value}
    return {}


def _with(text: str, wanted: dict[str, str]) -> str:
    for key, value in wanted.items():
        if value != _typed(text).get(key, ""):
            text = edits.set_option(text, None, f"model.{key}", value or None)
    return text
