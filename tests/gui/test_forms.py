import socket

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QComboBox, QPlainTextEdit

from hermes_desktop.gui.forms.form import SchemaForm
from hermes_desktop.model.messages import PanelError
from tests.gui.driver import Driver


@pytest.fixture
def show(qtbot):
    def shown(schema):
        form = SchemaForm(schema)
        qtbot.addWidget(form)
        form.show()
        return form, Driver(form)

    return shown


ORDER = {
    "type": "object",
    "required": ["name", "address"],
    "properties": {
        "name": {"type": "string", "pattern": "^[A-Z]", "description": "<b>Who</b>"},
        "count": {"type": "integer", "default": 2, "minimum": 1},
        "gift": {"type": "boolean"},
        "size": {"oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]},
        "tags": {"type": "array", "items": {"enum": ["red", 7]}},
        "address": {"$ref": "#/$defs/address"},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None},
        "id": {"anyOf": [{"type": "string"}, {"type": "number"}]},
    },
    "$defs": {"address": {"properties": {"city": {"type": "string"}}}},
}


async def test_a_filled_form_gives_typed_values_and_leaves_out_the_rest(show):
    form, user = show(ORDER)
    await user.sees("<b>Who</b>")
    await user.type("name", "Ada")
    await user.pick("gift", "No")
    await user.pick("size", "Large")
    await user.click("Add an item to tags")
    await user.pick("tags.0", "7")
    await user.type("address.city", "Oslo")
    await user.pick("Kind of id", "2. number")
    await user.type("id", "1.5")
    expected = {"name": "Ada", "count": 2, "gift": False, "size": "l", "tags": [7], "id": 1.5}
    assert form.value() == expected | {"address": {"city": "Oslo"}}
    assert user.unnamed_controls() == []
    await user.click("Edit as JSON")
    await user.click("Edit as a form")
    await user.click("Remove")
    assert "tags" not in form.value()
    assert form.value()["id"] == 1.5


@pytest.mark.parametrize(
    ("name", "count", "complaint"),
    [
        ("", "1", "name needs a value"),
        ("ada", "1", "must match"),
        ("Ada", "0", "count: must be at least 1"),
        ("Ada", "NaN", "count is not a number"),
    ],
)
async def test_a_mistake_is_named(show, name, count, complaint):
    form, user = show(ORDER)
    await user.type("name", name)
    await user.type("count", count)
    with pytest.raises(PanelError, match=complaint):
        form.value()


async def test_scrolling_past_a_list_of_choices_picks_nothing(show):
    form, user = show({"properties": {"force": {"type": "boolean"}}})
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    spot, down, phase = QPoint(5, 5), QPoint(0, -120), Qt.ScrollPhase.NoScrollPhase
    turn = QWheelEvent(spot, spot, QPoint(), down, *keys, phase, False)
    QApplication.sendEvent(await user.find(QComboBox, "force"), turn)
    assert form.value() == {}


async def test_json_that_the_fields_cannot_hold_is_kept(show):
    form, user = show({"properties": {"a": {"type": "string"}}})
    await user.click("Edit as JSON")
    editor = await user.find(QPlainTextEdit, "JSON")
    editor.setPlainText("{")
    await user.click("Edit as a form")
    await user.sees("This is not JSON")
    editor.setPlainText('{"a": "", "extra": null}')
    await user.click("Edit as a form")
    await user.sees("The form cannot show all of this")
    assert form.value() == {"a": "", "extra": None}


async def test_a_cyclic_schema_unfolds_on_demand(show):
    form, user = show({"properties": {"v": {"type": "string"}, "next": {"$ref": "#"}}})
    await user.click("Fill in next")
    await user.click("Fill in next.next")
    await user.type("next.next.v", "deep")
    assert form.value() == {"next": {"next": {"v": "deep"}}}


@pytest.mark.parametrize(
    "odd",
    [
        {"$ref": "#/properties/a"},
        {"anyOf": [{"$ref": "#/properties/a"}, {"$ref": "#/properties/a"}]},
        {"$ref": "#/nowhere"},
        {"type": 7, "enum": "x", "properties": [], "required": True},
        {"type": "string", "pattern": "("},
        True,
    ],
)
def test_an_odd_schema_still_takes_a_value(show, odd):
    form, _ = show({"properties": {"a": odd}})
    form.set_value({"a": "x"})
    assert form.value() == {"a": "x"}


def test_a_runaway_pattern_gives_an_answer(show):
    form, _ = show({"properties": {"a": {"type": "string", "pattern": "^(a+)+$"}}})
    form.set_value({"a": "a" * 60 + "!"})
    with pytest.raises(PanelError, match="must match"):
        form.value()


def test_a_remote_reference_is_never_fetched(show):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/schema.json"
        form, _ = show({"properties": {"a": {"$ref": url}}})
        form.set_value({"a": 1})
        assert form.value() == {"a": 1}
        with pytest.raises(BlockingIOError):
            listener.accept()
