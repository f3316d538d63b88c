import shlex

import pytest

from hermes_desktop.guard.packages import find_downloads
from hermes_desktop.model.settings import Launch, Transport


@pytest.mark.parametrize("line", ["nice npx -y foo", "timeout 60 npx foo", "ksh -c 'npx -y foo'"])
def test_a_package_behind_any_wrapper_gets_its_malware_check(line):
    command, *args = shlex.split(line)
    found = find_downloads(Launch(Transport.STDIO, command=command, args=tuple(args)))
    assert [str(each) for each in found.packages] == ["foo"]
