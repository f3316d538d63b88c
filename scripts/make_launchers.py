"""Write the `.exe` files of this environment's packages, as Windows' pip would have."""

import sysconfig
from importlib.metadata import entry_points

from distlib.scripts import ScriptMaker

maker = ScriptMaker(None, sysconfig.get_path("scripts"))
maker.variants = {""}
for script in entry_points(group="console_scripts"):
    maker.make(f"{script.name} = {script.value}")
