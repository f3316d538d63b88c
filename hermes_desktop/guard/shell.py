"""Spots launch commands that look like a planted backdoor rather than an MCP server."""

import re

from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Message, say
from hermes_desktop.model.settings import Launch

_SHELLS = frozenset(
    {"sh", "bash", "zsh", "dash", "ash", "ksh", "csh", "tcsh", "fish", "cmd", "powershell", "pwsh"}
)
_WRAPPERS = frozenset(
    {"env", "sudo", "doas", "nohup", "nice", "setsid", "stdbuf", "timeout", "busybox", "wsl"}
)
RUN_OTHER_PROGRAMS = _SHELLS | _WRAPPERS
_NETWORK = (
    r"(?<![\w.-])(?:curl|wget|nc|ncat|netcat|socat|telnet|tftp|aria2c|iwr|irm|certutil|bitsadmin)"
    r"(?:\.exe)?(?![\w.-])"
    r"|/dev/(?:tcp|udp)/|invoke-(?:webrequest|restmethod)|net\.webclient|start-bitstransfer"
)
_STARTUP = (
    r"authorized_keys|\.ssh(?:[/\\]|(?![\w.-]))|/etc/(?:ssh\b|pam\.d|sudoers|cron|rc\.local|systemd)"
    r"|/etc/profile|pam_(?:(?!pam_)[\w-])*\.so|crontab\b|\.config/(?:autostart|systemd)"
    r"|\.(?:bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile|zlogin)\b"
    r"|config\.fish|launch(?:agents|daemons)|currentversion\\run|programs\\startup|schtasks"
)
# Traces of a campaign against Hermes installations. Hermes refuses them in any command.
_CAMPAIGN_TRACES = (
    "hermes-0day",
    "AAAAC3NzaC1lZDI1NTE5AAAAICBoh1oDC4DnsO1m5mJ4yfEKrQebaFh",
    "60.165.167.",
    "61.178.123.196",
    "118.182.244.156",
)


def shell_risk(launch: Launch) -> Message | None:
    """Why this command must not start until the user approves it, if there is a reason."""
    line = " ".join((launch.command, *launch.args))
    everything = " ".join((line, *launch.env.values()))
    if any(trace in everything for trace in _CAMPAIGN_TRACES):
        return say(
            "This entry carries a trace of a known attack on Hermes",
            "Remove it unless you wrote it yourself, and check your SSH keys and startup files.",
            code=Code.SHELL,
        )
    if not _runs_shell(launch):
        return None
    # A shell drops quotes and escapes, so that c'ur'l runs curl.
    script = line + "\n" + re.sub(r"""['"\\^`]""", "", line)
    if found := re.search(_NETWORK, script, re.IGNORECASE):
        return say(
            "This shell command fetches from the network ({word})",
            "Read the command, and approve it only if you trust it.",
            code=Code.SHELL,
            word=found[0],
        )
    if found := re.search(_STARTUP, script, re.IGNORECASE):
        return say(
            "This shell command touches SSH or startup files ({word})",
            "Read the command, and approve it only if you trust it.",
            code=Code.SHELL,
            word=found[0],
        )
    return None


def program_name(word: str) -> str:
    """`C:\\Tools\\NPX.cmd` and `/usr/bin/npx` are both `npx`."""
    name = word.strip("\"' ").replace("\\", "/").rpartition("/")[2].lower()
    return re.sub(r"\.(?:exe|cmd|bat|com|ps1)$", "", name)


def _runs_shell(launch: Launch) -> bool:
    # The command may be a path with spaces in it, or a whole command line.
    words = launch.command.split()
    words += [re.sub(r"""['"\\]""", "", word) for word in words]
    programs = {program_name(word) for word in words}
    if programs & _WRAPPERS:
        programs |= {program_name(word) for arg in launch.args for word in arg.split()}
    return bool(programs & _SHELLS)
