"""The build's one extra step."""

import runpy
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileTranslations(BuildHookInterface):
    def initialize(self, version, build_data):
        runpy.run_path(str(Path(self.root, "packaging", "compile_translations.py")))
