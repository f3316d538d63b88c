from tests.gui.driver import window_on
from tests.service.transit import carrier
from tests.support.carrier import LINK


async def test_a_link_to_visit_is_shown_whole(home):
    async with window_on(home, {"one": carrier(tools={"include": ["pay"]})}) as user:
        await user.click_row("Tools", "pay")
        await user.click("Run")
        await user.sees(LINK)
