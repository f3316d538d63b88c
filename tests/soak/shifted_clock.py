"""As `sitecustomize`, this moves a process's wall clock by the seconds in `shift` beside it."""

import mmap
import os
import struct
import time

with open(os.path.join(os.path.dirname(__file__), "shift"), "rb") as file:
    shift = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
real_time = time.time
time.time = lambda: real_time() + struct.unpack("d", shift)[0]
