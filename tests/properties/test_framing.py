"""A message's id is read rightly where the message is not parsed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_desktop import relay
from hermes_desktop.rpc import json_lines
from tests.properties.test_parsers import repeatable

IDS = st.integers(-(2**63), 2**63) | st.text(max_size=20)


@repeatable
@given(IDS, st.sampled_from(["result", "error"]), st.dictionaries(st.just("id"), IDS))
def test_the_relay_reads_the_id_of_any_reply_of_the_service(request_id, kind, body):
    line = json_lines.encode_line({"jsonrpc": "2.0", "id": request_id, kind: body})
    assert json.loads(relay._REPLY.match(line)[1]) == request_id


@repeatable
@given(st.integers(-(2**63), 2**63) | st.uuids().map(str), st.booleans(), st.booleans())
def test_the_id_of_a_message_too_deep_to_parse_is_its_own(request_id, id_first, is_reply):
    deep = '{"id": 7, "method": [' * 50_000 + "]}" * 50_000
    body = f'"result": {deep}' if is_reply else f'"method": "m", "params": {deep}'
    parts = f'"id": {json.dumps(request_id)}', body
    with pytest.raises(json_lines.TooDeep) as caught:
        json_lines.decode(f"{{{', '.join(parts if id_first else parts[::-1])}}}\n".encode())
    assert (caught.value.id, caught.value.is_reply) == (request_id, is_reply)
