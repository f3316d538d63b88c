import re

import pytest

from hermes_desktop.connection.backoff import Backoff
from hermes_desktop.connection.breaker import Breaker
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.timing import Timing


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


def opened():
    clock = Clock()
    breaker = Breaker(Timing().breaker_pause, clock)
    for _ in range(3):
        assert breaker.state == "closed"
        breaker.failed(say("It hung"))
    return breaker, clock


def test_three_failures_open_it_and_the_model_is_told_not_to_retry():
    breaker, clock = opened()
    clock.now += 19
    with pytest.raises(PanelError, match=r"reset the breaker.*41 s") as refused:
        breaker.admit("db")
    assert re.search(r"Do not retry.*Find another way.*41 s", refused.value.message.for_model)
    assert (breaker.view().cause.title, breaker.view(clock).trial_at) == ("It hung", 1060)


def test_after_a_minute_exactly_one_trial_goes_through():
    breaker, clock = opened()
    clock.now += 60
    assert breaker.state == "half_open"
    assert breaker.admit("db")
    with pytest.raises(PanelError):
        breaker.admit("db")


def test_a_failed_trial_restarts_the_pause_and_an_abandoned_one_allows_another():
    breaker, clock = opened()
    clock.now += 60
    breaker.admit("db")
    breaker.end_trial()
    assert breaker.admit("db")
    breaker.failed(say("Again"))
    breaker.end_trial()
    assert (breaker.state, breaker.view(clock).trial_at) == ("open", 1120)


@pytest.mark.parametrize(
    ("retries", "delays"),
    [(None, [1, 2, 4]), (5, [1, 2, 4, 8, 16]), (8, [1, 2, 4, 8, 16, 32, 60, 60])],
)
def test_delays_double_up_to_a_minute_and_then_run_out(retries, delays):
    backoff = Backoff(Timing())
    if retries:
        backoff.renew(retries)
    assert list(iter(backoff.next_delay, None)) == delays
