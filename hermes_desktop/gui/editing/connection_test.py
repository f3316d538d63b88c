"""A test connection to a server that is not saved: its progress, tools and scan."""

from PySide6.QtWidgets import QWidget

from hermes_desktop.gui import evidence
from hermes_desktop.gui.text import milliseconds, tr, tr_n
from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.tool_row import tool_row
from hermes_desktop.gui.widgets.banner import Banner, Notice, Step
from hermes_desktop.gui.widgets.basic import column, fill_height, progress_bar
from hermes_desktop.gui.widgets.paint import Run
from hermes_desktop.gui.widgets.row_list import RowList
from hermes_desktop.gui.widgets.row_model import Row
from hermes_desktop.gui.widgets.texts import CodeView
from hermes_desktop.model.codes import Code
from hermes_desktop.model.views import ProbeResult, ToolDetail


def _row(detail: ToolDetail) -> Row:
    shown = tool_row(detail.tool)
    return Row(shown.title, shown.subtitle, shown.chips)


class ConnectionTest(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._banner, self._bar = Banner(), progress_bar(tr("Progress"))
        self._tools = RowList(tr("Tools found"), lambda detail: detail.tool.name, _row)
        self._tools.placeholder = tr(
            "Test starts the server and scans its tools. Nothing is saved."
        )
        self._tools.chosen.connect(self._show_scan)
        self._scan = CodeView(tr("Scan of the tool"))
        self._scan.setFixedHeight(130)
        self.setLayout(column(self._banner, self._bar, fill_height(self._tools, 60), self._scan))
        self._bar.hide()
        self._scan.hide()

    def begin(self, stop: Step) -> None:
        advice = tr("A first start may have to download the server.")
        self._tools.set_items(())
        self._banner.set(Notice(Tone.MUTED, tr("Testing…"), advice, steps=(stop,)))
        self._bar.show()

    def end(self) -> None:
        self._bar.hide()
        self._banner.set(None)
        self._tools.set_items(())

    def present(self, result: ProbeResult) -> None:
        self._tools.set_items(sorted(result.tools, key=lambda each: not each.tool.flagged))
        if result.problem and result.problem.code is Code.LOGIN:
            advice = tr("It answered. Save it, and then press Sign in on its page.")
            self._banner.set(Notice(Tone.INFO, tr("Sign-in needed"), advice))
            return
        if result.problem:
            self._banner.set(Notice.of(result.problem))
            return
        found = tr_n("{n} tool in {time}.", "{n} tools in {time}.", len(result.tools))
        flagged = sum(each.tool.flagged for each in result.tools)
        scan = tr_n("The scan flagged {n} tool.", "The scan flagged {n} tools.", flagged)
        scan = scan if flagged else tr("The scan flagged nothing.")
        advice = f"{found.format(time=milliseconds(result.seconds * 1000))} {scan}"
        self._banner.set(Notice(Tone.WARN if flagged else Tone.GOOD, tr("Connected"), advice))

    def _show_scan(self) -> None:
        detail = self._tools.current()
        self._scan.setVisible(bool(detail and detail.findings))
        if detail:
            runs = evidence.reasons(detail.findings)
            places = evidence.by_place(detail.findings).items()
            texts = [(Run("\n"), *evidence.highlighted(text, found)) for (_, text), found in places]
            self._scan.set(*runs, *(part for text in texts for part in text))
