from hermes_desktop.gui.widgets.choice import Choice


def test_a_new_order_is_followed_and_the_chosen_value_kept(qtbot):
    box = Choice("Server", {"a": "A", "b": "B"})
    qtbot.addWidget(box)
    box.offer({"b": "B", "a": "A"})
    assert ([box.itemText(0), box.itemText(1)], box.value()) == (["B", "A"], "a")
