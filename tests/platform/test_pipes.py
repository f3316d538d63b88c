import subprocess
import sys

import pytest

WITHOUT_DESCRIPTORS = """
import os, resource, types
from hermes_desktop.platform.pipes import InputWatch

_, end = os.pipe()
os.write(end, b"abc")
pipe = types.SimpleNamespace(fileno=lambda: end)
watch = InputWatch(types.SimpleNamespace(is_closing=lambda: False, get_extra_info=lambda _: pipe))
resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
print(watch.unread_bytes())
"""


@pytest.mark.linux_only("Only Linux counts what is unread")
def test_unread_input_is_counted_when_no_descriptor_is_left():
    assert subprocess.check_output([sys.executable, "-c", WITHOUT_DESCRIPTORS]) == b"3\n"
