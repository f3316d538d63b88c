import pytest

from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.views import EndpointView
from tests.support.panel import read_config

FIRST, SECOND = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"


async def test_a_new_host_and_its_key_are_one_edit_that_leaves_the_old_key_alone(start):
    panel = await start({}, mcp={"desktop": {"vault": "memory"}})
    await panel.set_model_endpoint(FIRST, "small", "first-key-1234")
    before = read_config(panel.home)
    result = await panel.set_model_endpoint(SECOND, "large", "second-key-1234")
    assert (result.notes, await panel.model_endpoint()) == ((), EndpointView(SECOND, "large", True))
    assert [each.stored for each in await panel.secrets()] == [True, True]
    await panel.undo()
    assert read_config(panel.home) == before


async def test_a_secret_in_the_address_is_neither_shown_nor_saved(start):
    address = f"{FIRST}?token=s3cret-value-1234"
    panel = await start({}, mcp={"desktop": {"model": {"base_url": address}}})
    shown = (await panel.model_endpoint()).base_url
    assert shown == f"{FIRST}?token=[REDACTED]"
    for typed, why in ((address, "a secret"), (shown, "a secret"), ("host", "not a web address")):
        with pytest.raises(PanelError, match=why):
            await panel.set_model_endpoint(typed, "")
