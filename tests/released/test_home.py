"""A home that version 0.1.0 wrote opens whole. `record.py` says what was done in it."""

import json
import subprocess

import psutil
import yaml

from tests.released import stored
from tests.released.program import Program
from tests.support.keyring import files_holding


def by_name(rows, field):
    return {row["name"]: row[field] for row in rows}


def entries(run):
    return yaml.safe_load((run.home / "config.yaml").read_bytes())["mcp_servers"]


def warned(run):
    return {
        (each["kind"], each["server"], each["tool"]): each for each in run("warnings")["warnings"]
    }


def environment_of_notes(run):
    """Asked of the system, since a secret in a result may be redacted."""
    assert run.text("notes", "echo") == "echo"
    service = psutil.Process(run("service", "status")["pid"])
    [server] = [each for each in service.children(True) if "notes.json" in each.cmdline()[-1]]
    return {f"notes/{name}": value for name, value in server.environ().items()}


def test_every_server_is_as_it_was_left_and_no_store_is_set_aside(run):
    config = (run.home / "config.yaml").read_bytes()
    servers = run("list", "--wait")["servers"]
    connected = dict.fromkeys(("notes", "held", "flagged", "shell", "cloud"), "connected")
    assert by_name(servers, "state") == connected | {"blocked": "blocked"}
    assert [each["name"] for each in servers if each["routed"]] == ["notes"]
    switches = by_name(run("tools", "notes")["tools"], "enabled")
    assert switches == {"echo": True, "info": True, "fail": True, "spare": False}
    run("service", "stop")
    assert (run.home / "config.yaml").read_bytes() == config
    assert list(run.home.rglob("*.damaged")) == []


def test_a_changed_tool_stays_held_until_it_is_approved(run):
    assert by_name(run("tools", "held")["tools"], "held") == {"echo": True, "steady": False}
    assert "error" in run("call", "held", "echo", status=1)
    assert run.text("held", "steady") == "steady"
    assert run("approve", "held") == {"approved": ["echo"]}
    assert run.text("held", "echo") == "echo"


def test_the_approved_shell_command_runs_and_its_unapproved_twin_does_not(run):
    assert run.text("shell", "echo") == "echo"
    assert ".bashrc" in run("call", "blocked", "echo", status=1)["error"]


def test_an_accepted_finding_stays_accepted_and_the_other_stays_open(run):
    assert [tool for kind, _, tool in warned(run) if kind == "injection"] == ["open"]


def test_an_unreviewed_change_is_still_there_to_review(run):
    [listing] = (stored.HOME / "desktop" / "servers").glob("notes-*.json")
    [recorded] = json.loads(listing.read_bytes())["data"]["changes"]
    warning = warned(run)["tools_changed", "notes", "info"]
    assert warning["id"] == recorded["id"]
    assert warning["changes"][0]["difference"].startswith("[-Describes\n-]{+Tells all\n+}")
    run("warnings", "--accept", warning["id"])
    assert [server for kind, server, _ in warned(run) if kind == "tools_changed"] == ["held"]


def test_the_routed_entry_lists_its_stored_tools_before_the_server_connects(run):
    (run.home / "may-connect").unlink()
    entry = entries(run)["notes"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": run.home}
    with subprocess.Popen([entry["command"], *entry["args"]], **pipes) as relay:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=relay.stdin, flush=True)
            return next(m for m in map(json.loads, relay.stdout) if m.get("id") == method)["result"]

        ask("initialize", protocolVersion="2025-11-25")
        listed = by_name(ask("tools/list")["tools"], "description")
        assert listed == {"echo": "Echoes", "info": "Tells all", "fail": "Fails"}
        assert by_name(run("list")["servers"], "state")["notes"] == "connecting"
        (run.home / "may-connect").touch()
        assert ask("tools/call", name="echo")["content"][0]["text"] == "echo"


def test_the_routed_entry_can_be_unrouted(run):
    inner = entries(run)["notes"]["desktop"]["server"]
    config = run.home / "config.yaml"
    # Hermes cannot read the keyring, so an entry that refers to it stays routed.
    config.write_bytes(config.read_bytes().replace(b"keyring:notes/", b""))
    run("unroute", "notes")
    assert entries(run)["notes"] == inner | {"env": {"TOKEN": "${TOKEN}", "LONG": "${LONG}"}}


def test_the_history_and_the_log_go_on_from_where_they_were(run):
    run("call", "shell", "echo")
    calls = run("calls")["calls"]
    assert [(each["server"], each["tool"], each["outcome"]) for each in calls] == [
        ("shell", "echo", "ok"),
        ("cloud", "whoami", "ok"),
        ("notes", "spare", "refused"),
        ("notes", "fail", "tool_error"),
        ("notes", "echo", "ok"),
    ]
    assert calls[2]["error"].startswith("The tool spare is switched off.")
    run("call", "notes", "echo")
    run("service", "stop")
    [log] = (stored.HOME / "desktop" / "logs").glob("notes-*.log")
    lines = (run.home / log.relative_to(stored.HOME)).read_text().splitlines()
    assert sum("Connected with protocol" in line for line in lines) == 3


async def test_the_timeline_keeps_its_entries_and_their_causes(run, start):
    panel = await start(look=False)  # No command shows the timeline.
    oldest_first = (await panel.timeline("shell", "state"))[::-1]
    states = ["blocked", "connecting", "connected", "idle", "connecting", "connected", "idle"]
    assert [each.value for each in oldest_first[:7]] == states
    assert oldest_first[0].cause.values == {"word": ".bashrc"}
    assert oldest_first[0].cause.code == "shell"


def test_undo_takes_back_the_released_edits_in_turn(run):
    for backup in sorted((run.home / "desktop" / "backups").glob("*.json"), reverse=True):
        before = json.loads(backup.read_bytes())["data"]["before"]
        assert run("undo")["changed"]
        assert (run.home / "config.yaml").read_bytes() == before.encode()
    assert entries(run)["old"]["enabled"] is False
    assert by_name(run("tools", "notes")["tools"], "enabled")["spare"] is True


def test_keyring_secrets_reach_their_server(run):
    listed = {each["key"]: each["stored"] for each in run("secret", "list")["secrets"]}
    assert listed == dict.fromkeys(stored.SECRETS, True)
    assert environment_of_notes(run).items() >= stored.SECRETS.items()
    assert files_holding(run.home, *stored.SECRETS.values()) == []


def test_the_encrypted_file_opens_with_its_passphrase_alone(run):
    offline = Program(run.python, run.home / "profiles" / "offline")
    try:
        assert offline("secret", "list")["vault"]["state"] == "locked"
        assert "wrong" in offline("secret", "unlock", stdin="another", status=1)["error"]
        offline("secret", "unlock", stdin=stored.PASSPHRASE)
        assert environment_of_notes(offline)["notes/TOKEN"] == stored.FILE_SECRET
    finally:
        offline("service", "stop")


def test_the_login_is_used_without_signing_in_again(run, keyring):
    assert run.text("cloud", "whoami") == "signed in"
    assert run("logout", "cloud")["server"] == "cloud"
    assert not keyring.holds("access_token")
