import gc
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_desktop.model import size
from hermes_desktop.rpc import collector, slices
from hermes_desktop.rpc.json_lines import TooDeep, decode, encode_line
from hermes_desktop.vault.redaction import Redactor
from tests.properties.test_parsers import repeatable

WORDS = st.text('[]{},:"\\é😀 a', max_size=8)
VALUES = st.recursive(
    st.none() | st.integers(-(10**9), 10**9) | WORDS,
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(WORDS, inner, max_size=5),
)


@repeatable
@given(VALUES, st.integers(0, 60))
def test_slices_make_no_difference(value, characters):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(slices, "_WINDOW", 16)
        patch.setattr(slices, "_ITEMS_AT_ONCE", 2)
        patch.setattr(slices, "_MOST_IN_ONE_STEP", {b",": -1})
        patch.setattr(slices, "postpone_long_collections", lambda: None)
        patch.setattr(size, "_LARGE_CHARACTERS", 50)
        assert decode(json.dumps(value, indent=1).encode(), sliced=True) == value
        assert slices.encode_line(value) == encode_line(value)
    whole, start = (
        msgspec.json.encode(each).decode() for each in (value, size.start_of(value, characters + 1))
    )
    assert start[:characters] == whole[:characters]


def test_a_sliced_parse_forgives_and_refuses_the_same(monkeypatch):
    monkeypatch.setattr(slices, "_MOST_IN_ONE_STEP", {b",": -1})
    assert decode(rb'[Infinity, "\ud83d"]', sliced=True) == [float("inf"), "?"]
    with pytest.raises(ValueError, match="Expecting"):
        decode(b"[" + b"[1]," * 50_000, sliced=True)
    with pytest.raises(TooDeep):
        decode(b"[" * 100_000, sliced=True)
    for broken in (
        b"[1 2]",
        b"[1,]",
        b"[,1]",
        b"{1: 2}",
        b'{"a" 1}',
        b'{"a": 1,}',
        b"[1}",
        b"[] 1",
    ):
        with pytest.raises(ValueError, match=r"Expecting|missing|no string|Extra"):
            decode(broken, sliced=True)


def test_an_excerpt_of_a_large_value_shows_no_part_of_a_secret():
    (redact := Redactor()).learn(secret := "s3cret-" * 40)
    assert "s3" not in redact.excerpt([secret] * 5_000, 100)


def test_the_collector_gets_its_thresholds_back(monkeypatch):
    collector.postpone_long_collections()
    assert gc.get_threshold()[1] > 10**6
    monkeypatch.setattr(collector, "_QUIET_SECONDS", -1)
    gc.collect(0)
    assert gc.get_threshold()[1:] == (10, 10)
