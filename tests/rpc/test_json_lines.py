import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_desktop.rpc.json_lines import decode, encode_line
from tests.properties.test_parsers import repeatable


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (rb'"cut \ud83d"', "cut ?"),
        (rb'"\uDE00 \ud83d\ud83d\ude00"', "? ?😀"),
        (rb'"\\ud83d \\\ud83d"', r"\ud83d \?"),
        (b'"caf\xe9"', "caf\ufffd"),
        (b'"\xed\xa0\xbd"', "\ufffd" * 3),
        (b'\xef\xbb\xbf"marked"\r\n', "marked"),
    ],
)
def test_broken_unicode_arrives_as_text_that_can_be_sent_on(line, text):
    assert decode(line) == decode(bytearray(line)) == decode(encode_line(text)) == text


@repeatable
@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "\\", "ud83d", "é", '"'])).map("".join))
def test_only_the_halves_of_a_pair_are_lost(text):
    line = json.dumps(text).encode()
    assert decode(line) == json.loads(line).encode(errors="replace").decode()


def test_pythons_own_numbers_are_read_and_other_text_is_refused():
    assert decode(b"[Infinity]") == [math.inf]
    with pytest.raises(ValueError, match="Expecting"):
        decode(b"ready")
