"""The short way to the window, which passes by the parser."""

from hermes_desktop.cli import window


def test_a_failure_while_the_window_opens_is_a_message(tmp_path, monkeypatch, capsys):
    def refuse(home):
        raise PermissionError(13, "Permission denied", "window.ini")

    monkeypatch.setattr(window, "has_display", lambda: True)
    monkeypatch.setattr(window, "open_window", refuse)
    assert window.run_plain_window(["--home", str(tmp_path)]) == 1
    assert capsys.readouterr().err.startswith("window.ini: Permission denied. Check the path")
