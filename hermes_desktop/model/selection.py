"""A list of names and patterns, as the guard settings hold them."""

import fnmatch
import glob
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Self

from hermes_desktop.model.entry_words import is_pattern
from hermes_desktop.model.messages import PanelError, say

EVERYTHING = "*"
WRITES = "writes"
"""In an `ask` list, every tool that writes."""
_BUT = "!"


class Selection(tuple[str, ...]):
    """Each item is a name, a pattern such as `get_*`, or either after `!` for an exception.

    A name beats a pattern, and among equals an exception wins.
    """

    def covers(self, name: str, *, writes: bool = False) -> bool:
        if name in self._exceptions:
            return False
        if name in self._items:
            return True
        if self._excepting and self._excepting.match(name):
            return False
        by_pattern = self._patterns and self._patterns.match(name)
        return bool(by_pattern or (writes and WRITES in self._items))

    def switched(self, name: str, on: bool, *, writes: bool = False) -> Self:
        """The least change after which it covers this name, or does not. Patterns stay."""
        if self.covers(name, writes=writes) == on:
            return self
        if name.startswith(_BUT):
            advice = "Write a pattern for it in the config file."
            raise PanelError(say("{name} cannot be switched by itself", advice, name=name))
        literal = glob.escape(name)
        rest = type(self)(item for item in self if item.removeprefix(_BUT) not in (name, literal))
        if rest.covers(name, writes=writes) == on:
            return rest
        return type(self)((*rest, literal if on else _BUT + literal))

    def renamed(self, old: str, new: str) -> Self:
        spellings = {old: glob.escape(new), _BUT + old: _BUT + glob.escape(new)}
        return type(self)(spellings.get(item, item) for item in self).switched(
            new, self.covers(old)
        )

    def less(self, name: str) -> Self:
        """Without the items that name it."""
        return type(self)(item for item in self if item not in (name, _BUT + name))

    def strays(self, known: set[str]) -> list[str]:
        """The items that stand for none of these names."""
        return [
            item
            for item in self
            if (bare := item.removeprefix(_BUT)) not in known
            and not (is_pattern(bare) and any(map(Selection([bare]).covers, known)))
        ]

    @property
    def has_only_exceptions(self) -> bool:
        return bool(self) and len(self._exceptions) == len(self._items)

    @cached_property
    def _items(self) -> frozenset[str]:
        return frozenset(self)

    @cached_property
    def _exceptions(self) -> frozenset[str]:
        return frozenset(item[1:] for item in self if item.startswith(_BUT))

    @cached_property
    def _patterns(self) -> re.Pattern[str] | None:
        return _any_of(each for each in self if not each.startswith(_BUT))

    @cached_property
    def _excepting(self) -> re.Pattern[str] | None:
        return _any_of(self._exceptions)


def _any_of(items: Iterable[str]) -> re.Pattern[str] | None:
    patterns = [fnmatch.translate(each) for each in items if is_pattern(each)]
    return re.compile("|".join(patterns)) if patterns else None
