import re

from hermes_desktop.gui import text
from hermes_desktop.model.messages import say
from tests.translations.sentences import sentences, table


def test_the_chinese_table_has_every_sentence_and_no_other():
    assert set(table("zh_CN")) ^ set(sentences()) == set()


def test_every_translation_keeps_its_placeholders():
    for english, chinese in table("zh_CN").items():
        assert set(re.findall(r"\{.*?\}", chinese)) == set(re.findall(r"\{.*?\}", english))
        assert re.search("[\u4e00-\u9fff]", chinese) or not re.search(
            r"[a-z]{3}", re.sub(r"\{.*?\}", "", english)
        )


def test_a_message_from_the_service_is_shown_in_chinese_with_its_line():
    message = say("The entry has no name (line {line})", "Give it one.", line=7)
    text.use_language("zh_CN")
    try:
        assert text.render(message)[:2] == ("该条目没有名称（第 7 行）", "请为它命名。")
    finally:
        text.use_language("")
