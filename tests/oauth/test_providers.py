"""Real providers' habits, each on a loopback mock."""

import asyncio
import base64
import contextlib
import json
import re

import pytest

from hermes_desktop.connection.oauth import habits
from hermes_desktop.model.messages import PanelError
from tests.oauth.odd_provider import OAUTH, OPENID, odd_provider, visit

IN_MEMORY = {"desktop": {"vault": "memory"}}
MINE = {"client_id": "mine"}
DOCUMENT = "https://client.invalid/client.json"
ELSEWHERE = "https://cf.provider.invalid"

UNDER_A_PATH = {"listed": "{origin}/tenant", "metadata_at": f"{OAUTH}/tenant"}
NO_PKCE = {
    "metadata_at": OPENID,
    "metadata": {"code_challenge_methods_supported": None, "registration_endpoint": None},
}
FIGMA = {
    "approved_names": ("Approved",),
    "wants_secret": True,
    "iss": None,
    "wants_scope": "mcp:connect",
}
GOOGLE = {"listed": "{origin}/", "wants_offline": True, "open_until_called": True}
REVENUECAT = {"redirects": r"http://localhost(:\d+)?/callback"}


@pytest.fixture
def cloud(start, monkeypatch):
    """A panel with one server, whose provider has the `shape` and, if given, a known host."""

    async def run(shape, oauth=None, known_as=None, auth="oauth"):
        if known_as:
            monkeypatch.setattr(habits, "_BY_HOST", ((r"127\.0\.0\.1", known_as),))
        provider = running.enter_context(odd_provider(**shape))
        entry = {"url": provider.url, "auth": auth, "oauth": oauth or {}}
        return await start({"cloud": entry}, mcp=IN_MEMORY), provider

    with contextlib.ExitStack() as running:
        yield run


async def sign_in(panel):
    await asyncio.to_thread(visit, await panel.start_login("cloud"))
    await panel.await_login("cloud")
    await panel.look(["cloud"], True)


async def signs_in_calls_and_refreshes(panel, provider):
    await sign_in(panel)
    assert await panel.text("cloud", "seen") == "/mcp None"
    provider.access = "revoked"
    assert await panel.text("cloud", "seen") == "/mcp None"
    kinds = [each["grant_type"] for each in provider.grants]
    assert kinds == ["authorization_code", "refresh_token"]


@pytest.mark.parametrize(
    ("shape", "oauth", "known_as"),
    [
        pytest.param(UNDER_A_PATH, {}, None, id="atlassian-authv2-strava"),
        pytest.param(UNDER_A_PATH, MINE, None, id="strava-own-client"),
        pytest.param(NO_PKCE, MINE, habits.ENTRA, id="entra"),
        pytest.param(NO_PKCE, MINE, habits.COGNITO, id="cognito"),
        pytest.param(FIGMA, {"client_name": "Approved"}, habits.FIGMA, id="figma"),
        pytest.param(GOOGLE, MINE, habits.GOOGLE, id="google"),
        pytest.param(REVENUECAT, {"redirect_host": "localhost"}, None, id="revenuecat"),
    ],
)
async def test_a_provider_with_known_habits_works(cloud, shape, oauth, known_as):
    await signs_in_calls_and_refreshes(*await cloud(shape, oauth, known_as))


@pytest.mark.parametrize(
    ("shape", "oauth", "offer"),
    [
        pytest.param(
            {"listed": None, "issuer": ELSEWHERE}, {}, {"issuer": ELSEWHERE}, id="atlassian-v1"
        ),
        pytest.param({"issuer": ELSEWHERE}, {}, {"issuer": ELSEWHERE}, id="context7"),
        pytest.param(
            {"issuer": f"{ELSEWHERE}/oauth"}, MINE, {"issuer": f"{ELSEWHERE}/oauth"}, id="pagerduty"
        ),
        pytest.param(NO_PKCE, MINE, {"assume_pkce": True}, id="silent-about-pkce"),
        pytest.param({"iss": None}, {}, {"allow_missing_iss": True}, id="no-iss"),
        pytest.param(
            {"wants_secret": True},
            {},
            {"token_endpoint_auth_method": "client_secret_post"},
            id="secret-with-none",
        ),
    ],
)
async def test_the_error_offers_the_setting_that_mends_it(cloud, home, shape, oauth, offer):
    panel, provider = await cloud(shape, oauth)
    [(key, value)] = offer.items()
    with pytest.raises(PanelError, match=rf"oauth\.{key}(:| to) {re.escape(str(value).lower())}\."):
        await sign_in(panel)
    assert provider.grants == []

    entry = {"url": provider.url, "auth": "oauth", "oauth": oauth | offer}
    home.config.write_text(json.dumps({"mcp_servers": {"cloud": entry}, "mcp": IN_MEMORY}))
    await panel.reload()

    await signs_in_calls_and_refreshes(panel, provider)


@pytest.mark.parametrize(
    ("shape", "oauth", "known_as", "cause"),
    [
        (UNDER_A_PATH | {"metadata_at": f"/tenant{OPENID}"}, {}, None, "calls itself"),
        (
            UNDER_A_PATH | {"redirected_from": f"{OAUTH}/tenant", "metadata_at": "/tenant/own"},
            {},
            None,
            "calls itself",
        ),
        (UNDER_A_PATH | {"issuer": "{origin}/other"}, {}, None, "calls itself"),
        (UNDER_A_PATH | {"issuer": ELSEWHERE}, {}, None, "calls itself"),
        (UNDER_A_PATH | {"iss": ELSEWHERE}, {}, None, "iss is not"),
        ({"issuer": "https://third.invalid"}, {"issuer": ELSEWHERE}, None, "calls itself"),
        (
            {"issuer": ELSEWHERE, "iss": "https://third.invalid"},
            {"issuer": ELSEWHERE},
            None,
            "iss is not",
        ),
        ({"issuer": ELSEWHERE, "iss": None}, {"issuer": ELSEWHERE}, None, "no iss"),
        ({"iss": ELSEWHERE}, {"allow_missing_iss": True}, habits.FIGMA, "iss is not"),
        (
            {"metadata": {"code_challenge_methods_supported": ["plain"]}},
            {"assume_pkce": True},
            habits.ENTRA,
            "PKCE with S256",
        ),
    ],
)
async def test_a_rule_or_setting_forgives_nothing_else(cloud, shape, oauth, known_as, cause):
    panel, provider = await cloud(shape, oauth, known_as)
    with pytest.raises(PanelError, match=cause):
        await sign_in(panel)
    assert provider.grants == []


@pytest.mark.parametrize(
    ("issuer", "known"),
    [
        ("https://login.microsoftonline.com/tenant/v2.0", habits.ENTRA),
        ("https://cognito-idp.eu-west-1.amazonaws.com/pool", habits.COGNITO),
        ("https://api.figma.com", habits.FIGMA),
        ("https://accounts.google.com", habits.GOOGLE),
        ("https://cognito-idp.s3.amazonaws.com/pool", habits.Habits()),
        ("https://api.figma.com.other.invalid", habits.Habits()),
        ("https://notfigma.com", habits.Habits()),
        ("https://other.invalid/accounts.google.com", habits.Habits()),
    ],
)
def test_habits_belong_to_their_providers_hosts(issuer, known):
    assert habits.habits_of(issuer) == known


async def test_a_provider_cannot_gain_habits_by_the_name_that_it_claims(cloud):
    claimed = "https://api.figma.com"
    panel, _ = await cloud({"issuer": claimed, "iss": None}, {"issuer": claimed})
    with pytest.raises(PanelError, match="no iss"):
        await sign_in(panel)


async def test_a_provider_that_admits_only_known_clients_hears_only_our_name(cloud):
    panel, provider = await cloud(FIGMA, known_as=habits.FIGMA)
    with pytest.raises(PanelError, match=r"only clients that it knows.*oauth\.client_name"):
        await sign_in(panel)
    assert [each["client_name"] for each in provider.registered] == ["Hermes Desktop"]


async def test_a_server_that_refuses_only_calls_leads_to_a_sign_in(cloud):
    panel, provider = await cloud(GOOGLE, MINE, habits.GOOGLE, auth="")
    assert (await panel.server("cloud")).state == "connected"
    with pytest.raises(PanelError, match="Sign-in needed"):
        await panel.call("cloud", "seen", {})

    await signs_in_calls_and_refreshes(panel, provider)


async def test_a_redirect_that_only_the_browser_saw_refused_is_hinted_at(cloud):
    panel, _ = await cloud(REVENUECAT, {"timeout": 0.1})
    page = await asyncio.to_thread(visit, await panel.start_login("cloud"))

    assert page.json() == {"error": "invalid_redirect_uri"}
    with pytest.raises(PanelError, match=r"oauth\.redirect_host: localhost"):
        await panel.await_login("cloud")


@pytest.mark.parametrize(
    ("oauth", "agent"), [({}, "hermes-desktop"), ({"user_agent": "Mine/1.0\n"}, "Mine/1.0")]
)
async def test_every_oauth_request_has_a_user_agent(cloud, oauth, agent):
    panel, provider = await cloud(UNDER_A_PATH, oauth)
    await signs_in_calls_and_refreshes(panel, provider)
    assert provider.agents == {agent}


async def test_an_ordinary_provider_gets_nothing_extra(cloud):
    panel, provider = await cloud({})
    await sign_in(panel)

    [client] = provider.registered
    assert (client["application_type"], client["token_endpoint_auth_method"]) == ("native", "none")
    assert not {"access_type", "prompt", "scope"} & provider.asked.keys()
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\w{32}/callback", provider.asked["redirect_uri"])


async def test_the_registration_follows_the_entry(cloud):
    wishes = {"application_type": "web", "token_endpoint_auth_method": "client_secret_basic"}
    panel, provider = await cloud({}, wishes)
    await sign_in(panel)
    assert provider.registered[0].items() >= wishes.items()


async def test_a_configured_client_authenticates_as_the_entry_says(cloud):
    oauth = MINE | {"client_secret": "hush", "token_endpoint_auth_method": "client_secret_basic"}
    panel, provider = await cloud({}, oauth)
    await signs_in_calls_and_refreshes(panel, provider)

    basic = f"Basic {base64.b64encode(b'mine:hush').decode()}"
    sent = [(each["authorization"], each.get("client_secret")) for each in provider.grants]
    assert sent == [(basic, None)] * 2


@pytest.mark.parametrize(("cimd", "client"), [(True, DOCUMENT), (False, "registered")])
async def test_cimd_decides_whether_the_client_document_is_used(cloud, cimd, client):
    shape = {"metadata": {"client_id_metadata_document_supported": True}}
    panel, provider = await cloud(shape, {"client_metadata_url": DOCUMENT, "cimd": cimd})
    await sign_in(panel)
    assert provider.grants[0]["client_id"] == client


@pytest.mark.parametrize(
    ("oauth", "cause"),
    [
        ({"flow": "device"}, r"device code.*oauth\.flow: browser.*--no-browser"),
        ({"application_type": "desktop"}, r"oauth\.application_type.*native, web"),
        ({"token_endpoint_auth_method": "post"}, "client_secret_post"),
    ],
)
async def test_a_choice_that_cannot_be_followed_is_named(cloud, oauth, cause):
    panel, provider = await cloud({}, oauth)
    with pytest.raises(PanelError, match=cause):
        await panel.start_login("cloud")
    assert provider.registered == []
