import pytest
import qasync
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from hermes_desktop.gui import theme


def application():
    if QApplication.instance() is None:
        app = QApplication(["tests", "-platform", "offscreen"])
        app.setQuitOnLastWindowClosed(False)
        theme.install(app)
    return QApplication.instance()


def pytest_asyncio_loop_factories(config, item):
    return {"qasync": lambda: qasync.QEventLoop(application())}


@pytest.fixture(scope="session")
def qapp():
    return application()


@pytest.fixture(autouse=True)
def _no_window_is_left_open(qapp, qtbot):
    yield
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert qapp.activeModalWidget() is None


def pytest_itemcollected(item):
    # The offscreen platform says this of ordinary requests to a window manager.
    item.add_marker(pytest.mark.qt_log_ignore("^This plugin does not support ", extend=True))
