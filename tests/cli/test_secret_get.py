import asyncio

from tests.support.panel import cli, cli_json

VALUE = "pä\u200bss\x1b word\nsecond line"


async def test_a_secret_is_printed_exactly_only_with_consent_and_each_time_is_noted(start, home):
    panel = await start({}, mcp={"desktop": {"vault": "memory"}})
    await panel.set_secret("k", VALUE)

    def commands():
        refused = cli(home, "secret", "get", "k", status=1)
        assert (refused.stdout, "--yes" in refused.stderr) == ("", True)
        assert "not stored" in cli(home, "secret", "get", "other", "--yes", status=1).stderr
        assert cli(home, "secret", "get", "k", "--yes").stdout == VALUE + "\n"
        assert cli_json(home, "secret", "get", "k", "--yes") == {"key": "k", "value": VALUE}

    await asyncio.to_thread(commands)
    assert [each.value for each in await panel.timeline(kind="secret")] == ["k", "k"]
    files = [each for each in home.path.rglob("*") if each.is_file()]
    assert [each for each in files if b"second line" in each.read_bytes()] == []


async def test_a_byte_order_mark_is_no_part_of_a_secret(start, home):
    await start({}, mcp={"desktop": {"vault": "memory"}})
    await asyncio.to_thread(cli, home, "secret", "set", "k", stdin="\ufeffa-long-secret\n")
    shown = await asyncio.to_thread(cli_json, home, "secret", "get", "k", "--yes")
    assert shown["value"] == "a-long-secret"
