"""What a browser sends back, and what Hermes left in its token files, may be anything."""

import json
from urllib.parse import parse_qs, urlencode, urlsplit

from hypothesis import given
from hypothesis import strategies as st

from hermes_desktop.connection.oauth.callback import Callback
from hermes_desktop.connection.oauth.hermes import TokenFiles
from hermes_desktop.model.home import Home
from hermes_desktop.model.settings import OAuthSettings
from tests.properties.test_parsers import objects, repeatable, words


@repeatable
@given(words("", "http://other.example/x", "//[", "/callback"), words("right"), st.text())
async def test_only_the_awaited_state_ends_a_sign_in_and_at_our_address(head, state, code):
    callback = Callback(OAuthSettings())
    callback.redirect_uri, callback.state = "http://127.0.0.1:1/callback", "right"
    taken = callback.deliver(f"{head}?{urlencode({'state': state, 'code': code})}")
    assert not taken or state == "right"
    assert taken or (head, state) != ("/callback", "right")
    if taken:
        arrived = urlsplit(await callback.arrival())
        assert arrived.netloc == "127.0.0.1:1"
        assert parse_qs(arrived.query).get("code", [""]) == [code]


@repeatable
@given(st.text(), objects("access_token", "hermes_issuer"), st.binary())
def test_token_files_stay_in_their_folder_and_give_a_token_or_nothing(
    tmp_path_factory, server, tokens, junk
):
    home = Home(tmp_path_factory.getbasetemp())
    assert TokenFiles(home, server).path.parent == home.path / "mcp-tokens"
    files = TokenFiles(home, "one")
    files.path.parent.mkdir(exist_ok=True)
    files.path.with_name("one.meta.json").write_bytes(junk)
    files.path.write_text(json.dumps(tokens))
    token, grant = tokens.get("access_token"), files.read()
    assert (grant and grant.access_token) == (token if isinstance(token, str) else None)
