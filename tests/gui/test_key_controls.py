"""The real editor, held to the keys that the readers look up."""

import pytest
import shiboken6
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit, QScrollArea

from hermes_desktop.gui.desktop.setting_titles import setting_titles
from hermes_desktop.gui.desktop.settings_page import SettingsPage
from hermes_desktop.gui.keys.controls import Control
from hermes_desktop.gui.keys.field import Field
from hermes_desktop.gui.keys.saved_keys import SavedKeys
from hermes_desktop.gui.widgets.choice import Choice
from hermes_desktop.gui.widgets.texts import Block
from hermes_desktop.model.keys.key import Kind
from hermes_desktop.model.keys.lookup import keys_of
from hermes_desktop.model.keys.owner import Owner
from hermes_desktop.model.keys.values import get
from tests.gui.driver import CTRL, Driver, window_on
from tests.keys.readers import AGENT, AGENT_ON_SERVER, GLOBAL, SERVER, keys_that_are_read
from tests.support.panel import read_config

LOCAL = {"command": "never-started", "enabled": False}
REMOTE = {"url": "https://127.0.0.1:1/mcp", "enabled": False}


async def open_sections(form, *titles):
    for title in ("More settings", *titles):
        await form.click(title)


def unfold(user):
    while closed := [each for each in user.all(QAbstractButton) if each.text().startswith("▸")]:
        closed[0].click()


def fields(user):
    """By key. Each has a title and a line of help."""
    found = {path: field for field in user.all(Field) for path in field.paths}
    for path, field in found.items():
        words = [each.text() for each in field.children() if isinstance(each, QLabel)]
        assert len(list(filter(None, words))) == 2, path
    assert user.unnamed_controls() == []
    return found


def said_at(user, path):
    [field] = [each for each in user.all(Field) if path in each.paths]
    return "".join(each.text() for each in Driver(field).all(Block))


async def save(user, form, title, button="Preview"):
    await form.click(button)
    await (await user.dialog(title)).click("Save")
    await user.no_dialog()


def sample(key):
    """What to type, and what the file then holds."""
    if key.table:
        return {"row": "3"}, {"row": {Kind.COST: 3, Kind.NAMES: ["3"]}.get(key.kind, "3")}
    if key.choices:
        return key.choices[-1], key.choices[-1]
    return {
        Kind.FLAG: ("false", False),
        Kind.NUMBER: ("7", 7),
        Kind.NAMES: ("a, b", ["a", "b"]),
        Kind.LINES: ("/a, b\n/c", ["/a, b", "/c"]),
        Kind.SECRET: ("${HIDDEN}", "${HIDDEN}"),
    }.get(key.kind, ("word", "word"))


def fill_in(user, owner, but=()):
    expected = {}
    for path, field in fields(user).items():
        if isinstance(field.control, Control) and field.isEnabled() and not path.startswith(but):
            typed, expected[path] = sample(keys_of(owner)[path])
            field.control.put(typed)
    return expected


async def test_each_key_of_a_server_has_a_control_that_saves_it(home):
    async with window_on(home, {"s": REMOTE}) as user:
        await user.click("Edit")
        form = await user.dialog("Edit s")
        first_view = {"name", "command", "args", "url", "env", "headers", "auth", "timeout"}
        assert set(fields(form)) == first_view
        unfold(form)
        shown = set(fields(form))
        assert form.root.width() <= 1024
        assert form.root.height() <= 600
        await form.type("Command line or URL", "program")
        unfold(form)
        assert shown | set(fields(form)) == keys_that_are_read()[SERVER] | {"name"}
        await form.type("Command line or URL", REMOTE["url"])
        expected = fill_in(form, SERVER)
        await save(user, form, "Save s?")
        saved = read_config(home)["mcp_servers"]["s"]
        assert {path: get(saved, path) for path in expected} == expected
        assert set(expected) >= shown - first_view


TYPED = """\
mcp:
  desktop: {vault: file}
mcp_servers:
  one:
    url: "https://127.0.0.1:1/${PLACE}"   # Where.
    enabled: no
    timeout: .inf
    lazy: "${LAZY}"
    oddity: {limit: .inf, on: 010}
    tools:
      include: []  # None yet.
    sampling: {max_rpm: "5"}
    tool_costs: {a: {credits: 2, note: dear}}
    desktop:
      ask: writes  # Careful.
      hodl: true
"""


async def test_an_edit_is_checked_as_it_is_typed_and_spares_the_rest(home):
    home.config.write_text(TYPED)
    async with window_on(home) as user:
        await user.click("Edit")
        form = await user.dialog("Edit one")
        unfold(form)
        port = await form.type("Redirect port", "70000")
        assert port.placeholderText() == "0"
        await form.until(lambda: "is not a port" in said_at(form, "oauth.redirect_port"))
        assert "is not a port" in port.accessibleDescription()
        await form.click("More settings")
        await form.click("Preview")
        await form.until(lambda: form.root.focusWidget() is port and port.isVisible())
        await form.type("Redirect port", "")
        await form.until(lambda: not said_at(form, "oauth.redirect_port"))
        await form.type("Tokens in one answer", "9")
        await save(user, form, "Save one?")
        assert home.config.read_text() == TYPED.replace('"5"}', '"5", max_tokens_cap: 9}')

        await user.api.unlock_vault("a passphrase")
        await user.click("Edit")
        form = await user.dialog("Edit one")
        await open_sections(form, "OAuth client", "Guards and sharing")
        secret = await form.type("Client secret", "/like/a/file")
        assert secret.echoMode() is QLineEdit.EchoMode.Password
        await form.type("Ask before these tools", "")
        await form.click("Remove the unknown key desktop.hodl")
        await save(user, form, "Save one?")
        options = read_config(home)["mcp_servers"]["one"]["desktop"]
        assert options["server"]["oauth"] == {"client_secret": "${keyring:one/client_secret}"}
        assert not {"ask", "hodl"} & set(options)
        assert await user.api.reveal_secret("one/client_secret") == "/like/a/file"


async def test_a_new_server_is_checked_before_it_has_a_target(home):
    async with window_on(home, {"one": LOCAL}) as user:
        await user.press(Qt.Key.Key_N, CTRL)
        form = await user.dialog("Add a server")
        await form.type("Name", "one")
        await form.type("Call timeout, seconds", "2m")
        await form.until(lambda: "must be a number" in said_at(form, "timeout"))
        assert "already a server named one" in said_at(form, "name")
        assert not said_at(form, "command")
        await form.type("Command line or URL", "run 'it")
        await form.until(lambda: "unfinished" in said_at(form, "command"))
        await form.click("Cancel")


@pytest.mark.not_on_windows("Windows has no sandbox")
async def test_a_mistyped_sandbox_is_corrected_from_its_tab(home):
    options = {"sandbox": {"read": ["/data"], "netwrok": True}}
    async with window_on(home, {"one": LOCAL | {"desktop": options}}) as user:
        await user.tab("Permissions")
        await user.click("Correct it")
        form = await user.dialog("Edit one")
        await open_sections(form, "Sandbox")
        await form.until(lambda: "netwrok is not a known one" in said_at(form, "desktop.sandbox"))
        await form.click("Remove the unknown key desktop.sandbox.netwrok")
        await form.pick("Network", "Only these hosts")
        await form.type("Network: Only these hosts", "example.com")
        await save(user, form, "Save one?")
        sandbox = read_config(home)["mcp_servers"]["one"]["desktop"]["sandbox"]
        assert sandbox == {"read": ["/data"], "network": ["example.com"]}


@pytest.mark.not_on_windows("Windows has no sandbox")
async def test_the_editor_opens_on_a_sandbox_whose_folders_are_no_list(home):
    options = {"sandbox": {"read": 5, "write": None}}
    async with window_on(home, {"one": LOCAL | {"desktop": options}}) as user:
        await user.tab("Permissions")
        await user.click("Correct it")
        form = await user.dialog("Edit one")
        await open_sections(form, "Sandbox")
        await form.until(lambda: "not a full path" in said_at(form, "desktop.sandbox.read"))
        await form.click("Cancel")


async def test_each_global_key_is_revealed_on_the_settings_page_and_saved(home):
    async with window_on(home, {}) as user:
        await user.click("Settings")
        [page] = await user.until(lambda: user.all(SettingsPage))
        [area] = Driver(page).all(QScrollArea)
        titles = dict(setting_titles())
        assert {key for key in titles if "window." not in key} == keys_that_are_read()[GLOBAL]
        for key, title in titles.items():
            page.reveal(key)
            focused = user.root.focusWidget()
            assert title in (focused.accessibleName(), focused.parentWidget().accessibleName()), key
            centre = focused.mapTo(area.viewport(), focused.rect().center())
            assert area.viewport().rect().contains(centre), key
        expected = fill_in(user, GLOBAL, but="mcp.desktop.model.")
        await save(user, user, "Save the settings?", "Review and save")
        assert {path: get(read_config(home), path) for path in expected} == expected
        assert "mcp.security.tool_whitelist" in expected


async def test_each_key_of_an_agent_has_a_control_that_saves_it(home):
    async with window_on(home, {"s": LOCAL}, mcp={"desktop": {"agents": {"A": {}}}}) as user:
        await user.click("Agents")
        await user.tab("Rules")
        for owner, place in ((AGENT_ON_SERVER, "s"), (AGENT, "On all servers")):
            await user.pick("Where the rules apply", place)
            wanted = keys_that_are_read()[owner]
            await user.until(lambda wanted=wanted: set(fields(user)) == wanted)
            expected = fill_in(user, owner)
            await save(user, user, "Save the rules?", "Review and save")
            rules = read_config(home)["mcp"]["desktop"]["agents"]["A"]
            saved = rules["tools"]["s"] if owner.server else rules
            assert {path: saved[path] for path in wanted} == expected

        # The form is replaced while its save waits for an answer.
        [form] = user.all(SavedKeys)
        await user.until(lambda: not form.sheet.changes())
        await user.type("Servers that it gets", "s")
        await user.click("Review and save")
        question = await user.dialog("Save the rules?")
        (place := await user.find(Choice, "Where the rules apply")).set("s")
        place.activated.emit(1)  # The question is modal, so no key would arrive.
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        assert not shiboken6.isValid(form)
        await question.click("Save")
        await user.no_dialog()
        assert read_config(home)["mcp"]["desktop"]["agents"]["A"]["servers"] == ["s"]
        await user.api.key_values(Owner(agent="A"))  # A late refill would have failed by now.
