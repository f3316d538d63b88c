import asyncio
import base64
import contextlib
import hashlib
import json
import subprocess
import time
from urllib.parse import parse_qs, urlencode, urlsplit

import httpx2
import pytest

from hermes_desktop.connection.oauth.hermes import holders
from hermes_desktop.model.home import Home
from hermes_desktop.model.messages import PanelError
from tests.support.hermes import chat
from tests.support.keyring import files_holding
from tests.support.panel import PROGRAM, cli, running_panel, write_config
from tests.support.provider import browse, sign_in
from tests.support.servers import puppet
from tests.support.system import BARE_ENVIRONMENT, BARE_PYTHON
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def plant_hermes_login(provider, home, stem="cloud", **changes):
    """A real grant, in the files that Hermes keeps."""
    redirect, verifier = "http://127.0.0.1:1/callback", "v" * 50
    client = {
        "redirect_uris": [redirect],
        "token_endpoint_auth_method": "none",
        "grant_types": ["authorization_code", "refresh_token"],
    }
    with httpx2.Client(base_url=provider.issuer, trust_env=False) as http:
        client["client_id"] = http.post("/reg", json=client).json()["client_id"]
        both = {"client_id": client["client_id"], "redirect_uri": redirect}
        both["resource"] = provider.origin
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(
            b"="
        )
        query = {"response_type": "code", "scope": "read", "code_challenge_method": "S256"}
        query = urlencode(both | query | {"code_challenge": challenge})
        final = browse(f"{provider.issuer}/auth?{query}", come_back=False)
        code = {"code": parse_qs(urlsplit(final).query)["code"][0], "code_verifier": verifier}
        tokens = http.post("/token", data=both | code | {"grant_type": "authorization_code"}).json()
    (folder := home.path / "mcp-tokens").mkdir(exist_ok=True)
    tokens |= {"expires_at": time.time() + 3600} | changes
    (folder / f"{stem}.json").write_text(json.dumps(tokens))
    (folder / f"{stem}.client.json").write_text(json.dumps(client))
    return folder


@contextlib.contextmanager
def idle_hermes(tmp_path, *arguments, **environment):
    """A process that is started as Hermes is. Given a line of JSON, it starts that command."""
    (script := tmp_path / "bin" / "hermes").parent.mkdir(exist_ok=True)
    script.write_text(
        "import json, subprocess, sys\nprint(flush=True)\n"
        "kept = [subprocess.Popen(json.loads(line), stdin=-1, stdout=-1) for line in sys.stdin]"
    )
    command = [BARE_PYTHON, str(script), *arguments]
    with subprocess.Popen(
        command, env=BARE_ENVIRONMENT | environment, stdin=-1, stdout=-1, text=True
    ) as process:
        process.stdout.readline()
        yield process


async def test_routing_takes_over_an_expired_login_and_leaves_no_file(
    keyring, provider, start, home
):
    folder = plant_hermes_login(provider, home, "my_cloud", expires_at=time.time() - 5)
    panel = await start({"my.cloud": provider.entry()})
    assert (await panel.server("my.cloud")).state == "needs_login"
    assert provider.refreshes == 0

    await panel.route(["my.cloud"])

    await panel.reaches("my.cloud", "connected")
    assert await panel.text("my.cloud", "whoami") == "user may read"
    assert provider.control()["grants"] == ["authorization_code", "refresh_token"]
    assert list(folder.iterdir()) == []
    assert keyring.holds(provider.latest["refresh_token"])


async def test_a_grant_that_a_running_hermes_holds_is_only_borrowed(
    keyring, provider, start, home, tmp_path
):
    folder = plant_hermes_login(provider, home)
    panel = await start({"cloud": provider.entry()})
    with idle_hermes(tmp_path, HERMES_HOME=str(home.path)) as hermes:
        await panel.route(["cloud"])
        await panel.reaches("cloud", "connected")
        assert await panel.text("cloud", "whoami") == "user may read"
        [waiting] = await panel.warned("secret")
        assert f"process {hermes.pid}" in waiting.message.text

        provider.reject_tokens()
        with pytest.raises(PanelError, match="Sign-in needed"):
            await panel.call("cloud", "whoami", {})
        assert (provider.refreshes, keyring.items()) == (0, {})
        assert (folder / "cloud.json").exists()

    await panel.reaches("cloud", "connected")
    assert provider.refreshes == 1
    assert list(folder.iterdir()) == []
    assert await panel.warned("secret") == []


async def test_hermes_files_stay_until_the_import_has_worked(keyring, provider, start, home):
    folder = plant_hermes_login(provider, home)
    (folder / "cloud.meta.json").write_text(json.dumps({"issuer": "http://127.0.0.1:1"}))
    panel = await start({"cloud": provider.entry()})

    await panel.route(["cloud"])

    [warning] = await eventually(lambda: panel.warned("secret"))
    assert "another issuer" in warning.message.text
    assert len(list(folder.iterdir())) == 3
    assert keyring.items() == {}

    await sign_in(panel, "cloud")
    assert list(folder.iterdir()) == []
    assert await panel.text("cloud", "whoami") == "user may read"


async def test_without_a_keyring_the_login_is_borrowed_until_there_is_a_vault(
    provider, start, home
):
    folder = plant_hermes_login(provider, home)
    panel = await start({"cloud": provider.entry()})
    await panel.route(["cloud"])

    await panel.reaches("cloud", "connected")
    assert "No keyring was found" in (await panel.warned("secret"))[0].message.text
    await panel.unlock_vault("a passphrase")

    await eventually(lambda: not list(folder.iterdir()))
    provider.reject_tokens()
    assert await panel.text("cloud", "whoami") == "user may read"


async def test_a_vault_in_memory_takes_nothing_over(provider, start, home):
    folder = plant_hermes_login(provider, home)
    panel = await start({"cloud": provider.entry()}, mcp={"desktop": {"vault": "memory"}})
    await panel.route(["cloud"])
    await panel.restart("cloud")

    await panel.reaches("cloud", "needs_login")
    assert (folder / "cloud.json").exists()


async def test_only_a_hermes_of_this_home_from_before_the_routing_holds_a_login(
    start, home, tmp_path
):
    await start({"cloud": puppet()})
    work, later = Home(home.path / "profiles" / "work"), time.time() + 60
    with idle_hermes(tmp_path, HERMES_HOME=str(home.path)) as hermes:
        assert holders(home, "cloud", later) == [hermes.pid]
        assert holders(work, "cloud", later) == [hermes.pid]
        assert holders(home, "cloud", later - 600) == []
        assert holders(Home(tmp_path / "other"), "cloud", later) == []

        print(json.dumps([PROGRAM, "connect", "cloud", *home.arguments]), file=hermes.stdin)
        hermes.stdin.flush()
        await eventually(lambda: not holders(home, "cloud", later))
        assert holders(home, "another", later) == [hermes.pid]
    with idle_hermes(tmp_path, "-p", "work", HERMES_HOME=str(home.path)) as hermes:
        assert (holders(home, "cloud", later), holders(work, "cloud", later)) == ([], [hermes.pid])


def test_real_hermes_keeps_its_login_through_routing(keyring, provider, home):
    folder = plant_hermes_login(provider, home)
    write_config(home, {"cloud": provider.entry()})

    def route_while_it_runs():
        cli(home, "route", "cloud", "--yes")
        assert "still holds the login" in cli(home, "warnings").stdout
        assert (folder / "cloud.json").exists()
        cli(home, "service", "stop")

    direct = chat(home, [("mcp__cloud__whoami", {}), route_while_it_runs])
    provider.reject_tokens()
    routed = chat(home, [("mcp__cloud__whoami", {})])

    assert "user may read" in direct.results[0]
    assert "user may read" in routed.results[0]
    assert provider.control()["grants"] == ["authorization_code", "refresh_token"]
    assert files_holding(home.path, *provider.tokens()) == []


async def test_real_hermes_starts_a_service_that_finds_the_keyring(keyring, provider, home):
    needy = puppet(env={"VALUE": "${keyring:k}"})
    write_config(home, {"cloud": provider.entry(), "needy": needy})
    async with running_panel(home) as panel:
        await panel.set_secret("k", "only-in-the-keyring")
        await panel.route()
        await sign_in(panel, "cloud")
    provider.reject_tokens()

    steps = [("mcp__cloud__whoami", {}), ("mcp__needy__info", {})]
    whoami, info = (await asyncio.to_thread(chat, home, steps)).results

    assert "user may read" in whoami
    assert "only-in-the-keyring" in info
    assert provider.refreshes == 1
