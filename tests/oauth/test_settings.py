from dataclasses import replace

from hermes_desktop.engine.tools.stored_listing import fingerprint
from hermes_desktop.model.settings import Launch, OAuthSettings


def test_a_newer_setting_changes_the_digest_of_a_launch_only_once_it_is_set():
    launch = Launch(url="https://a.example/mcp")

    assert fingerprint(launch) == "4c37de6937d79db4"
    assert fingerprint(replace(launch, oauth=OAuthSettings(cimd=False))) != fingerprint(launch)
