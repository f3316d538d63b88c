"""Locking or updating a server: the questions on the way, and the review."""

from collections.abc import Awaitable, Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui import evidence
from hermes_desktop.gui.dialogs.base import Dialog
from hermes_desktop.gui.session import Session
from hermes_desktop.gui.text import render, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.banner import Banner, Notice
from hermes_desktop.gui.widgets.basic import (
    add,
    button,
    clear,
    column,
    fill_height,
    heading,
    progress_bar,
    row,
    scrolling,
)
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.installs import InstallReview, InstallStage
from hermes_desktop.model.views import EditResult

_MOST_CHANGES = 60


class InstallDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, server: str, version: str) -> None:
        """With a version, a server that is locked is updated."""
        locked = server in session.servers and session.servers[server].lock.version
        title = tr("Update {server}") if version and locked else tr("Lock {server}")
        super().__init__(parent, title.format(server=server), width=700, height=480)
        self.made: EditResult | None = None
        self._session, self._ticket = session, ""
        self._progress = progress_bar(tr("Installing"))
        self._content, self._choices = column(margins=(0, 0, 8, 0)), row()
        add(self.body, self._progress, fill_height(scrolling(self._content), 160))
        add(self.buttons, self._choices)
        self.cancel.setFocus()
        self._step(lambda: session.api.stage_install(server, version))

    async def run(self) -> EditResult | None:
        await self.ask()
        if self._ticket and not self.made:
            self._session.act(lambda api: api.discard_install(self._ticket))
        return self.made

    def _step(self, work: Callable[[], Awaitable[InstallReview]]) -> None:
        async def advance() -> None:
            try:
                review = await work()
            finally:
                self._progress.hide()
                clear(self._content)
            self._ticket = review.ticket
            self._present(review)

        clear(self._choices)
        clear(self._content)
        waiting = tr("It is being installed and checked. The running server is not touched.")
        add(self._content, Block(waiting), None)
        self._progress.show()
        self.attempt(advance)

    def _answer(self, agreed: bool) -> None:
        self._step(lambda: self._session.api.continue_install(self._ticket, agreed))

    async def _switch(self) -> None:
        self.made = await self._session.api.finish_install(self._ticket)
        self.accept()

    def _present(self, review: InstallReview) -> None:
        add(self._content, *summary(review))
        if review.stage is not InstallStage.READY:
            add(self._content, *question(review))
            add(self._choices, *answers(review, self._answer))
        else:
            add(self._content, *_changes(review), *findings(review), *_dependencies(review))
            verb = tr("Switch to {version}") if review.is_update else tr("Lock at {version}")
            switch = partial(self.attempt, self._switch)
            add(self._choices, button(verb.format(version=review.version), switch, "primary"))
        add(self._content, None)


def question(review: InstallReview) -> list[QWidget]:
    """What an install that is not ready asks."""
    if review.stage is InstallStage.SCRIPTS:
        meaning = tr("These packages want to run code in order to install. Many work without.")
        return [Block(meaning), Block("\n".join(review.scripts), mono=True)]
    failure = [Banner(Notice.of(review.failure, Tone.WARN))] if review.failure else []
    return [*failure, Block(tr("It may need its secrets, folders or network in order to start."))]


def answers(review: InstallReview, give: Callable[[bool], object]) -> list[QWidget]:
    if review.stage is InstallStage.SECRETS:
        return [button(tr("Try with real settings"), partial(give, True))]
    skip = [button(tr("Skip scripts"), partial(give, False))] if review.can_skip_scripts else []
    return [*skip, button(tr("Run scripts"), partial(give, True))]


def summary(review: InstallReview) -> list[QWidget]:
    versions = f"{review.replaces} → {review.version}" if review.is_update else review.version
    count = tr_n("{n} package", "{n} packages", review.package_count)
    parts: list[QWidget] = [
        Block(Run(f"{review.package} {versions}", bold=True)),
        Block(*evidence.malware(review.malware), Run(f" · {count}", Tone.MUTED)),
    ]
    if review.conditions:
        parts.append(Block(Run(render(review.conditions).title, Tone.MUTED)))
    return parts


def _changes(review: InstallReview) -> list[QWidget]:
    count = tr_n("It lists {n} tool.", "It lists {n} tools.", review.tool_count)
    same = tr("None has changed.") if review.replaces and not review.changes else ""
    parts: list[QWidget] = [heading(tr("Tools")), Block(f"{count} {same}")]
    for change in review.changes[:_MOST_CHANGES]:
        word = Run(f" · {evidence.change_word(change.kind)}", Tone.MUTED)
        parts += [Block(Run(change.tool, bold=True), word), Block(*evidence.difference(change))]
    if rest := ", ".join(each.tool for each in review.changes[_MOST_CHANGES:]):
        parts.append(Block(tr("These differ too: {tools}").format(tools=rest)))
    return parts


def findings(review: InstallReview) -> list[QWidget]:
    if not review.findings:
        return []
    subjects = ", ".join(dict.fromkeys(each.rpartition(":")[2] for each, _ in review.findings))
    found = [finding for _, finding in review.findings]
    title = Block(Run(f"▲ {subjects}", Tone.WARN, bold=True))
    passages = evidence.passages(evidence.by_place(found))
    return [heading(tr("Suspicious text")), title, *passages, Block(*evidence.reasons(found))]


def _dependencies(review: InstallReview) -> list[QWidget]:
    lines = [
        f"{each.name}  {each.before or tr('new')} → {each.after or tr('removed')}"
        for each in review.dependencies
    ]
    return [heading(tr("Packages")), Block("\n".join(lines), mono=True)] if lines else []
