"""Whatever version 0.1.0 offered to scripts is still offered. Never record it again to pass."""

import pytest

from tests.released.surface import declarations, json_fields, login_fields, recorded
from tests.support.provider import running_provider


def test_every_released_command_flag_and_python_name_is_unchanged(python):
    assert sorted(recorded("declarations") - declarations(python)) == []


def test_every_released_json_field_and_exit_status_is_unchanged(run):
    assert sorted(recorded("json-fields") - json_fields(run)) == []


@pytest.mark.slow
def test_the_released_json_fields_of_logins_are_unchanged(run):
    with running_provider() as provider:
        assert sorted(recorded("login-fields") - login_fields(run, provider)) == []
