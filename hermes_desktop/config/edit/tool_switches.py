"""What a `tools` filter becomes when tools are switched. Plain values in, plain values out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hermes_desktop.config.read.fields import flag_value
from hermes_desktop.config.read.guards import split_names
from hermes_desktop.model.entry_words import NO_TOOL
from hermes_desktop.model.helpers import CAPABILITY_OF
from hermes_desktop.model.messages import Json

_FLAGS = ("resources", "prompts")


@dataclass
class Switches:
    tools: Json
    before: Json = field(default_factory=dict)
    """What switching the last tool off overwrote, kept as `desktop.tools_before`."""

    def switch(self, names: Sequence[str], enabled: bool, all_tools: Sequence[str]) -> None:
        helpers = [name for name in names if name in CAPABILITY_OF and name not in all_tools]
        own = list(dict.fromkeys(name for name in names if name not in helpers))
        if own:
            (self._switch_on if enabled else self._switch_off)(own, all_tools)
        for flag in dict.fromkeys(CAPABILITY_OF[name] for name in helpers):
            self._set_flag(flag, enabled)

    def _set_flag(self, flag: str, enabled: bool) -> None:
        if not enabled:
            self.tools[flag] = False
        elif flag_value(self.tools.get(flag)) is False:
            del self.tools[flag]
            self.before.pop(flag, None)

    def _switch_off(self, names: list[str], all_tools: Sequence[str]) -> None:
        include, exclude = _names(self.tools, "include"), _names(self.tools, "exclude")
        if include == [NO_TOOL]:
            return
        left = [name for name in include or all_tools if name not in names]
        live = [name for name in left if name in all_tools and _allows(self.tools, name)]
        if (all_tools and not live) or (include and not left):
            self._none(all_tools)
        elif include:
            _set_names(self.tools, "include", left)
        else:
            _set_names(self.tools, "exclude", list(dict.fromkeys([*exclude, *names])))

    def _none(self, all_tools: Sequence[str]) -> None:
        include = _names(self.tools, "include")
        self.before = {flag: self.tools[flag] for flag in _FLAGS if flag in self.tools}
        # The usual case needs no record: one listed tool of several comes back as that list.
        usual = self.tools.get("include") == include[:1] and len(all_tools) != 1
        if include and (not usual or "exclude" in self.tools):
            self.before["include"] = self.tools["include"]
        self.tools.update(include=[NO_TOOL], resources=False, prompts=False)

    def _switch_on(self, names: list[str], all_tools: Sequence[str]) -> None:
        include, exclude = _names(self.tools, "include"), _names(self.tools, "exclude")
        if include == [NO_TOOL]:
            self._revive(names, all_tools)
        elif include:
            _set_names(self.tools, "include", _joined(include, names, all_tools))
        else:
            _set_names(self.tools, "exclude", [name for name in exclude if name not in names])

    def _revive(self, names: list[str], all_tools: Sequence[str]) -> None:
        before, self.before = self.before, {}
        for flag in _FLAGS:
            if flag_value(self.tools.get(flag)) is False:
                del self.tools[flag]
                self.tools.update({flag: before[flag]} if flag in before else {})
        earlier, exclude = _names(before, "include"), _names(self.tools, "exclude")
        if {name for name in earlier if name in all_tools or not all_tools} == {*names}:
            self.tools["include"] = before["include"]
        elif not earlier and all_tools and {*all_tools} - {*exclude} <= {*names}:
            del self.tools["include"]
            _set_names(self.tools, "exclude", [name for name in exclude if name not in names])
        else:
            self.tools["include"] = names
            self.tools.pop("exclude", None)


def merged(inner: Json, outer: Json) -> Json:
    """One filter that allows what both allow."""
    result = {**outer, **inner}
    for flag in _FLAGS:
        if flag_value(outer.get(flag)) is False and flag_value(inner.get(flag)) is not False:
            result[flag] = False
    include = _names(inner, "include") or _names(outer, "include")
    if include:
        allowed = [name for name in include if _allows(inner, name) and _allows(outer, name)]
        _set_names(result, "include", allowed or [NO_TOOL])
        if not (_names(inner, "include") and "exclude" in inner):
            result.pop("exclude", None)
    else:
        both = [*_names(inner, "exclude"), *_names(outer, "exclude")]
        _set_names(result, "exclude", list(dict.fromkeys(both)))
    return result


def _allows(tools: Json, name: str) -> bool:
    include = _names(tools, "include")
    return name in include if include else name not in _names(tools, "exclude")


def _names(tools: Json, key: str) -> list[str]:
    value = tools.get(key)
    items = value if isinstance(value, list) else [value]
    names = [name for item in items if item is not None and (name := str(item).strip())]
    if key != "exclude":
        return names
    return [name for each in names for name in split_names(each, listed=isinstance(value, list))]


def _set_names(tools: Json, key: str, names: list[str]) -> None:
    if names == _names(tools, key):
        return
    if names:
        tools[key] = names
    else:
        del tools[key]


def _joined(include: list[str], names: list[str], all_tools: Sequence[str]) -> list[str]:
    """Add names where the list's own order, the server's or the alphabet's, would have them."""
    joined = list(dict.fromkeys([*include, *names]))
    rank = {name: index for index, name in enumerate(all_tools)}
    if {*joined} <= rank.keys() and include == sorted(include, key=rank.__getitem__):
        return sorted(joined, key=rank.__getitem__)
    return sorted(joined) if len(include) > 1 and include == sorted(include) else joined
