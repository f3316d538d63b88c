import functools
import http.server
import json
import threading

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QAbstractItemModelTester, QTest
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QTreeView

from hermes_desktop.gui.try_it.content import read_content
from hermes_desktop.gui.try_it.requests import expand
from hermes_desktop.gui.try_it.result import PictureView
from hermes_desktop.gui.try_it.runner import Runner
from hermes_desktop.gui.try_it.tree import JsonModel
from hermes_desktop.model.activity import CallQuery
from tests.gui.driver import window_on
from tests.gui.form_survey import survey
from tests.support import servers
from tests.support.servers import journal, puppet

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


async def test_a_tool_is_validated_confirmed_run_and_cancelled(home, tmp_path):
    log = tmp_path / "journal"
    wipe = {"name": "wipe", "inputSchema": SCHEMA, "annotations": {"destructiveHint": True}}
    async with window_on(home, {"one": puppet({"tools": [wipe, "hang"], "journal": log})}) as user:
        await user.click("Run")
        await user.sees("text needs a value")
        QTest.keyClick(await user.type("text", "<b>gone</b>"), Qt.Key.Key_Return)
        await (await user.dialog("Run wipe?")).click("Cancel")
        await user.no_dialog()
        assert journal(log, "call") == []
        await user.until(lambda: not user.all(Runner)[0].running)
        await user.click("Run")
        await (await user.dialog("Run wipe?")).click("Run it")
        await user.sees("Done in")
        assert (await user.find(QPlainTextEdit, "Result as text")).toPlainText() == "<b>gone</b>"

        await user.click_row("Tools", "hang")
        await user.click("Run")
        await user.until(lambda: "hang" in journal(log, "call"))
        await user.click("Cancel")
        await user.until(lambda: journal(log, "notifications/cancelled"))

        await user.click_row("Tools", "wipe")
        await user.click("Open in a wide view")
        wide = await user.dialog("wipe")
        await wide.sees("<b>gone</b>")
        await wide.click("Close")
        await user.sees("<b>gone</b>")
        await user.click("Run again")
        await (await user.dialog("Run wipe?")).click("Run it")
        await user.until(lambda: journal(log, "call") == ["wipe", "hang", "wipe"])


async def test_the_result_is_beside_the_arguments_while_there_is_room(home):
    async with window_on(
        home, {"one": puppet({"tools": [{"name": "echo", "inputSchema": SCHEMA}]})}
    ) as user:
        user.root.resize(1700, 800)
        field = await user.type("text", "hello")
        await user.click("Run")
        result = await user.find(QPlainTextEdit, "Result as text")

        def beside():
            return result.mapToGlobal(QPoint()).x() > field.mapToGlobal(field.rect().topRight()).x()

        await user.until(beside)
        assert "Open in a wide view" not in [each.text() for each in user.all(QPushButton)]
        user.root.resize(1024, 640)
        await user.until(lambda: not beside())
        await user.click("Open in a wide view")
        wide = await user.dialog("echo")
        await user.until(beside)
        assert "Open in a wide view" not in [each.text() for each in wide.all(QPushButton)]
        await wide.click("Close")
        await user.find(QPushButton, "Open in a wide view")


@pytest.mark.slow
async def test_real_servers_report_progress_and_give_resources_prompts_and_10_mb(home, tmp_path):
    whole = "0123456789" * 10**6
    (tmp_path / "big.txt").write_text(whole)
    config = {"everything": servers.everything(), "files": servers.filesystem(tmp_path)}
    async with window_on(home, config) as user:
        await user.click_row("Tools", "trigger-long-running-operation")
        await user.type("duration", "60")
        await user.type("steps", "600")
        await user.click("Run")
        await user.sees(" / 600")
        await user.click("Cancel")
        await user.sees("Cancelled")
        await user.tab("Resources")
        await user.click_row("Resources", "Dynamic Text Resource")
        await user.type("resourceId", "7")
        await user.click("Read")
        await user.sees("Resource 7")
        await user.tab("Prompts")
        await user.click_row("Prompts", "args-prompt")
        await user.type("city", "Oslo")
        await user.click("Get prompt")
        await user.sees("[user]\nWhat's weather in Oslo")

        await user.tab("Tools")
        await user.click_row("Servers", "files")
        await user.click_row("Tools", "read_text_file")
        await user.type("path", str(tmp_path / "big.txt"))
        await user.click("Run")
        await user.sees("Only the start is shown")
        assert len(user.text()) < 50_000
        await user.click("Save")
        await user.name_file("Save the result", tmp_path / "out.txt")
        await user.sees("Saved")
        assert (tmp_path / "out.txt").read_text() == whole
        await user.tab("JSON")
        assert (await user.find(QTreeView, "Result as a tree")).model().rowCount() >= 1


@pytest.fixture
def page(tmp_path):
    (tmp_path / "index.html").write_text('<body style="background: #12ab34"><title>Green</title>')
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.slow
@pytest.mark.not_under_wine("The bed has no Chromium")
async def test_a_browsers_screenshot_is_shown_and_the_whitelist_refuses(home, tmp_path, page):
    allowed = {"tool_whitelist": {"browser": ["browser_navigate", "browser_take_screenshot"]}}
    async with window_on(
        home, {"browser": servers.playwright(tmp_path)}, mcp={"security": allowed}
    ) as user:
        await user.click_row("Tools", "browser_navigate")
        await user.type("url", page)
        await user.click("Run")
        await (await user.dialog("Run browser_navigate?")).click("Run it")
        await user.sees("Page Title: Green")
        await user.click_row("Tools", "browser_take_screenshot")
        await user.click("Run")
        view = await user.find(PictureView, "Image")
        assert view.grab().toImage().pixelColor(20, 20).name() == "#12ab34"
        await user.click_row("Tools", "browser_evaluate")
        await user.type("function", "() => 1")
        await user.click("Run")
        await (await user.dialog("Run browser_evaluate?")).click("Run it")
        await user.sees("whitelist")
        assert (await user.api.calls(CallQuery()))[0].outcome == "refused"


def test_a_long_list_is_a_tree_of_short_branches(qapp):
    model = JsonModel()
    model.show(
        {"a": [1, {"b": None}], "text": '{"c": 2}', "d": dict.fromkeys(map(str, range(150)))}
    )
    QAbstractItemModelTester(model, QAbstractItemModelTester.FailureReportingMode.Warning)
    assert model.index(0, 1, model.index(1, 0)).data() == "2"
    model.show(list(range(1_000_000)))
    index = model.index(99, 0, model.index(99, 0, model.index(99, 0)))
    assert (model.rowCount(), index.data()) == (100, "999999")


def test_malformed_content_is_named_and_not_shown():
    blocks = [7, {"type": "image", "data": "é"}, {"type": "image", "data": "iVBORw0K"}, {"text": 1}]
    content = read_content({"content": blocks})
    assert (content.pictures, content.text.count("⟨image⟩")) == ((), 2)


def test_a_uri_template_is_expanded():
    values = {"a": "x/y z", "q": "1&2"}
    assert expand("s://{a}/{+a}{?q,absent}", values) == "s://x%2Fy%20z/x/y%20z?q=1%262"


def test_the_survey_counts_forms_and_fails_on_a_bad_line(tmp_path, capsys):
    tools = tmp_path / "tools.jsonl"
    tools.write_text(json.dumps({"inputSchema": SCHEMA}) + '\n{"inputSchema": null}\n')
    assert survey(tools) == 0
    assert "1 forms built, 0 failed, 1 fields" in capsys.readouterr().out
    tools.write_text("oops\n")
    assert survey(tools) == 1
