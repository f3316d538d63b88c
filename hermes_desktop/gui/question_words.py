"""Questions as the inbox, the tray and notifications word them."""

from hermes_desktop.gui.text import client_name, one_line, tr, tr_n
from hermes_desktop.model.views import Question, QuestionKind


def question_title(question: Question) -> str:
    """It never holds the words of a server's form, which could pose as an approval."""
    return (
        {
            QuestionKind.APPROVAL: tr("{agent} wants to run {tool} on {server}"),
            QuestionKind.URL: tr("The server {server} wants you to open a page"),
            QuestionKind.FORM: tr("The server {server} has a question"),
        }[question.kind]
    ).format(
        agent=client_name(question.asked_by),
        tool=one_line(question.text),
        server=question.server,
    )


def waiting_count(count: int) -> str:
    return tr_n("{n} question is waiting", "{n} questions are waiting", count)
