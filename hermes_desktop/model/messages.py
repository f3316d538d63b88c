"""What we tell the user. Templates and values travel apart, so the window can translate."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from hermes_desktop.model.codes import Code

Json = dict[str, Any]


@dataclass(frozen=True)
class Message:
    """A cause and the next step. `title` and `advice` are literal `str.format` templates."""

    title: str
    advice: str = ""
    values: dict[str, str] = field(default_factory=dict, hash=False)
    detail: str = ""
    """Raw text from elsewhere, such as a server's stderr. Never translated."""
    code: Code = Code.NONE
    """Names the kind of fault, so that a front end can offer the matching action."""
    model_advice: str = ""
    """What a model is told in place of `advice`, which is for people. Never translated."""

    @property
    def headline(self) -> str:
        return self.title.format_map(self.values)

    @property
    def text(self) -> str:
        headline = self.headline
        stop = "" if headline.endswith((".", "?", "!")) else "."
        sentences = f"{headline}{stop} {self.advice.format_map(self.values)}".rstrip()
        return f"{sentences}\n{self.detail}" if self.detail else sentences

    @property
    def for_model(self) -> str:
        return replace(self, advice=self.model_advice or self.advice).text

    def cleaned(self, clean: Callable[[str], str]) -> "Message":
        """The value `link` is spared: it is there to be visited, and must stay whole."""
        values = {key: text if key == "link" else clean(text) for key, text in self.values.items()}
        return replace(self, values=values, detail=clean(self.detail))


def say(
    title: str,
    advice: str = "",
    /,
    *,
    code: Code = Code.NONE,
    detail: str = "",
    model_advice: str = "",
    **values: object,
) -> Message:
    """Build a message. Pass literals, never f-strings: translations are looked up by them."""
    texts = {key: str(value) for key, value in values.items()}
    return Message(title, advice, texts, detail, code, model_advice)


class PanelError(Exception):
    """A failure that the user can act on."""

    def __init__(self, message: Message) -> None:
        super().__init__(message.text)
        self.message = message


def failed_import(error: Exception) -> Message:
    return say(
        "A part of Hermes Desktop could not be loaded",
        "Install Hermes Desktop again, then run `hermes-desktop service stop`.",
        code=Code.SERVICE,
        detail=f"{type(error).__name__}: {error}",
    )
