"""From an offer to a connected server: the steps that the window and the command line share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from hermes_desktop.control.api import ControlApi
from hermes_desktop.model.apps import Offer
from hermes_desktop.model.codes import Code
from hermes_desktop.model.drafts import Draft, fill
from hermes_desktop.model.installs import InstallReview, InstallStage
from hermes_desktop.model.messages import Message, PanelError, say
from hermes_desktop.model.views import ServerView, State


class Guide(Protocol):
    """The front end's part."""

    def begins(self, step: Message) -> None: ...

    async def agrees(self, review: InstallReview) -> bool:
        """Answer what the review's stage asks."""

    async def sign_in(self, server: str) -> None: ...


@dataclass(frozen=True)
class Added:
    server: ServerView
    review: InstallReview | None
    """Of the install, if it was locked."""
    notes: tuple[Message, ...]


def answered(draft: Draft, name: str, answers: Mapping[str, str], *, confine: bool) -> Draft:
    """`answers` go by label. Blanks without one stay open."""
    if not confine:
        settings = {key: value for key, value in draft.settings.items() if key != "desktop"}
        blanks = tuple(each for each in draft.blanks if each.path[0] != "desktop")
        draft = replace(draft, settings=settings, blanks=blanks)
    given = {each: answers.get(each.label, "").strip() for each in draft.blanks}
    return replace(fill(draft, given), name=name.strip())


def check_answers(draft: Draft, answers: Mapping[str, str]) -> None:
    if not all(answers.get(label, "").strip() for label in draft.missing):
        raise PanelError(say("A value is missing", "Fill in each field that says Required."))


def folder_labels(offer: Offer) -> list[str]:
    """The catalogue gives each folder an example in the user's home."""
    examples = offer.facts.examples if offer.facts else {}
    return [label for label, example in examples.items() if example.startswith("~/")]


async def with_full_folders(
    api: ControlApi, offer: Offer, answers: Mapping[str, str]
) -> dict[str, str]:
    """Not every server expands `~`, and only the service knows the machine that it runs on."""
    typed = {label: answers.get(label, "").strip() for label in folder_labels(offer)}
    return {**answers, **{label: await api.full_folder(t) for label, t in typed.items() if t}}


class Adding:
    """After a failure, `run` goes on from the step that failed.

    The server is saved switched off, so that none of its code runs before the malware check.
    """

    def __init__(self, draft: Draft, *, route: bool, lock: bool) -> None:
        self.name = draft.name
        self.is_switched_on = False
        self._draft, self._route, self._lock = draft, route, lock
        self.is_saved = False
        self._earlier_secrets: set[str] | None = None
        self._review: InstallReview | None = None
        self._ticket = ""
        self._notes: list[Message] = []

    async def run(self, api: ControlApi, guide: Guide) -> Added:
        if not self.is_saved:
            guide.begins(say("Saving {server}…", server=self.name))
            await self._save(api)
        if self.is_switched_on:
            await api.restart(self.name)
        else:
            await self._guard(api, guide)
        server = await self._connect(api, guide)
        notes = {note.text: note for note in (*self._notes, *filter(None, [server.hint]))}
        return Added(server, self._review, tuple(notes.values()))

    async def take_back(self, api: ControlApi) -> None:
        """Remove the entry, with the lock, the login and the secrets that came with it."""
        if self._ticket:
            await api.discard_install(self._ticket)
        if server := await self._view(api) if self.is_saved else None:
            if server.login and server.login.signed_in:
                await api.logout(self.name)
            if self._review:  # Switched off first, or it would start again without its lock.
                await api.set_enabled(self.name, False)
                await api.unlock(self.name)
            await api.remove(self.name)
        if self._earlier_secrets is not None:
            for each in await api.secrets():
                ours = each.key.startswith(f"{self.name}/") and not each.servers
                if ours and each.key not in self._earlier_secrets:
                    await api.remove_secret(each.key)
        self.is_saved, self._earlier_secrets = False, None

    async def _save(self, api: ControlApi) -> None:
        if any(await api.clashes([self.name])):
            title = "There is already a server named {name}"
            raise PanelError(say(title, "Pick another name.", code=Code.DUPLICATE, name=self.name))
        if self._draft.to_vault:
            self._earlier_secrets = {each.key for each in await api.secrets() if each.stored}
        settings = self._draft.settings | {"enabled": False}
        self.is_saved = True  # A save that is cancelled here may still reach the file.
        try:
            saved = await api.save([replace(self._draft, settings=settings)])
        except PanelError:
            self.is_saved = False
            raise
        # That it is routed is no news to someone who asked for that.
        self._notes += (n for n in saved.notes if not (self._route and n.code is Code.ROUTE))

    async def _guard(self, api: ControlApi, guide: Guide) -> None:
        if self._route and not (await api.panel()).list_form:
            await api.route([self.name])
        if self._lock and self._review is None:
            await self._install(api, guide)
        await api.set_enabled(self.name, True)
        self.is_switched_on = True

    async def _install(self, api: ControlApi, guide: Guide) -> None:
        installing = say("Installing it, and checking it for malware…")
        guide.begins(installing)
        review = await api.stage_install(self.name)
        self._ticket = review.ticket
        while review.stage is not InstallStage.READY:
            agreed = await guide.agrees(review)
            guide.begins(installing)
            review = await api.continue_install(review.ticket, agreed)
        self._notes += (await api.finish_install(review.ticket)).notes
        self._review, self._ticket = review, ""

    async def _connect(self, api: ControlApi, guide: Guide) -> ServerView:
        server = await self._settled(api, guide)
        if server.state is State.NEEDS_LOGIN:
            await guide.sign_in(self.name)
            server = await self._settled(api, guide)
        if server.state is not State.CONNECTED:
            title, advice = "{server} did not connect", "Try again, or look at its log."
            raise PanelError(server.problem or say(title, advice, server=self.name))
        return server

    async def _settled(self, api: ControlApi, guide: Guide) -> ServerView:
        guide.begins(say("Connecting to {server}…", server=self.name))
        await api.look([self.name], True)
        if (server := await self._view(api)) is None:
            raise PanelError(say("{server} was removed meanwhile", server=self.name))
        return server

    async def _view(self, api: ControlApi) -> ServerView | None:
        return next((each for each in await api.servers() if each.name == self.name), None)
