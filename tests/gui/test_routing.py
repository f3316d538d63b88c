from tests.gui.driver import window_on
from tests.support.servers import puppet


async def test_routing_can_be_given_up_during_the_check_and_shows_what_it_found(home, tmp_path):
    gate = tmp_path / "gate"
    policy = {"security": {"tool_whitelist": {"one": ["a"]}}}
    async with window_on(
        home, {"one": puppet({"gate": gate, "tools": ["a", "b"]})}, mcp=policy
    ) as user:
        before = home.config.read_bytes()
        await user.click("Route")
        await (await user.dialog("Checking servers")).click("Cancel")
        await user.no_dialog()
        gate.touch()
        await user.row_says("Servers", "one", "Connected")
        await user.click("Route")
        change = await user.dialog("Route one?")
        await change.sees("keeps these tools of one from Hermes: b")
        assert home.config.read_bytes() == before
        await change.click("Route")
        await user.until(lambda: b"connect" in home.config.read_bytes())
