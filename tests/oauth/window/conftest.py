from tests.gui.conftest import (  # noqa: F401
    _nothing_is_left_open_or_logged,
    pytest_asyncio_loop_factories,
    pytest_itemcollected,
    qapp,
)
