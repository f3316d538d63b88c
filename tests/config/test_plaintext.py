import pytest

from hermes_desktop.config.plaintext import find_plaintext, plaintext_in
from hermes_desktop.config.reader import parse_entry
from hermes_desktop.config.splice import with_value
from hermes_desktop.config.variables import expand

SHAPED = "ghp_" + "a1B2" * 9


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
    ],
)
def test_secrets_are_found_and_their_replacement_means_the_same(settings, expected):
    settings = settings if "url" in settings else {"command": "x", **settings}
    found, entry = find_plaintext("s", settings), parse_entry("s", settings)
    assert {each.key: each.value for each in found} == expected
    assert {each.key: each.value for each in plaintext_in(entry)} == expected
    for each in found:
        settings = with_value(settings, each.path, each.replacement)
    assert find_plaintext("s", settings) == ()
    assert expand(parse_entry("s", settings).launch, {}, expected) == entry.launch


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
