from hermes_desktop.gui.theme import Tone
from hermes_desktop.gui.widgets.plot import Plot


def test_the_peak_gives_way_to_a_title_that_it_would_overlap(qtbot):
    def painted(width, peak):
        plot = Plot("Mean time", Tone.INFO, lambda _: peak, bars=False)
        qtbot.addWidget(plot)
        plot.resize(width, 100)
        plot.set({1: 1}, "1,200 ms", "12:00")
        return plot.grab().toImage()

    assert painted(400, "111 ms") != painted(400, "999 ms")
    assert painted(180, "111 ms") == painted(180, "999 ms")
