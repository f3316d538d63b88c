import contextvars

from hermes_desktop.cli.console import HOST, show, worded
from hermes_desktop.model.messages import say


def test_only_our_own_advice_gains_the_host(capsys):
    theirs = "Run `hermes-desktop approve x`"
    message = say(
        "{said}", "See `hermes-desktop logs {name}`.", detail=theirs, said=theirs, name="a"
    )

    def on_another_machine():
        HOST.set("far")
        show(theirs)
        show(worded(message))

    contextvars.copy_context().run(on_another_machine)
    assert capsys.readouterr().out.splitlines() == [
        theirs,
        f"{theirs}. See `hermes-desktop --host far logs a`.",
        theirs,
    ]
