"""Reading the settings that guard calls. A slip in one gets a note, and never opens the guard."""

from dataclasses import replace

from hermes_desktop.config.read.fields import Fields, flag_value
from hermes_desktop.model.codes import Code
from hermes_desktop.model.entry_words import NO_TOOL, is_pattern
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.selection import WRITES, Selection
from hermes_desktop.model.settings import ALL, NOTHING, ScreenMode, ToolFilter

TOOLS_KEYS = ("include", "exclude", "resources", "prompts")


def read_hold(desktop: Fields, default: bool) -> bool:
    return desktop.flag("hold", default, unclear=True)


def read_screen_mode(desktop: Fields) -> ScreenMode:
    if (node := desktop.node("screen_results")) is None:
        return ScreenMode.WARN
    if flag_value(word := node.text.strip().lower()) is False:  # YAML reads a bare `off` so.
        return ScreenMode.OFF
    if word not in list(ScreenMode):
        title = "{key} is not a known one (line {line})"
        desktop.note("screen_results", say(title, "It counts as guard. Use off, warn or guard."))
        return ScreenMode.GUARD
    return ScreenMode(word)


def read_ask(desktop: Fields) -> Selection:
    node = desktop.node("ask")
    if node is None:
        return NOTHING
    if node.kind == "scalar" and (_is_flag(desktop, "ask") or not isinstance(node.value, str)):
        asks = flag_value(node.text) is not False
        title = "{key} takes a list of tools (line {line})"
        desktop.note(
            "ask",
            say(title, 'Every tool asks first until you write ["*"] or [one, two].')
            if asks
            else say(title, "No tool asks first. Write [one, two], or remove the key."),
        )
        return ALL if asks else NOTHING
    if any(each.real.kind != "scalar" for each in node.children) or node.kind == "map":
        desktop.note(
            "ask", say("{key} takes a list of tools (line {line})", "Write it as [one, two].")
        )
    names = _separate_names(desktop, "ask")
    # In [one two] the comma may be missing, or the tool's name may hold a space. Both ask.
    bare = [each.real.text for each in node.children if not each.real.style]
    words = [word for name in names if name in bare and " " in name for word in name.split()]
    if words:
        desktop.note(
            "ask",
            say(
                "{key} has a space in a name (line {line})",
                "Put a comma between two tools, and quotes around a name that holds a space.",
            ),
        )
    # In another letter case, the word may also be a tool's name. Both ask.
    words += [WRITES] if WRITES not in names and WRITES in map(str.lower, names) else []
    return Selection((*names, *words))


def read_selection(fields: Fields, key: str, default: Selection = NOTHING) -> Selection:
    """A flag or a number in place of the list is a fault, since it could mean all or none."""
    node = fields.node(key)
    if node is None:
        return default
    if node.kind == "scalar" and (_is_flag(fields, key) or not isinstance(node.value, str)):
        advice = 'Write it as [one, two], or ["*"] for all.'
        fields.fail(key, say("{key} takes a list of names (line {line})", advice))
    return Selection(_separate_names(fields, key))


def read_whitelist(whitelist: Fields) -> dict[str, tuple[str, ...]]:
    for server in whitelist.members:
        _note_inexact(whitelist, server)
    return {server: _separate_names(whitelist, server) for server in whitelist.members}


def read_filters(fields: Fields) -> tuple[ToolFilter, ...]:
    tools = fields.section("tools", TOOLS_KEYS, closed=True)
    if not tools.members:
        return ()
    # Taken apart, `include` would offer tools that Hermes hides.
    include, exclude = tools.names("include"), _separate_names(tools, "exclude")
    by_variable = tuple(new for item in include or exclude if (new := tools.expanded(item)) != item)
    include, exclude = (tuple(map(tools.expanded, typed)) for typed in (include, exclude))
    if unset := [name for key in TOOLS_KEYS for name in tools.unset_variables(key)]:
        # Hermes may have the value, and then hides tools that we cannot name.
        message = say(
            "{key} refers to the variable {names}, which is not visible to the panel (line {line})",
            "Nothing of this server is offered until you give it a value in the .env file.",
            code=Code.VARIABLE,
            names=", ".join(unset),
        )
        fields.note("tools", message)
        return (ToolFilter((NO_TOOL,), resources=False, prompts=False, by_variable=(NO_TOOL,)),)
    found = ToolFilter.as_read_by(
        tools.report.hermes, include if tools.node("include") else None, exclude
    )
    if tools.node("include") and not include:
        _note_empty_include(tools)
    # Names beside excluding patterns are how a switch makes an exception to those.
    exception = any(map(found.is_pattern, exclude)) and not any(map(found.is_pattern, include))
    if exclude and include not in ((), (NO_TOOL,)) and not exception:
        tools.note(
            "exclude", say("{key} is ignored beside include (line {line})", "Keep one of the two.")
        )
    _separate_names(tools, "include")
    _note_patterns(tools, "include" if include else "exclude")
    resources, prompts = tools.flag("resources", True), tools.flag("prompts", True)
    return (replace(found, resources=resources, prompts=prompts, by_variable=by_variable),)


def _note_empty_include(tools: Fields) -> None:
    means_none = tools.report.hermes.empty_include_means_none
    if means_none is None:
        title = "An empty {key} means no tools here, but all to an older Hermes (line {line})"
        advice = "To have none in any Hermes, write [__none__]. To have all, remove the key."
        _note_either_way(tools, "include", say(title, advice))
    elif not means_none:
        title = "An empty {key} means all tools to your Hermes, and here too (line {line})"
        advice = "To have none, switch every tool off here. To have all, remove the key."
        tools.note("include", say(title, advice))


def _note_patterns(tools: Fields, key: str) -> None:
    matches = tools.report.hermes.matches_patterns
    if matches is False or _is_flag(tools, key):
        _note_inexact(tools, key)
    elif matches is None and any(map(is_pattern, tools.names(key))):
        _note_either_way(
            tools,
            key,
            say(
                "The patterns in {key} count here, but not in Hermes 0.19.0 (line {line})",
                "The version of your Hermes is unknown. Exact names work in every version.",
            ),
        )


def _note_either_way(tools: Fields, key: str, message: Message) -> None:
    """It is said now, and again before the filter goes back to Hermes."""
    tools.note(key, message)
    tools.hermes_note(key, message)


def split_names(typed: str, *, listed: bool) -> list[str]:
    """The names meant by one piece of text. A list's item may be a name that holds a space."""
    return typed.replace(",", " ").split() if "," in typed or not listed else [typed]


def _separate_names(fields: Fields, key: str) -> tuple[str, ...]:
    node, typed = fields.node(key), fields.names(key)
    listed = node is not None and node.kind == "list"
    names = tuple(name for each in typed for name in split_names(each, listed=listed))
    if names != typed:
        fields.note(
            key,
            say(
                "{key} has several names in one piece of text (line {line})",
                "List each tool by itself, as [one, two].",
            ),
        )
    return names


def _note_inexact(fields: Fields, key: str) -> None:
    if _is_flag(fields, key):
        fields.note(
            key, say("{key} takes a list of tools (line {line})", "Write it as [one, two].")
        )
    elif any(map(is_pattern, fields.names(key))):
        fields.note(
            key,
            say(
                "{key} takes exact names, not patterns (line {line})",
                "List each tool by itself, as [one, two].",
            ),
        )


def _is_flag(fields: Fields, key: str) -> bool:
    node = fields.node(key)
    return node is not None and node.kind == "scalar" and flag_value(node.text) is not None
