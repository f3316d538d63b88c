"""Typing a secret, looking at one, and the passphrase of the encrypted file."""

from PySide6.QtWidgets import QApplication, QWidget

from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import tr
from hermes_desktop.gui.widgets.banner import Step
from hermes_desktop.gui.widgets.basic import add, button, captioned, line_edit, paragraph
from hermes_desktop.gui.widgets.texts import CodeView
from hermes_desktop.model.messages import Message, PanelError, say


class SecretDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, key: str) -> None:
        super().__init__(parent, tr("Set a secret"))
        self._session = session
        self._key = line_edit(tr("Key"), "github/GITHUB_TOKEN")
        self._key.setText(key)
        self._key.setReadOnly(bool(key))
        self._value = line_edit(tr("Value"), secret=True)
        meaning = tr(
            "The value stays hidden until you reveal it. Servers that use this key restart."
        )
        add(self.body, paragraph(meaning), captioned(self._key), captioned(self._value), None)
        self.offer(tr("Save"), self._save)
        (self._value if key else self._key).setFocus()

    async def _save(self) -> None:
        key, value = self._key.text().strip(), self._value.text()
        if not (key and value):
            raise PanelError(say("A secret needs a key and a value", "Fill in both."))
        await self._session.api.set_secret(key, value)


class RevealDialog(Dialog):
    def __init__(self, parent: QWidget, key: str, value: str) -> None:
        super().__init__(parent, key)
        view = CodeView(tr("Value"), value)
        view.set_height_in_lines(4)
        add(self.body, paragraph(tr("The timeline notes each time that a value is shown.")), view)
        add(self.buttons, button(tr("Copy"), lambda: QApplication.clipboard().setText(value)))
        self.cancel.setText(tr("Close"))
        self.cancel.setFocus()


class PassphraseDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, *, creating: bool) -> None:
        title = tr("Keep secrets in an encrypted file") if creating else tr("Unlock your secrets")
        super().__init__(parent, title)
        self._session = session
        self._passphrase = line_edit(tr("Passphrase"), secret=True)
        self._again = line_edit(tr("Passphrase again"), secret=True) if creating else None
        meaning = tr(
            "The passphrase is needed each time the service starts, and cannot be recovered."
        )
        add(self.body, paragraph(meaning), captioned(self._passphrase))
        if self._again:
            add(self.body, captioned(self._again))
        self.offer(tr("Use this passphrase") if creating else tr("Unlock"), self._unlock)
        self._passphrase.setFocus()

    def steps_for(self, problem: Message, dialog: Dialog) -> tuple[Step, ...]:
        return ()  # This dialog is the step.

    async def _unlock(self) -> None:
        passphrase = self._passphrase.text()
        if not passphrase:
            raise PanelError(say("The passphrase is empty", "Type one."))
        if self._again and self._again.text() != passphrase:
            raise PanelError(say("The two passphrases differ", "Type them again."))
        await self._session.api.unlock_vault(passphrase)
