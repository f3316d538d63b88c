import yaml

from tests.gui.driver import window_on
from tests.support.panel import read_config
from tests.support.servers import puppet


async def test_a_slow_server_is_named_and_holds_up_no_question_about_another(home, tmp_path):
    config = {"slow": puppet({"gate": tmp_path / "never"}), "absent": {"command": "no-launcher"}}
    async with window_on(home, config) as user:
        await user.row_says("Servers", "slow", "Connecting")
        await user.row_says("Servers", "absent", "Failed")
        await user.click("Doctor")
        await user.sees("Waiting for slow to connect")
        await user.pick("Server", "absent")
        await user.sees("no-launcher was not found")
        assert user.root.session.servers["slow"].state == "connecting"


async def test_the_doctor_explains_repairs_and_exports(home, tmp_path):
    secret = "s3cret-value-1234"
    absent = {"command": "no-such-launcher", "args": ["--token", secret]}
    config = {"one": puppet(tools={"exclude": ["echo"]}), "absent": absent, "moved": puppet()}
    async with window_on(home, config) as user:
        await user.api.route(["moved"])
        routed = read_config(home)
        program = routed["mcp_servers"]["moved"]["command"]
        routed["mcp_servers"]["moved"]["command"] = str(tmp_path / "gone" / "hermes-desktop")
        home.config.write_text(yaml.safe_dump(routed, sort_keys=False))
        await user.api.reload()
        await user.click("Why?")
        await user.sees("echo is not offered, because")
        await user.pick("Server", "All servers")
        await user.sees("no-such-launcher")
        await user.click("Repair")
        await (await user.dialog("Repair")).click("Repair")
        await user.stops_seeing("has moved")
        assert read_config(home)["mcp_servers"]["moved"]["command"] == program
        await user.click("Export a report")
        await user.name_file("Export a report", tmp_path / "report.txt")
        await user.sees("Exported")
        report = (tmp_path / "report.txt").read_text()
        assert "FAULT absent" in report
        assert secret not in report


async def test_a_finding_names_its_server_even_if_the_tools_name_holds_that_word(home):
    notes = puppet({"tools": ["list_notes"]}, tools={"exclude": ["list_notes"]})
    async with window_on(home, {"notes": notes, "old": puppet(enabled=False)}) as user:
        await user.click("Doctor")
        await user.sees("list_notes is not offered")
        assert "notes · list_notes is not offered" in user.text()
        assert "\nold is switched off" in user.text()
