"""What a `tools` filter becomes when tools are switched. Plain values in, plain values out."""

from collections.abc import Sequence
from dataclasses import dataclass

from hermes_desktop.config.edit.typed_filter import FLAGS, items, meaning, merged, set_items
from hermes_desktop.config.read.fields import flag_value
from hermes_desktop.model.entry_words import NO_TOOL
from hermes_desktop.model.helpers import CAPABILITY_OF
from hermes_desktop.model.hermes_version import HermesVersion
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.settings import ToolFilter

_SPELT_OUT = "spelt_out"
_WAS_EMPTY = "include_was_empty"


@dataclass
class Switches:
    """Hermes has no way to write an exception to a pattern, so one is made by listing names in
    `include`. The list as typed comes back once the switches agree with it again."""

    tools: Json
    before: Json
    """What switches overwrote, kept as `desktop.tools_before`."""
    all_tools: Sequence[str]
    hermes: HermesVersion

    @property
    def _filter(self) -> ToolFilter:
        return meaning(self.tools, self.hermes)

    def absorb(self, outer: Json) -> None:
        """Take in the filter that Hermes put beside the relay."""
        typed = self.tools if items(self.tools, "include") else outer
        self.tools = merged(self.tools, outer, self.all_tools, self.hermes)
        lost = {*items(typed, "include")} - {*self._filter.include}
        if any(map(self._filter.is_pattern, lost)):
            self.before.setdefault(_SPELT_OUT, typed["include"])

    def switch(self, names: Sequence[str], enabled: bool) -> None:
        helpers = [name for name in names if name in CAPABILITY_OF and name not in self.all_tools]
        own = list(dict.fromkeys(name for name in names if name not in helpers))
        if own:
            (self._switch_on if enabled else self._switch_off)(own)
            self._restore_patterns()
        for flag in dict.fromkeys(CAPABILITY_OF[name] for name in helpers):
            self._set_flag(flag, enabled)

    def _set_flag(self, flag: str, enabled: bool) -> None:
        if not enabled:
            self.tools[flag] = False
        elif flag_value(self.tools.get(flag)) is False:
            del self.tools[flag]
            self.before.pop(flag, None)

    def _allowed(self, tools: Json) -> list[str]:
        return list(filter(meaning(tools, self.hermes).allows, self.all_tools))

    def _switch_off(self, names: list[str]) -> None:
        now = self._filter
        excludes_all = now.patterns and not now.include and now.exclude == ("*",)
        if now.include == (NO_TOOL,) or excludes_all:
            return
        left = [item for item in now.include if item not in names]
        live = {*self._allowed(self.tools)} - {*names}
        if (self.all_tools and not live) or (now.include and not left):
            if not self._restore_typed_none():
                self._none()
        elif now.include:
            kept = [name for item in left for name in self._without(item, names)]
            set_items(self.tools, "include", list(dict.fromkeys(kept)))
        else:
            set_items(self.tools, "exclude", [*now.exclude, *filter(now.allows, names)])

    def _restore_typed_none(self) -> bool:
        """Go back to the user's own way of allowing no tool, if they had one."""
        typed = {key: value for key, value in self.tools.items() if key != "include"}
        if self.before.get(_WAS_EMPTY):
            typed = {**self.tools, "include": []}
        elif self.before.get(_SPELT_OUT) != [] or not self.all_tools:
            return False
        if self._allowed(typed) or not (self.all_tools or meaning(typed, self.hermes).include):
            return False
        self.tools = typed
        for key in (_WAS_EMPTY, _SPELT_OUT):
            self.before.pop(key, None)
        return True

    def _without(self, item: str, names: list[str]) -> list[str]:
        now = self._filter
        if not any(now.covers(item, name) for name in names):
            return [item]
        self._begin_exception()
        return [tool for tool in self.all_tools if now.covers(item, tool) and tool not in names]

    def _begin_exception(self) -> None:
        if not self.all_tools:
            raise PanelError(
                say(
                    "A pattern covers that tool, and the server's other tools are not known yet",
                    "Try again once it is connected, or change the pattern in the config file.",
                )
            )
        self.before.setdefault(_SPELT_OUT, self.tools.get("include") or [])

    def _restore_patterns(self) -> None:
        if _SPELT_OUT not in self.before:
            return
        typed = {**self.tools, "include": self.before[_SPELT_OUT]}
        if not typed["include"]:
            del typed["include"]
        if (allowed := self._allowed(typed)) and allowed == self._allowed(self.tools):
            self.tools = typed
            del self.before[_SPELT_OUT]
        elif patterns := list(filter(self._filter.is_pattern, items(typed, "include"))):
            for pattern in patterns:
                self._restore(pattern)
            if {*patterns} <= {*self._filter.include}:
                del self.before[_SPELT_OUT]

    def _restore(self, pattern: str) -> None:
        """Put it in place of its tools' names, if they are all on."""
        now = self._filter
        covered = [tool for tool in self.all_tools if now.covers(pattern, tool)]
        if now.include and covered and pattern not in now.include and all(map(now.allows, covered)):
            rest = [item for item in now.include if item not in covered]
            self.tools["include"] = [pattern, *rest]

    def _forget(self) -> Json:
        """Empty the record, but for the patterns. Returns what it held."""
        before = self.before
        self.before = {key: value for key, value in before.items() if key == _SPELT_OUT}
        return before

    def _none(self) -> None:
        include = items(self.tools, "include")
        self._forget()
        self.before.update({flag: self.tools[flag] for flag in FLAGS if flag in self.tools})
        # The usual case needs no record: one listed tool of several comes back as that list.
        usual = self.tools.get("include") == include[:1] and len(self.all_tools) != 1
        patterned = any(map(self._filter.is_pattern, include))
        if include and (not usual or patterned or "exclude" in self.tools):
            self.before["include"] = self.tools["include"]
        self.tools.update(include=[NO_TOOL], resources=False, prompts=False)

    def _switch_on(self, names: list[str]) -> None:
        now = self._filter
        if items(self.tools, "include") == [NO_TOOL]:
            self._revive(names)
        elif now.include:
            if self.tools["include"] == []:
                self.before[_WAS_EMPTY] = True
            new = [name for name in names if not now.allows(name)]
            joined = _joined(items(self.tools, "include"), new, self.all_tools)
            set_items(self.tools, "include", joined)
        else:
            self._stop_excluding(names)

    def _stop_excluding(self, names: list[str]) -> None:
        rest = [item for item in self._filter.exclude if item not in names]
        set_items(self.tools, "exclude", rest)
        now = self._filter
        if any(not now.allows(name) for name in names):
            self._begin_exception()
            self.tools["include"] = [t for t in self.all_tools if t in names or now.allows(t)]

    def _revive(self, names: list[str]) -> None:
        before = self._forget()
        for flag in FLAGS:
            if flag_value(self.tools.get(flag)) is False:
                del self.tools[flag]
                self.tools.update({flag: before[flag]} if flag in before else {})
        earlier, exclude = items(before, "include"), items(self.tools, "exclude")
        allowed = self._allowed({"include": earlier or None, "exclude": exclude})
        if earlier and {*(allowed if self.all_tools else earlier)} == {*names}:
            self.tools["include"] = before["include"]
        elif not earlier and self.all_tools and {*allowed} <= {*names}:
            del self.tools["include"]
            self._stop_excluding(names)
        else:
            self.tools["include"] = names
            if any(map(self._filter.is_pattern, (*earlier, *exclude))):
                self.before.setdefault(_SPELT_OUT, before.get("include", []))
            else:
                self.tools.pop("exclude", None)


def _joined(include: list[str], names: list[str], all_tools: Sequence[str]) -> list[str]:
    """Add names where the list's own order, the server's or the alphabet's, would have them."""
    joined = list(dict.fromkeys([*include, *names]))
    rank = {name: index for index, name in enumerate(all_tools)}
    if {*joined} <= rank.keys() and include == sorted(include, key=rank.__getitem__):
        return sorted(joined, key=rank.__getitem__)
    return sorted(joined) if len(include) > 1 and include == sorted(include) else joined
