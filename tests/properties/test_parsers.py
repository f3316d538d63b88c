"""Properties of the small parsers. The config and JSONC splicers have theirs beside their tests."""

import asyncio
import contextlib
import ipaddress
import json
import shlex
import socket
import tomllib

from hypothesis import example, given, settings
from hypothesis import strategies as st
from mcp.shared.exceptions import MCPError

from hermes_desktop._api.schemas import parameters
from hermes_desktop.bridge import content
from hermes_desktop.cli.tool_file import read_tools
from hermes_desktop.clients import toml_edit
from hermes_desktop.clients.paste import read_pasted
from hermes_desktop.config.read import variables
from hermes_desktop.guard import hosts
from hermes_desktop.guard.packages import Package, find_downloads
from hermes_desktop.guard.shell import shell_risk
from hermes_desktop.model import encoding
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.settings import Launch
from hermes_desktop.vault.redaction import Redactor
from tests.support.dispatching import running_dispatcher
from tests.support.system import WINDOWS

repeatable = settings(deadline=None, derandomize=True, max_examples=200)
NAMES = st.from_regex(r"[a-z][a-z0-9]{0,8}", fullmatch=True)
VERSIONS = st.from_regex(r"[0-9]\.[0-9]{1,2}\.[0-9]", fullmatch=True)
MARKS = [b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\xff\xfe\0\0", b"\0\0\xfe\xff"]


def words(*likely):
    """Mostly the words that the parser knows, since random text would never reach its branches."""
    return st.sampled_from(likely) | st.text(max_size=6)


def objects(*likely):
    word = words(*likely)
    values = st.recursive(
        st.none() | st.booleans() | st.integers() | word,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(word, inner, max_size=4),
        max_leaves=10,
    )
    return st.fixed_dictionaries({}, optional=dict.fromkeys(likely, values))


def local(command, *args):
    return Launch(transport="stdio", command=command, args=args)


@repeatable
@given(st.sampled_from(MARKS), st.binary())
def test_any_bytes_decode_to_text_that_encodes_to_them(mark, body):
    text, found = encoding.decode(mark + body)
    assert found.encode(text) == mark + body


@repeatable
@given(NAMES, st.sampled_from(["", "env:", "keyring:"]), st.lists(words("${a}", "${", "}")))
def test_a_reference_is_expanded_once_whatever_its_value(name, kind, pieces):
    text, value = f"<${{{kind}{name}}}>", "".join(pieces)
    known, others = {"a": "again", name: value}, {name: "wrong"}
    stores = (others, known) if kind == "keyring:" else (known, others)
    assert variables.expand_text(text, *stores) == f"<{value}>"
    assert variables.expand_text(value, {}, {}) == value


@repeatable
@given(NAMES, st.dictionaries(NAMES, st.text(st.characters(exclude_categories=["C"]))))
def test_a_toml_table_is_added_and_removed_without_a_trace(name, table):
    text = '# Mine.\nmodel = "m"\n\n[mcp_servers.Other]\ncommand = "x"\n'
    added = toml_edit.put(text, ["mcp_servers", name], table)
    assert tomllib.loads(added)["mcp_servers"] == {"Other": {"command": "x"}, name: table}
    assert toml_edit.remove(added, ["mcp_servers", name]) == text


@repeatable
@given(st.lists(st.text("ab -=:#|;&\"'é", min_size=1), max_size=4))
def test_a_pasted_command_gives_back_the_arguments_that_were_quoted(arguments):
    (draft,) = read_pasted(shlex.join(["npx", "server", *arguments]), {})
    assert draft.settings["args"] == ["server", *arguments]


@repeatable
@given(
    st.sampled_from(["claude mcp add", "gemini mcp add", "claude mcp add-json", "code --add-mcp"]),
    st.lists(words("x", "--", "-e", "A=b", "-H", "K: v", "--url", "--timeout", "{}", "'[]'", "1")),
)
def test_any_mcp_add_line_gives_drafts_or_advice(start, rest):
    with contextlib.suppress(PanelError):
        assert read_pasted(" ".join([start, *rest]), {})


@repeatable
@given(st.sampled_from(["npx -y", "pnpm dlx", "env A=b npx"]), NAMES, VERSIONS, st.lists(st.text()))
def test_the_package_is_found_whatever_the_server_is_given(launcher, name, version, arguments):
    found = find_downloads(local(*launcher.split(), f"@{name}/x@{version}", *arguments))
    assert Package("npm", f"@{name}/x", version) in found.packages


@repeatable
@given(
    st.sampled_from(["npx", "uvx", "uv", "pipx", "sh", "env"]),
    st.lists(words("-c", "-p", "--from", "--with", "-qp", "npx", "tool", "run", "a[b", "a@", "'")),
)
def test_any_launch_command_can_be_judged(command, arguments):
    found = find_downloads(local(command, *arguments))
    assert found is None or all(package.name for package in found.packages)
    assert shell_risk(local("sh", "-c", *arguments, "curl x"))


@repeatable
@given(st.ip_addresses(v=4), st.integers(0, 3), st.sampled_from(["{}", "0{:o}", "0x{:X}"]))
def test_every_spelling_of_an_address_is_read_as_the_system_reads_it(address, dots, base):
    parts = [*address.packed[:dots], int.from_bytes(address.packed[dots:])]
    written = ".".join(map(base.format, parts))
    if not (WINDOWS and int(address) == 2**32 - 1):  # Windows uses that value for "invalid".
        assert ipaddress.ip_address(socket.inet_aton(written)) == address
    assert hosts.spellings(written) == hosts.spellings(f"[::ffff:{address}]") == {str(address)}


@repeatable
@given(objects("type", "text", "image", "image_url", "url", "source"), st.integers(0, 200))
def test_any_stored_message_has_a_text_and_attachments(part, cut):
    whole = "\0json:" + json.dumps([part])
    for stored in (whole, whole[:cut]):
        assert isinstance(content.text_of(stored), str)
        assert all("type" in each for each in content.attachments_of(stored))


@repeatable
@given(objects("id", "method", "params", "result", "error", "code", "message"))
def test_a_reply_of_any_shape_reaches_its_request(members):
    message = {"jsonrpc": "2.0", **members}
    is_reply = type(message.get("id")) in (int, str) and "method" not in message

    async def exchange():
        async with running_dispatcher() as (dispatcher, sent):
            options = {"request_id": message["id"]} if is_reply else {}
            request = asyncio.create_task(dispatcher.send_raw_request("ping", None, options))
            await sent.get()
            dispatcher.receive(message)
            if is_reply:
                (outcome,) = await asyncio.gather(request, return_exceptions=True)
                assert isinstance(outcome, dict | MCPError)
            request.cancel()

    asyncio.run(exchange())


@repeatable
@given(objects("type", "object", "null", "properties", "required", "anyOf", "definitions", "$defs"))
@example({"definitions": {}, "$defs": None})
def test_any_schema_is_normalised_without_being_changed_in_place(schema):
    before = json.dumps(schema)
    assert "properties" in parameters(schema)
    assert json.dumps(schema) == before


@repeatable
@given(st.lists(st.fixed_dictionaries({"name": st.text(), "description": st.text()})))
def test_tools_are_read_alike_from_lines_a_list_and_a_result(tmp_path_factory, tools):
    path = tmp_path_factory.getbasetemp() / "tools.jsonl"
    lines = "\n".join(json.dumps(tool, ensure_ascii=False) for tool in tools)
    for text in (lines, json.dumps(tools), json.dumps({"tools": tools})):
        path.write_text(text, encoding="utf-8")
        assert read_tools(path) == tools


@repeatable
@given(st.text(), st.text('ab1/+"\\é', min_size=12), st.text())
def test_a_known_secret_is_masked_in_any_text(before, secret, after):
    redact = Redactor()
    redact.learn(secret)
    assert secret not in redact(before + secret + after)
