import subprocess
import sys

import pytest

ENDS_A_CHILD_WITH_NO_DESCRIPTOR_LEFT = """
import resource, subprocess
from hermes_desktop.platform import process_tree
child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True)
sessions = process_tree.session_led_by(child.pid)
resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
process_tree.end({0: sessions})
assert child.wait() < 0
"""


@pytest.mark.not_on_windows("Windows has jobs for this")
def test_a_server_is_ended_even_with_no_descriptor_left():
    subprocess.run([sys.executable, "-c", ENDS_A_CHILD_WITH_NO_DESCRIPTOR_LEFT], check=True)
