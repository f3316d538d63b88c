"""The window's own words for advice that names a command, where a button does the same."""

from hermes_desktop.model.messages import say

IN_THE_WINDOW = {
    "Correct it first: edit the server, or use `hermes-desktop config`.": say(
        "Edit the server to correct it first."
    ),
    "Move it to the keyring with `hermes-desktop secret migrate`.": say("Move it to the keyring."),
    "Move them to the keyring, here or with `hermes-desktop secret migrate`.": say(
        "Move them to the keyring."
    ),
    "Repair it here, or with `hermes-desktop doctor --yes`.": say("Repair it on the Doctor page."),
    "Resume them in the window, or with `hermes-desktop resume`.": say("Resume them."),
    "Route it, or keep it direct: `hermes-desktop unroute {server}`.": say(
        "Route it, or keep it direct."
    ),
    "Set it on the Secrets page, or with `hermes-desktop secret set {key}`.": say(
        "Set it on the Secrets page."
    ),
    "If it needs that: `hermes-desktop sandbox {server} --allow {host}`.": say(
        "If it needs that, allow it on the server's page."
    ),
    "Use Sign in, or run `hermes-desktop login` with the server's name.": say("Use Sign in."),
    "Check that it is running and unlocked, then run `hermes-desktop secret unlock`.": say(
        "Check that it is running and unlocked, then use Unlock."
    ),
    "Check that it works, then run `hermes-desktop secret unlock`.": say(
        "Check that it works, then use Unlock."
    ),
    "Unlock it, then use Unlock here or run `hermes-desktop secret unlock`.": say(
        "Unlock it, then use Unlock here."
    ),
    "Start one and run `hermes-desktop secret unlock`, or keep secrets in an encrypted file "
    "with `hermes-desktop secret unlock --file`.": say(
        "Start one and try again, or keep secrets in an encrypted file."
    ),
    "Choose its passphrase here, or with `hermes-desktop secret unlock`.": say(
        "Use Unlock to choose its passphrase."
    ),
    "Give its passphrase here, or with `hermes-desktop secret unlock`.": say(
        "Use Unlock to give its passphrase."
    ),
    "`hermes-desktop agents` shows the names.": say("The Agents page shows the names."),
    "`hermes-desktop list` shows them all.": say("The Servers page shows them all."),
    "`hermes-desktop trust list` shows them all.": say("The Inbox shows them all, under Grants."),
    "`hermes-desktop secret list` shows those that are.": say(
        "The Secrets page shows those that are."
    ),
    "It may have ended. `hermes-desktop calls --running` shows those in flight.": say(
        "It may have ended."
    ),
    "There is one after `hermes-desktop update {server}`.": say("There is one after an update."),
    "If it is needed, give it a value in the .env file, "
    "or export it and run `hermes-desktop reload`.": say(
        "If it is needed, give it a value in the .env file."
    ),
    "Give it a value in {dotenv}, or export it and run `hermes-desktop reload`. "
    "In a host or a login an empty value counts as none. There are no defaults.": say(
        "Give it a value in {dotenv}. "
        "In a host or a login an empty value counts as none. There are no defaults."
    ),
    "Use Unlock here or run `hermes-desktop secret unlock`, and choose Always Allow. "
    "A service that was started over SSH cannot ask: stop it, and open the window.": say(
        "Use Unlock, and choose Always Allow. "
        "A service that was started over SSH cannot ask: stop it, and open the window."
    ),
    "Restart it, here or with `service stop`. Calls that are running there will fail.": say(
        "Restart it. Calls that are running there will fail."
    ),
    "Add it again with hermes-desktop install.": say("Add it again under Connect an app."),
    "Mend the cause, then correct it with hermes-desktop install or uninstall.": say(
        "Mend the cause, then correct it under Connect an app."
    ),
}


def for_the_window(advice: str) -> str:
    return IN_THE_WINDOW[advice].title if advice in IN_THE_WINDOW else advice
