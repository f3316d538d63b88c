import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_desktop.model.messages import PanelError
from hermes_desktop.vault.chunks import Chunked


class Crash(Exception):
    pass


class Capped:
    """A store with a cap, whose process dies after so many changes."""

    def __init__(self, limit, items=None, changes=None):
        self.limit, self.items, self.changes = limit, dict(items or {}), changes

    def get(self, name):
        return self.items.get(name)

    def set(self, name, value):
        assert len(value.encode("utf-16-le")) <= 2 * self.limit
        self._spend()
        self.items[name] = value

    def delete(self, name):
        self._spend()
        self.items.pop(name, None)

    def _spend(self):
        if self.changes == 0:
            raise Crash
        self.changes = self.changes and self.changes - 1


@given(st.lists(st.text(max_size=300), min_size=1, max_size=4))
def test_any_text_comes_back_and_deleting_leaves_nothing(values):
    store = Capped(64)
    for value in values:
        Chunked(store, 64).set("key", value)
        assert Chunked(store, 64).get("key") == value
    Chunked(store, 64).delete("key")
    assert store.items == {}


@pytest.mark.parametrize("sizes", list(itertools.product((5, 150, 400), repeat=2)), ids=str)
def test_a_crash_at_any_step_leaves_the_old_value_or_the_new(sizes):
    old, new = "o" * sizes[0], "n" * sizes[1]
    whole = Capped(64)
    Chunked(whole, 64).set("key", old)
    seen = set()
    for changes in range(20):
        store = Capped(64, whole.items, changes)
        try:
            Chunked(store, 64).set("key", new)
        except Crash:
            store.changes = None
        seen.add(Chunked(store, 64).get("key"))
        store.changes = None
        Chunked(store, 64).delete("key")
        assert store.items == {}
    assert seen == {old, new}


def test_a_value_with_a_chunk_missing_is_not_handed_out_in_part():
    store = Capped(64)
    Chunked(store, 64).set("key", "x" * 200)
    del store.items["key{a1}"]
    assert Chunked(store, 64).get("key") is None


def test_a_newer_format_is_neither_read_nor_overwritten():
    chunked = Chunked(Capped(64, {"key": '{"format": 2}'}), 64)
    for use in (lambda: chunked.get("key"), lambda: chunked.set("key", "x")):
        with pytest.raises(PanelError, match="newer Hermes Desktop"):
            use()
