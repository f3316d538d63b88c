"""What scripts can rely on, as sets of one-line facts. An addition only adds facts."""

import json
import shlex
import subprocess

from tests.released.stored import HERE

_TYPES = {dict: "an object", list: "a list", str: "text", bool: "true or false"}
_COMMANDS = """
    service start
    service status
    list --wait
    tools --helpers
    call notes echo
    call notes fail
    call notes missing
    test notes --tool echo
    test blocked
    logs notes
    calls
    warnings
    scan flagged
    scan --file tools.jsonl
    doctor
    resolve mcp_notes_echo
    approve held
    reset notes
    restart notes
    reload
    add new --command true
    disable new
    enable notes --tool spare
    set hold true --server new
    route new
    unroute new
    remove new
    undo
    import --file other.json
    install cursor
    uninstall cursor
    search filesystem
    secret set extra
    secret list
    secret remove extra
    secret migrate
    secret unlock
    mcp list
    service stop
"""


def recorded(name):
    return set((HERE / f"{name}.txt").read_text("utf-8").splitlines())


def declarations(python):
    command = [python, "-I", HERE / "declared.py"]
    return set(subprocess.check_output(command, text=True).splitlines())


def json_fields(run):
    """Run every command that prints JSON, but for those of logins."""
    tools = json.loads((run.home / "flagged.json").read_text())
    (run.home / "tools.jsonl").write_text("\n".join(map(json.dumps, tools)))
    other = {"command": "true", "disabled": True, "env": {"API_TOKEN": "a-plain-text-token"}}
    (run.home / "other.json").write_text(json.dumps({"mcpServers": {"other": other}}))
    facts = set()
    for line in map(str.strip, _COMMANDS.strip().splitlines()):
        done = run.attempt(*shlex.split(line), stdin="a-secret-value")
        facts.add(f"{line}: exits with {done.returncode}")
        facts.update(_shape(f"{line}: $", json.loads(done.stdout or "null")))
    return facts


def login_fields(run, provider):
    run("add", "online", "--url", provider.url, "--auth", "oauth")
    return {*_shape("login: $", run.login("online")), *_shape("logout: $", run("logout", "online"))}


def _shape(path, value):
    yield f"{path} is there"
    if value is not None:
        yield f"{path} is {_TYPES.get(type(value), 'a number')}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _shape(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _shape(f"{path}[]", inner)
