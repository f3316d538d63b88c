"""All wording passes through here: translation, and making foreign text safe to show."""

import gettext
import html
import json
import re
from datetime import date, datetime
from functools import cache
from typing import Any, NamedTuple

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

from hermes_desktop.gui.advice import for_the_window
from hermes_desktop.model.agents import PANEL_CALLER
from hermes_desktop.model.invisible import SPELLED_OUT, read_tags
from hermes_desktop.model.messages import Message
from hermes_desktop.model.relay_words import HERMES_AGENT
from hermes_desktop.model.resources import resource

LINE_SUFFIX = " (line {line})"
_HIDDEN = re.compile(SPELLED_OUT)


@cache
def _translations() -> gettext.NullTranslations:
    """The chosen language's catalogue, which the build compiles from `translations/*.po`."""
    locale = QLocale()
    simplified = locale.script() is QLocale.Script.SimplifiedHanScript
    for name in ("zh_CN" if simplified else locale.name(), locale.name().partition("_")[0]):
        if (compiled := resource("translations", f"{name}.mo")).is_file():
            with compiled.open("rb") as file:
                return gettext.GNUTranslations(file)
    return gettext.NullTranslations()


def use_language(name: str) -> None:
    """Word all that is built from now on in this language; "" is the system's."""
    QLocale.setDefault(QLocale(name) if name else QLocale.system())
    _translations.cache_clear()
    if app := QCoreApplication.instance():
        for earlier in app.findChildren(QTranslator):
            app.removeTranslator(earlier)
        qts_own = QTranslator(app)
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if _translations().info() and qts_own.load(QLocale(), "qtbase", "_", folder):
            app.installTranslator(qts_own)


def translate(sentence: str) -> str:
    """For fixed sentences that the service sends, such as a finding's reason."""
    return sentence and _translations().gettext(sentence)  # For "", gettext gives its header.


def tr(literal: str) -> str:
    """Pass a literal, and format its named placeholders afterwards."""
    return translate(literal)


def tr_n(singular: str, plural: str, n: int) -> str:
    """Like `tr`, with `{n}` filled in."""
    return _translations().ngettext(singular, plural, n).replace("{n}", f"{n:,}")


class Rendered(NamedTuple):
    title: str
    advice: str
    detail: str


def render(message: Message) -> Rendered:
    # Any title may end in a line number, so that part is translated by itself.
    title = message.title.removesuffix(LINE_SUFFIX)
    line = translate(LINE_SUFFIX) if title != message.title else ""
    values = {k: translate(v) if k == "setting" else v for k, v in message.values.items()}
    return Rendered(
        (translate(title) + line).format_map(values),
        translate(for_the_window(message.advice)).format_map(values),
        message.detail,
    )


def worded(message: Message | None) -> str:
    """All of a message as one text."""
    return "\n".join(filter(None, render(message))) if message else ""


def visible(text: str, limit: int = 20_000) -> str:
    """Spell out what would be invisible or would reorder its neighbours, and cap the length."""
    shown = _HIDDEN.sub(_spell_out, text[:limit].replace("\r\n", "\n"))
    if len(text) <= limit:
        return shown
    rest = tr_n("{n} more character", "{n} more characters", len(text) - limit)
    return f"{shown}… ⟨{rest}⟩"


def _spell_out(match: re.Match[str]) -> str:
    found = match.group()
    if match["tags"]:
        return tr("⟨hidden: {text}⟩").format(text=read_tags(found))
    return f"⟨U+{ord(found[0]):04X}" + (f" ×{len(found)}⟩" if len(found) > 1 else "⟩")


def one_line(text: str, limit: int = 300) -> str:
    return re.sub(r"\s+", " ", visible(text[:limit])) + ("…" if len(text) > limit else "")


def tooltip(text: str) -> str:
    """Tooltips guess at HTML and have no plain mode, so hand them escaped HTML."""
    escaped = html.escape(visible(text, 600))
    return f'<p style="white-space:pre-wrap">{escaped}</p>' if text else ""


def no_mnemonic(text: str) -> str:
    return one_line(text).replace("&", "&&")


def client_name(client: str) -> str:
    """Agents name themselves; only the service's words for this program and Hermes differ."""
    return {PANEL_CALLER: tr("panel"), HERMES_AGENT: "Hermes"}.get(client, client)


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def about_tokens(count: int) -> str:
    return tr_n("≈ {n} token", "≈ {n} tokens", count)


def duration(seconds: float) -> str:
    whole = max(0, round(seconds))
    if whole < 120:
        return tr("{seconds} s").format(seconds=whole)
    return tr("{minutes} min").format(minutes=whole // 60)


def milliseconds(amount: float) -> str:
    if amount >= 1000:
        return tr("{seconds} s").format(seconds=f"{amount / 1000:.1f}")
    return tr("{amount} ms").format(amount=f"{amount:.{0 if amount >= 10 else 1}f}")


def moment(when: float) -> str:
    """Like `clock` and as short, to the second for today."""
    local = datetime.fromtimestamp(when)
    return local.strftime("%H:%M:%S" if local.date() == date.today() else "%m-%d %H:%M")


def clock(when: float) -> str:
    """The time of day, with the date unless it is today."""
    try:
        local = datetime.fromtimestamp(when)
    except (OverflowError, OSError, ValueError):  # A provider can name any expiry.
        return tr("a distant date")
    return local.strftime("%H:%M" if local.date() == date.today() else "%Y-%m-%d %H:%M")
