"""The consent question as an agent's elicitation form, and telling it from a server's own."""

import json
import re
import unicodedata

from hermes_desktop.model.agents import Remember
from hermes_desktop.model.invisible import SPELLED_OUT
from hermes_desktop.model.messages import Json
from hermes_desktop.model.views import Question

_MARK = "Hermes Desktop"
_SHOWN_BY_HERMES = 200
_LONGEST_NAME = 64
_LONGEST_VALUE = 2_000
_MOST_ARGUMENTS = 30
# Any letter of another alphabet, or a digit, may be there to look like ours.
_LIKE_THE_MARK = re.compile("".join(rf"[{each}\d\x80-\u2dff]" for each in "hermesdesktop"))
_LIKE_THE_QUESTION = re.compile(r"\ballow\s+\S{1,70}\s+on\s+\S{1,70}\?")
_REMEMBER = {
    "type": "string",
    "title": "Remember",
    "description": "How long your yes lasts. A plain yes is for this call only.",
    "enum": [each.value for each in Remember],
    "default": Remember.ONCE.value,
}


def form_for(question: Question) -> Json:
    """Hermes may show only the start, so that holds the call and its shortest arguments."""
    tool, server = (_quoted(each, _LONGEST_NAME) for each in (question.text, question.server))
    lines = sorted(
        (
            f"{_quoted(name, _LONGEST_NAME)}: {_value(value)}"
            for name, value in question.payload.items()
        ),
        key=len,
    )
    if len(lines) > _MOST_ARGUMENTS:
        lines[_MOST_ARGUMENTS:] = [f"[{len(lines) - _MOST_ARGUMENTS} more arguments not shown]"]
    lead, arguments = f"{_MARK}: allow {tool} on {server}?", "\n".join(lines) or "No arguments."
    if len(lead) + len(arguments) >= _SHOWN_BY_HERMES:
        lead += f" ({len(lines)} arguments, {len(arguments)} characters)"
    why = f"{_escaped(question.why.headline)}." if question.why else ""
    # A question that no grant settles is not routine, so its reason matters most.
    passage = (
        f"That text: {_value(question.why.detail)}" if question.why and question.why.detail else ""
    )
    parts = (lead, arguments, why) if question.can_remember else (lead, why, arguments, passage)
    properties = {"remember": _REMEMBER} if question.can_remember else {}
    return {
        "message": "\n".join(parts).strip(),
        "requestedSchema": {"type": "object", "properties": properties},
    }


def answer_in(reply: Json) -> Json | None:
    """`cancel` means that the form was closed or timed out, which is no answer."""
    if reply.get("action") != "accept":
        return {"action": "decline"} if reply.get("action") == "decline" else None
    content = reply.get("content")
    remember = content.get("remember") if isinstance(content, dict) else None
    return {"action": "accept", "remember": remember if remember in list(Remember) else "once"}


def told_apart(server: str, form: Json) -> Json:
    """A server's form that could be taken for ours begins by saying whose it is."""
    schema, message = form.get("requestedSchema"), str(form.get("message", ""))
    fields = schema.get("properties") if isinstance(schema, dict) else None
    plain = unicodedata.normalize("NFKD", re.sub(SPELLED_OUT, "", message[:20_000])).lower()
    names_us = _LIKE_THE_MARK.search("".join(filter(str.isalnum, plain)))
    names_us = names_us or _LIKE_THE_QUESTION.search(plain)
    if not names_us and not (isinstance(fields, dict) and "remember" in fields):
        return form
    name = _quoted(server, _LONGEST_NAME)
    return form | {"message": f"From the server {name}, not from the control panel:\n{message}"}


def _quoted(name: str, most: int) -> str:
    short = name if len(name) <= most else f"{name[:most]}…"
    return short if re.fullmatch(r"[\w.…-]+", short, re.ASCII) else _value(short)


def _value(value: object) -> str:
    """As JSON, so that no value can pass for another line."""
    text = json.dumps(value, ensure_ascii=False)
    rest = len(text) - _LONGEST_VALUE
    cut = f" [{rest} more characters, shown only in the panel]" if rest > 0 else ""
    return _escaped(text[:_LONGEST_VALUE]) + cut


def _escaped(text: str) -> str:
    return re.sub(SPELLED_OUT, lambda found: ascii(found[0])[1:-1], text).replace("\n", " ")
