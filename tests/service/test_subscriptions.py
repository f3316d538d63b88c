from hermes_desktop.model.timing import Timing
from tests.support.agents import raw_agent
from tests.support.servers import journal, puppet
from tests.support.waiting import eventually


async def test_a_subscription_made_while_the_server_starts_reaches_it(start, home, tmp_path):
    log, gate = tmp_path / "journal", tmp_path / "gate"
    server = puppet({"journal": log, "gate": gate, "capabilities": ["resources"]})
    await start({"p": server}, timing=Timing(first_listing=0), look=False)
    async with raw_agent(home, "p") as agent:
        await eventually(lambda: journal(log, "start"))
        assert (await agent.request("resources/subscribe", uri="puppet://one"))["result"] == {}
        gate.touch()
        assert await eventually(lambda: journal(log, "subscribe")) == ["puppet://one"]


async def test_a_refused_subscription_costs_no_other_after_a_restart(start, home, tmp_path):
    log = tmp_path / "journal"
    panel = await start({"p": puppet({"journal": log, "capabilities": ["resources"]})})
    uris = ["puppet://one", "gone://first", "gone://second"]
    async with raw_agent(home, "p") as agent:
        replies = [await agent.request("resources/subscribe", uri=uri) for uri in uris]
        assert ["error" in reply for reply in replies] == [False, True, True]
        await panel.restart("p")
        await eventually(lambda: sorted(journal(log, "subscribe")) == sorted(uris * 2))
