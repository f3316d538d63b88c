"""The endpoint that answers servers' sampling requests."""

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui.controller import Controller
from hermes_desktop.gui.text import render, tr
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Notice
from hermes_desktop.gui.widgets.basic import button, captioned, column, line_edit, paragraph, row
from hermes_desktop.model.views import EndpointView


class SamplingEndpoint(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._saved = EndpointView()
        self._address = line_edit(tr("Base URL"), "http://127.0.0.1:8080/v1")
        self._model = line_edit(tr("Model"))
        self._key = line_edit(tr("API key"), secret=True)
        meaning = tr(
            "An OpenAI-compatible endpoint that answers servers which ask for a model. Left empty, "
            "Hermes' own base_url is used. The key goes to the keyring."
        )
        save = button(tr("Save endpoint"), lambda: controller.start(self._save))
        fields = row(captioned(self._model), captioned(self._key))
        self.setLayout(
            column(paragraph(meaning), captioned(self._address), fields, row(save, None))
        )

    async def load(self) -> None:
        saved = await self._controller.session.api.model_endpoint()
        if saved != self._saved:  # Other news must not wipe what is being typed.
            self._saved = saved
            self._address.setText(saved.base_url)
            self._model.setText(saved.model)
            self._key.setPlaceholderText(tr("Set; type to replace it") if saved.has_key else "")

    async def _save(self) -> None:
        address, model, key = (f.text().strip() for f in (self._address, self._model, self._key))
        result = await self._controller.session.api.set_model_endpoint(address, model, key)
        if key:
            self._key.clear()
            self._controller.secrets_changed.emit()
        await self.load()
        notes = " ".join(render(note).title for note in result.notes)
        self._controller.told.emit(
            Notice(Tone.WARN if notes else Tone.GOOD, tr("The endpoint is saved"), notes)
        )
