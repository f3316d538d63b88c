import pytest

from hermes_desktop.config.read.plaintext import find_plaintext, plaintext_in, without_secrets
from hermes_desktop.config.read.reader import parse_entry
from hermes_desktop.config.read.variables import expand
from hermes_desktop.config.yaml.splice import with_value
from hermes_desktop.model.drafts import value_at

SHAPED = "ghp_" + "a1B2" * 9
OPAQUE = "a1B2" * 6
UUID = "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"env": {"GITHUB_TOKEN": "abc", "LEVEL": "debug"}}, {"s/GITHUB_TOKEN": "abc"}),
        ({"env": {"PGPASSWORD": "two words"}}, {"s/PGPASSWORD": "two words"}),
        ({"env": {"ANY": SHAPED}}, {"s/ANY": SHAPED}),
        ({"env": {"DB": "postgres://u:p%40w@h/d"}}, {"s/DB": "p%40w"}),
        ({"env": {"DB": "Server=h;Password=pw1;User=u"}}, {"s/Password": "pw1"}),
        ({"env": {"H": '{"Authorization": "Bearer t0k", "V": "1"}'}}, {"s/Authorization": "t0k"}),
        ({"headers": {"Authorization": "Bearer abc"}}, {"s/Authorization": "abc"}),
        ({"headers": {"X-API-Key": "abc"}}, {"s/X-API-Key": "abc"}),
        ({"args": ["--api-key", "k1", "--token=a&b"]}, {"s/api-key": "k1", "s/token": "a&b"}),
        ({"args": ["-e", "API_KEY=k1"]}, {"s/API_KEY": "k1"}),
        ({"args": ["--header", "Authorization: Bearer k1"]}, {"s/Authorization": "k1"}),
        ({"args": ["a://u:p1@h", "a://u:p2@h"]}, {"s/password": "p1", "s/password_2": "p2"}),
        ({"args": "--token k1 --port 1"}, {"s/token": "k1"}),
        ({"command": "npx pkg --password 'a b'"}, {"s/password": "a b"}),
        ({"url": "https://u:pw@h/?apiKey=k1&v=2"}, {"s/password": "pw", "s/apiKey": "k1"}),
        ({"oauth": {"client_id": "id", "client_secret": "cs"}}, {"s/client_secret": "cs"}),
        ({"env": {"DB_PASSWORD": "123456"}}, {"s/DB_PASSWORD": "123456"}),
        ({"env": {"DB": "Server=h;Pwd=0123;Port=1433"}}, {"s/Pwd": "0123"}),
        ({"args": ["--password", "123", "--port", "5432"]}, {"s/password": "123"}),
        ({"headers": {"X-API-Key": "20240101"}}, {"s/X-API-Key": "20240101"}),
    ],
)
def test_secrets_are_found_and_their_replacement_means_the_same(settings, expected):
    settings = settings if "url" in settings else {"command": "x", **settings}
    found, entry = find_plaintext("s", settings), parse_entry("s", settings)
    assert {each.key: each.value for each in found} == expected
    assert {each.key: each.value for each in plaintext_in(entry)} == expected
    references = {each.value: f"${{keyring:{each.key}}}" for each in found}
    for path in {each.path for each in found}:
        text = value_at(settings, path)
        here = [each for each in found if each.path == path]
        settings = with_value(settings, path, without_secrets(text, here, references))
    assert find_plaintext("s", settings) == ()
    assert expand(parse_entry("s", settings).launch, {}, expected) == entry.launch


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("https://hooks.slack.com/services/", f"T012/B345/{OPAQUE}", ""),
        ("https://hooks.zapier.com/hooks/", "catch/123456/ab1cd2e/", ""),
        ("https://discord.com/api/webhooks/1234567890/", f"{OPAQUE}-_x", "?wait=true"),
        ("https://a.webhook.office.com/webhookb2/", f"{UUID}@{UUID}/IncomingWebhook/{OPAQUE}", ""),
        ("https://api.telegram.org/bot", f"123456:{OPAQUE}", ""),
        ("https://chat.example/hooks/", OPAQUE, ""),
        ("https://open.example/bot/v2/hook/", UUID, ""),
    ],
)
def test_the_path_of_a_webhook_is_a_secret_and_its_host_stays_readable(before, secret, after):
    [found] = find_plaintext("s", {"env": {"NOTIFY_URL": before + secret + after}})
    assert (found.value, found.start) == (secret, len(before))
    replaced = f"{before}${{keyring:{found.key}}}{after}"
    assert find_plaintext("s", {"env": {"NOTIFY_URL": replaced}}) == ()


@pytest.mark.parametrize(
    "word",
    [
        "https://hooks.slack.com/services/YOUR/WEBHOOK/URL",
        "https://hooks.slack.com/services/T01234567/B01234567/${HOOK}",
        "https://example.com/webhooks/github-push-events-2024",
        f"https://github.com/acme/hooks/blob/{OPAQUE}",
        f"/srv/repo/.git/hooks/{OPAQUE}",
        "http://one-password:8080",
        "http://token:8080/mcp",
    ],
)
def test_an_address_without_a_secret_is_left_alone(word):
    assert find_plaintext("s", {"args": [word]}) == ()


def test_a_secret_is_not_in_its_own_repr():
    assert SHAPED not in repr(find_plaintext("s", {"url": f"https://h/{SHAPED}?token={SHAPED}"}))


def test_paths_flags_numbers_and_references_are_left_alone():
    env = {
        "TOKEN": "${TOKEN}",
        "API_KEY": "${keyring:s/API_KEY}",
        "TOKEN_FILE": "token",
        "SSH_KEY": "~/.ssh/id_ed25519",
        "GOOGLE_APPLICATION_CREDENTIALS": "service-account.json",
        "MAX_TOKENS": "4096",
        "MAX_TOKEN": "128000",
        "TOKEN_REFRESH_MS": "86400000",
        "PASSWORD_ROUNDS": "10000",
        "REQUIRE_PASSWORD": "1",
        "USE_AUTH": "true",
        "AUTH_URL": "https://h:8443/auth",
        "PUBLIC_KEY": "abcdefghijkl",
        "DB": "postgres://u:${PW}@h/d",
        "SECRET": "<your secret>",
        "EMPTY_TOKEN": "",
    }
    args = ["--token", "--verbose", "--auth", "oauth", "--no-token", "pkg", "task-manager-mcp"]
    headers = {"Authorization": "Bearer ${KEY}", "Accept": "application/json"}
    assert find_plaintext("s", {"env": env, "args": args, "headers": headers}) == ()
