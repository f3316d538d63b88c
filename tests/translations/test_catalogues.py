"""After a failure here, run `scripts/translations`, and translate what it lists."""

import re

import pytest
from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo

from hermes_desktop.gui import text
from hermes_desktop.model.messages import say
from tests.translations import catalogues
from tests.translations.catalogues import forms
from tests.translations.sentences import template

PLACEHOLDER = re.compile(r"\{.*?\}")


@pytest.fixture(scope="module", params=catalogues.languages())
def catalogue(request):
    return catalogues.read(request.param)


@pytest.fixture
def speak():
    catalogues.compile_all()
    yield text.use_language
    text.use_language("")


def entries(catalogue):
    return {forms(each.id): forms(each.string) for each in catalogue if each.id}


def test_a_catalogue_has_every_sentence_and_no_other(catalogue):
    assert set(entries(catalogue)) ^ set(entries(template())) == set()


def test_every_sentence_is_translated(catalogue):
    assert [each.id for each in catalogues.missing(catalogue)] == []


def test_a_catalogue_is_in_the_form_that_merges(catalogue):
    stored = (catalogues.FOLDER / f"{catalogue.locale_identifier}.po").read_text("utf-8")
    assert stored.splitlines() == catalogues.written(catalogue).decode().splitlines()


def test_every_translation_keeps_its_placeholders(catalogue):
    for english, translations in entries(catalogue).items():
        for each in translations:
            assert set(PLACEHOLDER.findall(each)) == set(PLACEHOLDER.findall(english[-1]))


def test_the_chinese_catalogue_is_in_chinese():
    for english, [chinese] in entries(catalogues.read("zh_CN")).items():
        has_words = re.search("[a-z]{3}", PLACEHOLDER.sub("", english[-1]))
        assert re.search("[\u4e00-\u9fff]", chinese) or not has_words


def test_a_message_from_the_service_is_shown_in_chinese_with_its_line(speak):
    speak("zh_CN")
    message = say("The entry has no name (line {line})", "Give it one.", line=7)
    assert text.render(message)[:2] == ("该条目没有名称（第 7 行）", "请为它命名。")


def test_no_advice_stays_no_advice(speak):
    speak("zh_CN")
    assert text.render(say("Not in any catalogue"))[:2] == ("Not in any catalogue", "")


def test_a_count_takes_the_plural_form_of_its_language(speak, monkeypatch, tmp_path):
    def counted(language):
        speak(language)
        return [text.tr_n("{n} tool", "{n} tools", n) for n in (1, 2, 5)]

    assert counted("en") == ["1 tool", "2 tools", "5 tools"]
    assert counted("zh_CN") == ["1 个工具", "2 个工具", "5 个工具"]
    polish = Catalog("pl", fuzzy=False)
    polish.add(("{n} tool", "{n} tools"), ("{n} narzędzie", "{n} narzędzia", "{n} narzędzi"))
    with (tmp_path / "pl.mo").open("wb") as file:
        write_mo(file, polish)
    monkeypatch.setattr(text, "resource", lambda _, name: tmp_path / name)
    assert counted("pl_PL") == ["1 narzędzie", "2 narzędzia", "5 narzędzi"]
