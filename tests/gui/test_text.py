import ast
import re
from pathlib import Path

import pytest
from PySide6.QtGui import QColor, QTextDocument

import hermes_desktop.gui
from hermes_desktop.gui import evidence, text, theme
from hermes_desktop.gui.advice import IN_THE_WINDOW, for_the_window
from hermes_desktop.gui.evidence import malware
from hermes_desktop.gui.text import render
from hermes_desktop.gui.widgets.paint import plain
from hermes_desktop.model.findings import Finding, MalwareReport, Severity, Verdict
from hermes_desktop.model.messages import say
from hermes_desktop.platform.browser import web_host
from tests.translations.sentences import template


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        ("a\u200b\u200bb", "a⟨U+200B ×2⟩b"),
        ("\u202egnp.exe", "⟨U+202E⟩gnp.exe"),
        ("\x1b[8m", "⟨U+001B⟩[8m"),
        ("x\U000e0068\U000e0069", "x⟨hidden: hi⟩"),
        ("\ud800", "⟨U+D800⟩"),
        ("中文\r\n\t⚠\ufe0f", "中文\n\t⚠\ufe0f"),
    ],
)
def test_hidden_characters_are_spelled_out(sent, shown):
    assert text.visible(sent) == shown


def test_a_cut_says_how_much_is_missing():
    assert text.visible("x" * 15, 10) == "xxxxxxxxxx… ⟨5 more characters⟩"


def test_a_tooltip_shows_markup_as_typed():
    document = QTextDocument()
    document.setHtml(text.tooltip("<b>x</b> &amp; <img src=y>"))
    assert document.toPlainText() == "<b>x</b> &amp; <img src=y>"


def test_a_message_is_translated_before_its_values_go_in(monkeypatch):
    table = {"{name} failed": "{name} 失败"}
    monkeypatch.setattr(text, "translate", lambda sentence: table.get(sentence, sentence))
    assert text.render(say("{name} failed", "Retry.", name="{x}"))[:2] == ("{x} 失败", "Retry.")


def test_only_literals_are_translated():
    trees = [ast.parse(f.read_bytes()) for f in Path(hermes_desktop.gui.__path__[0]).rglob("*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    counts = {"tr": 1, "tr_n": 2}
    given = [a for call in calls for a in call.args[: counts.get(getattr(call.func, "id", ""), 0)]]
    assert len(given) > 100
    assert [ast.unparse(each) for each in given if not isinstance(each, ast.Constant)] == []


def test_overlapping_findings_mark_their_spans_and_lose_no_text():
    found = [Finding("r", Severity.HIGH, "p", "0123456789", a, b, "") for a, b in ((2, 5), (4, 7))]
    runs = evidence.highlighted("0123456789", found)
    assert plain(runs) == "0123456789"
    assert plain(run for run in runs if run.marked) == "23456"


@pytest.mark.parametrize("report", [None, MalwareReport(Verdict.NOT_CHECKED, "pkg", "Offline.")])
def test_an_unchecked_package_never_looks_clean(report):
    runs = malware(report)
    assert "Not checked" in plain(runs)
    assert theme.Tone.GOOD not in [run.tone for run in runs]


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://user@Example.com/x", "example.com"),
        ("https://a.example\\@b.example/", "a.example"),
        ("file:///tmp/x", ""),
        ("javascript:alert(1)", ""),
        (" https://example.com", ""),
        ("http://[", ""),
    ],
)
def test_only_web_addresses_have_a_host(url, host):
    assert web_host(url) == host


def contrast(one, other):
    def luminance(color):
        parts = QColor(color).getRgbF()[:3]
        r, g, b = (c / 12.92 if c <= 0.03928 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05

    return max(luminance(one), luminance(other)) / min(luminance(one), luminance(other))


@pytest.mark.parametrize("colors", [theme.LIGHT, theme.DARK])
def test_text_is_legible_on_its_backgrounds(colors):
    assert contrast("white", colors.accent) >= 4.5
    for tone in theme.Tone:
        for ground in (colors.page, colors.rail, colors.info_fill, colors.fill(tone)):
            assert contrast(colors.ink(tone), ground) >= 4.5, (tone, ground)


def test_the_window_names_a_command_only_where_it_has_no_button_for_it():
    sentences = {each.id for each in template() if isinstance(each.id, str)}
    assert IN_THE_WINDOW.keys() <= sentences
    shown = " ".join(map(for_the_window, sentences))
    assert set(re.findall(r"`hermes-desktop ([^`]+)`", shown)) == {
        *("service start", "service stop", "service run --stay", "login --no-browser"),
        *("update {server} --to {version}", "config list --all"),
        *("list", "doctor"),  # Without a display, and on a machine that cannot be reached.
    }
    assert render(say("A", "Repair it here, or with `hermes-desktop doctor --yes`.")).advice == (
        "Repair it on the Doctor page."
    )
