import os
import subprocess
import sys

MEASURE = """
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from hermes_desktop.gui.window import MainWindow

app = QApplication([])
window = MainWindow(QSettings("state.ini", QSettings.Format.IniFormat))
print(*window.size().toTuple(), *window.screen().availableSize().toTuple())
"""


def test_a_first_window_fits_a_small_screen(tmp_path):
    small_screen = os.environ | {"QT_QPA_PLATFORM": "minimal"}
    said = subprocess.check_output([sys.executable, "-c", MEASURE], env=small_screen, cwd=tmp_path)
    width, height, screen_width, screen_height = map(int, said.split())
    assert width < screen_width < 1280
    assert height < screen_height < 780
