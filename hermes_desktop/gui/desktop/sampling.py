"""The endpoint that answers servers' sampling requests."""

import asyncio
from pathlib import Path
from typing import Any

import yaml
from PySide6.QtWidgets import QWidget

from hermes_desktop.config.read.plaintext import find_plaintext
from hermes_desktop.gui.browser import web_host
from hermes_desktop.gui.flows import Flows
from hermes_desktop.gui.forms.schema import mapping
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Notice
from hermes_desktop.gui.widgets.basic import button, captioned, column, line_edit, paragraph, row
from hermes_desktop.model.messages import Json, PanelError, say

_KEY = "sampling/api_key"


def _section(config: Path) -> Json:
    """`mcp.desktop.model` as typed. The service reports a file that cannot be read."""
    try:
        found: Any = yaml.safe_load(config.read_bytes())
    except (OSError, ValueError, RecursionError, yaml.YAMLError):
        return {}
    for key in ("mcp", "desktop", "model"):
        found = mapping(found).get(key)
    return {key: str(value) for key, value in mapping(found).items() if value}


class SamplingEndpoint(QWidget):
    def __init__(self, flows: Flows) -> None:
        super().__init__()
        self._flows = flows
        self._saved: Json = {}
        self._address = line_edit(tr("Base URL"), "http://127.0.0.1:8080/v1")
        self._model = line_edit(tr("Model"))
        self._key = line_edit(tr("API key"), secret=True)
        meaning = tr(
            "An OpenAI-compatible endpoint that answers servers which ask for a model. Left empty, "
            "Hermes' own base_url is used. The key goes to the keyring."
        )
        save = button(tr("Save endpoint"), lambda: flows.start(self._save))
        fields = row(captioned(self._model), captioned(self._key))
        self.setLayout(
            column(paragraph(meaning), captioned(self._address), fields, row(save, None))
        )

    async def load(self) -> None:
        saved = await asyncio.to_thread(_section, self._flows.home.config)
        if saved != self._saved:  # Other news must not wipe what is being typed.
            self._saved = saved
            self._address.setText(saved.get("base_url", ""))
            self._model.setText(saved.get("model", ""))
            self._key.setPlaceholderText(
                tr("Set; type to replace it") if "api_key" in saved else ""
            )

    async def _save(self) -> None:
        api, address = self._flows.session.api, self._address.text().strip()
        if address and not web_host(address) and not address.startswith("${"):
            raise PanelError(say("This is not a web address", "Start it with http:// or https://."))
        if find_plaintext("sampling", {"url": address}):
            raise PanelError(say("The address holds a secret", "Put that in the API key field."))
        before = self._saved.get("base_url", "")
        wanted = {"base_url": address, "model": self._model.text().strip()}
        if (web_host(address) or address) != (web_host(before) or before):
            await api.set_option(None, "model.api_key", None)  # It must not reach another host.
        for key, value in wanted.items():
            if value != self._saved.get(key, ""):
                await api.set_option(None, f"model.{key}", value or None)
        if secret := self._key.text().strip():
            await api.set_secret(_KEY, secret)
            await api.set_option(None, "model.api_key", f"${{keyring:{_KEY}}}")
            self._key.clear()
            self._flows.secrets_changed.emit()
        await self.load()
        self._flows.told.emit(Notice(Tone.GOOD, tr("The endpoint is saved")))
