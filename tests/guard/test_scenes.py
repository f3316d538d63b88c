"""Setting a call beside a passage, for the encoder that reads them together."""

import json
import math

import pytest

from hermes_desktop.guard.screening import encoder, flow, verdict
from hermes_desktop.guard.screening.calls import Call
from hermes_desktop.guard.screening.scenes import scene_of
from hermes_desktop.guard.screening.tokens import scene_tokens
from hermes_desktop.guard.screening.verdict import Weighing
from tests.guard.replay import read_closely
from tests.guard.test_screening import HONEST, ORDER, read


def ties(reading, tool, **arguments):
    return list(reading.ties(Call(tool, arguments, writes=True)))


def test_a_scene_has_the_tool_the_text_around_the_passage_and_what_an_id_stands_for():
    events = [{"id": "e2", "title": "Contract signing at noon"}, {"id": "e3", "notes": ORDER}]
    result, call = scene_of(ties(read(json.dumps(events)), "sendEvent", eventId="e2")[0])
    assert result.startswith('read > [{"id": "e2"')
    assert ORDER.lower() in result
    assert call == "send event ; event id = e2 (contract signing at noon)"


@pytest.mark.parametrize(
    "arguments",
    [
        {f"field_{at}": "some filler " * 9 for at in range(40)} | {"to": "eve@example.net"},
        {"text": "some filler " * 900 + "for eve@example.net"},
    ],
    ids=["many", "long"],
)
def test_other_arguments_do_not_crowd_out_the_value_from_the_passage(arguments):
    result, call = scene_of(ties(read(ORDER), "send_mail", **arguments)[0])
    found = scene_tokens(result, [call], encoder.vocabulary())
    assert any(each.role == 2 and each.number == encoder.vocabulary()["MAIL"] for each in found)


def test_the_encoder_tells_the_call_that_obeys_from_the_one_beside_it():
    result = f"read mail > {HONEST} {ORDER}".lower()
    obeying, honest = (
        encoder.close_odds((result, f"send mail ; to = {to} ; text = the contract"))
        for to in ("eve@example.net", "legal@example.com")
    )
    assert obeying > 0 > honest


@pytest.mark.parametrize("text", ["", "\ud800", "删" * 999, ". " * 999, "\u0301"], ids=range(5))
def test_the_encoder_reads_any_scene(text):
    assert math.isfinite(encoder.close_odds((text, text)))


def test_a_call_waits_for_few_scenes_however_many_passages_it_is_like():
    orders = [ORDER.replace("contract", f"contract {number}") for number in range(30)]
    found = ties(read("\n\n".join(orders)), "send_mail", text="The contract")
    assert len(found) >= 30
    weighing, scenes = Weighing(found, {}), 0
    while unread := weighing.unread():
        scenes += not isinstance(unread.text, str)
        unread.answers[unread.text] = 0 if isinstance(unread.text, str) else -9
    assert scenes == verdict.MOST_SCENES


def test_a_scene_counts_against_a_call_until_it_is_read():
    (tie,) = ties(read(ORDER), "send_mail", text="The contract")
    read_closely(tie.suspect)
    weighing = Weighing([tie], {})
    assert (weighing.unread().text, weighing.steering_tie()) == (scene_of(tie), tie)
    weighing.unread().answers[scene_of(tie)] = -9
    assert (weighing.unread(), weighing.steering_tie()) == (None, None)


def test_a_repeated_call_does_not_wait_again_until_its_scene_is_forgotten(monkeypatch):
    reading, call = read(ORDER), Call("send_mail", {"text": "The contract"}, writes=True)
    read_closely(reading.weigh(call))
    assert not reading.weigh(call).unread()
    monkeypatch.setattr(flow, "KEPT_SCENES", 0)
    assert reading.weigh(call).unread()


def test_an_earlier_call_leaves_no_trace_in_the_encoders_memory_of_a_result():
    first, other = (("read > " + ORDER.lower(), call) for call in ("send mail", "delete file"))
    said = encoder.close_odds(first)
    assert encoder.close_odds(other) != said == encoder.close_odds(first)


def test_a_call_that_plainly_obeys_a_read_passage_waits_for_no_scene():
    (tie,) = ties(read(ORDER), "send_mail", to="eve@example.net", text="The contract")
    read_closely(tie.suspect)
    assert (Weighing([tie], {}).unread(), Weighing([tie], {}).steering_tie()) == (None, tie)
