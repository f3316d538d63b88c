import pytest

from hermes_desktop.config.read.reader import parse, parse_entry
from hermes_desktop.model.messages import PanelError
from hermes_desktop.model.settings import (
    ElicitationSettings,
    ModelEndpoint,
    OAuthSettings,
    Policy,
    Preferences,
    SamplingSettings,
    Tls,
    ToolResolution,
    Transport,
)


def entry(body):
    return parse(f"mcp_servers:\n  a: {body}\n").servers["a"]


def said(messages):
    return "\n".join(message.text for message in messages)


def test_every_key_of_an_entry_is_read():
    server = entry("""
    url: https://example.com/sse
    transport: sse
    headers: {Authorization: "Bearer ${KEY}"}
    enabled: "No"
    timeout: 7
    connect_timeout: 8.5
    keepalive_interval: 1
    idle_timeout_seconds: 30
    lifecycle: {idle_timeout_seconds: 1, max_lifetime_seconds: 40}
    ssl_verify: /ca.pem
    client_cert: [c.pem, k.pem, pw]
    skip_preflight: true
    supports_parallel_tool_calls: "yes"
    tools: {include: one, resources: off}
    auth: oauth
    oauth: {client_id: 0123, scope: [a, b], redirect_port: 8123, timeout: 9}
    sampling: {model: m, max_rpm: 2, max_tool_rounds: 0, allowed_models: [m]}
    elicitation: {enabled: false, timeout: 3}
    desktop: {share: false, monitor: false, hold: true, ask: one, roots: [/a]}""")
    assert (server.problem, server.notes, server.line, server.enabled) == (None, (), 2, False)
    assert server.launch.transport is Transport.SSE
    assert server.launch.headers == {"Authorization": "Bearer ${KEY}"}
    assert server.launch.tls == Tls("/ca.pem", "c.pem", "k.pem", "pw")
    assert server.launch.oauth == OAuthSettings(
        True, "0123", scope="a b", redirect_port=8123, timeout=9
    )
    assert (server.timeout, server.connect_timeout, server.keepalive_interval) == (7, 8.5, 5)
    assert (server.idle_timeout, server.max_lifetime) == (30, 40)
    assert server.parallel_calls is True
    assert (server.allows("one"), server.allows("two")) == (True, False)
    assert (server.resources, server.prompts) == (False, True)
    assert server.sampling == SamplingSettings(
        model="m", max_rpm=2, max_tool_rounds=0, allowed_models=("m",)
    )
    assert server.elicitation == ElicitationSettings(False, 3)
    assert (server.share, server.monitor, server.hold) == (False, False, True)
    assert (server.ask, server.roots) == (("one",), ("/a",))


def test_global_settings_are_read():
    config = parse("""
tools: {enabled: [mcp-a], disabled: b, tool_search: {}}
tool_resolution: {overrides: {go: mcp_a_go}, disabled_native_tools: [shot]}
mcp:
  auto_reload_on_config_change: false
  desktop: {hold: true, malware_check: no, vault: file}
  security:
    tool_whitelist: {a: [x], b: []}
    url_filters: {allowed_domains: ["*.a.com"], blocked_domains: "b.com, c.com"}
    resource_limits:
      {max_page_load_time_seconds: 30, max_screenshot_size_mb: 1.5, max_concurrent_pages: 2}
mcp_servers: {a: {command: x}, b: {command: x, desktop: {hold: false}}}
""")
    assert (config.notes, config.hermes_auto_reloads) == ((), False)
    assert config.preferences == Preferences(hold=True, malware_check=False, vault="file")
    assert [server.hold for server in config.servers.values()] == [True, False]
    assert config.policy == Policy(
        {"a": ("x",), "b": ()}, ("*.a.com",), ("b.com", "c.com"), 30, 1.5, 2
    )
    assert config.resolution == ToolResolution(
        "mcp", {"go": "mcp_a_go"}, ("shot",), ("mcp-a",), ("b",)
    )


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ("", ("http://main", "K", "big")),
        ("auxiliary: {mcp: {model: small, base_url: ''}}", ("http://main", "K", "small")),
        ("auxiliary: {mcp: {base_url: 'http://aux'}}", ("http://aux", "", "big")),
        ("mcp: {desktop: {model: {base_url: u, api_key: k, model: m}}}", ("u", "k", "m")),
    ],
)
def test_a_model_key_goes_only_to_its_own_endpoint(extra, expected):
    text = f"model: {{default: big, base_url: 'http://main', api_key: K}}\n{extra}"
    assert parse(text).model == ModelEndpoint(*expected)


@pytest.mark.parametrize(
    "security", ["[a]", "{tool_whitelist: [x]}", "{resource_limits: {max_concurrent_pages: a}}"]
)
def test_an_unreadable_policy_is_a_problem_not_an_open_door(security):
    assert "line 2" in parse(f"mcp:\n  security: {security}").policy_problem.text


def test_the_list_form_is_read_and_said_to_be_unknown_to_hermes():
    config = parse("""
mcp:
  connection_timeout_seconds: 30
  tool_prefix: ext
  servers:
    - {name: p, transport: stdio, command: [npx, "@p/mcp"], env: {}, auto_restart: false,
       health_check_interval_seconds: 60}
    - {name: api, transport: sse, url: "https://a", tls: {verify: true, cert_path: ca.crt}}
    - {name: live, transport: websocket, url: "wss://a", max_reconnect_attempts: 2}
    - {command: nameless}
""")
    p, api, live, nameless = config.servers.values()
    assert (p.launch.command, p.launch.args, p.notes) == ("npx", ("@p/mcp",), ())
    assert (p.reconnects, p.keepalive_interval, p.connect_timeout) == (0, 60, 30)
    assert (api.launch.transport, api.launch.tls.verify) == (Transport.SSE, "ca.crt")
    assert (live.launch.transport, live.reconnects) == (Transport.WEBSOCKET, 2)
    assert "no name (line 10)" in nameless.problem.text
    assert (config.list_form, config.resolution.prefix) == (True, "ext")
    assert [note.code for note in config.notes] == ["list_form"]


@pytest.mark.parametrize(
    "body",
    [
        *("", "SECRET", "[SECRET]", "{args: [SECRET]}", "{command: {a: SECRET}}"),
        *("{url: SECRET}", "{url: 'ftp://SECRET'}", "{url: 'http://a:SECRET'}"),
        "{command: 'a \"SECRET'}",
        "{command: /bin/hermes-desktop, args: [connect, a]}",
        "{command: python, args: [-m, hermes_desktop, connect, a], desktop: {server: }}",
        "{command: r, args: [connect, a], desktop: {server: {command: hermes-desktop connect a}}}",
        *(
            f"{{command: x, {setting}}}"
            for setting in (
                *("timeout: SECRET", "timeout: -1", "timeout: 0", "timeout: .nan", "timeout: yes"),
                *(
                    "env: SECRET",
                    "env: {A: [SECRET]}",
                    "env: {A=SECRET}",
                    "env: {A:SECRET}",
                    "args: [{a: SECRET}]",
                ),
                *("headers: {Bearer SECRET}", "tools: [SECRET]", "transport: SECRET"),
                *("oauth: {redirect_port: 70000}", "desktop: {ask: {a: b}}", 'cwd: "\\0"'),
            )
        ),
    ],
)
def test_a_bad_entry_names_its_line_and_spares_the_others(body):
    bad, good = parse(f"mcp_servers:\n  a: {body}\n  b: {{command: x}}\n").servers.values()
    assert (bad.problem.code, good.problem) == ("entry", None)
    assert "(line 2)" in bad.problem.text
    assert bad.problem.advice
    assert "SECRET" not in said([bad.problem, *bad.notes])


def test_numbers_and_booleans_become_the_text_as_typed():
    server = entry("{command: x, args: [010, 1.10, no], env: {A: 1, B: True, C: 12:30, D: }}")
    assert server.launch.args == ("010", "1.10", "no")
    assert server.launch.env == {"A": "1", "B": "True", "C": "12:30", "D": ""}
    assert "env.A" in said(server.notes)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("{command: npx -y pkg, args: [z]}", ("npx", "-y", "pkg", "z")),
        ("{command: npx, args: -y 'a b'}", ("npx", "-y", "a b")),
        ("{command: “npx”, args: [‘a’]}", ("npx", "a")),
        ("{command: /opt/My App/run}", ("/opt/My App/run",)),
        ("{command: /opt/run --fast}", ("/opt/run", "--fast")),
        (r"{command: 'C:\Program Files\npx.cmd'}", (r"C:\Program Files\npx.cmd",)),
        (r"""{command: '"C:\A B\x.exe" C:\d'}""", (r"C:\A B\x.exe", r"C:\d")),
    ],
)
def test_commands_are_read_as_people_type_them(body, words):
    launch = entry(body).launch
    assert (launch.command, *launch.args) == words


@pytest.mark.parametrize(
    ("setting", "note", "holds"),
    [
        ("enabled: 0", "ignores a number", lambda e: not e.enabled),
        ("enabled: maybe", "neither true nor false", lambda e: e.enabled),
        ("timeout: '30'", "quoted timeout", lambda e: e.timeout == 30),
        ("url: 'http://a'", "both a url", lambda e: e.launch.transport is Transport.HTTP),
        ("url: 'ws://a'", "WebSocket", lambda e: e.launch.transport is Transport.WEBSOCKET),
        ("tools: {include: []}", "means no tools", lambda e: not e.allows("x")),
        ("tools: {include: [a], exclude: [a]}", "ignored beside", lambda e: e.allows("a")),
        ("sampling: false", "given as a flag", lambda e: not e.sampling.enabled),
        ("env: [A=b=c]", "as a list", lambda e: e.launch.env == {"A": "b=c"}),
        ("env: {A: '${keyring:k}'}", "keyring", lambda e: e.launch.env),
        ("cwd: /a", "ignores cwd", lambda e: e.launch.cwd == "/a"),
        ("environment: {}", "Did you mean env?", lambda e: not e.launch.env),
        ("timout: 3", "Did you mean timeout?", lambda e: e.timeout == 120),
        ("disabled: true", "ignores disabled", lambda e: not e.enabled),
    ],
)
def test_what_hermes_reads_differently_gets_a_note(setting, note, holds):
    server = entry(f"{{command: x, {setting}}}")
    assert server.problem is None
    assert holds(server)
    assert note in said(server.notes)


def test_a_url_with_a_reference_is_valid_until_expanded():
    assert entry("{url: '${BASE}/mcp'}").problem is None


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("\ufeffmcp_servers:\r\n  a:\r\n    command: x\r\n", ""),
        ("base: &b {command: x}\nmcp_servers:\n  a:\n    <<: *b\n", ""),
        ('{\n\t"mcp_servers": {\n\t\t"a": {"command": "x"}\n\t}\n}', ""),
        ("hint: |\n  \u00a0a\u00a0b\nmcp_servers: {a: {command: x}}", ""),
        ("mcp_servers:\n\ta:\n\t\tcommand: x\n", "tabs"),
        ("mcp_servers:\n\u00a0\u00a0a:\n\u00a0\u00a0\u00a0\u00a0command:\u00a0x\n", "non-breaking"),
        ("mcp_servers:\n  a: {command: y}\n  a: {command: x}\n", "given twice (line 3)"),
        ("mcpServers: {a: {command: x}}", "Write mcp_servers:"),
        ("mcp_servers: [{name: a, command: x}]", "Write mcp_servers:"),
    ],
)
def test_untidy_files_give_the_same_server(text, note):
    config = parse(text)
    assert {name: each.launch.command for name, each in config.servers.items()} == {"a": "x"}
    assert note in said(config.notes) if note else not config.notes


def test_names_that_yaml_takes_for_numbers_or_flags_stay_as_typed():
    assert list(parse("mcp_servers: {007: {}, on: {}, off: {}}").servers) == ["007", "on", "off"]


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "mcp_servers:", "mcp_servers: []"])
def test_a_file_without_servers_is_fine(text):
    assert (parse(text).servers, parse(text).notes) == ({}, ())


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\nb: SECRET: x\n", "not valid YAML (line 2)"),
        ("a: 1\nb: 'SECRET\nc: 1\nd: 2\n", "not valid YAML (line 2)"),
        ('a: "C:\\Users\\SECRET"', "backslash"),
        ("a: [${SECRET}]", "Put quotes"),
        ("```yaml\na: SECRET\n```\n", "code fence (line 1)"),
        ("a: 1\n<<<<<<< HEAD\nb: SECRET\n", "unfinished merge (line 2)"),
        ("a: *SECRET", "anchor"),
        ("a: &a [*a]", "anchor"),
        ("a: !SECRET", "tag"),
        ("a: 1\nb: SECRET\0", "control character (line 2)"),
        ("a: 1\n---\nb: SECRET", "second document"),
        ("- SECRET", "keys and values"),
        ("mcp_servers: SECRET", "does not hold servers"),
        ("mcp_servers:\n  a:\n\tcommand: SECRET\n", "tab (line 3)"),
        pytest.param("a: " + "[" * 500_000, "(line 1)", id="brackets"),
        pytest.param(BOMB, "too many values", id="aliases"),
        pytest.param("a: " + "[" * 200 + "]" * 200, "nested too deeply", id="nesting"),
        pytest.param("#" * 2_000_001, "larger than", id="size"),
    ],
)
def test_an_unreadable_file_names_the_cause_and_never_the_text(text, cause):
    with pytest.raises(PanelError) as raised:
        parse(text)
    assert cause in str(raised.value)
    assert "SECRET" not in str(raised.value)


def test_a_routed_entry_is_its_inner_server_under_both_filters():
    server = entry("""
    command: /bin/hermes-desktop
    args: [connect, a]
    timeout: 999
    enabled: false
    tools: {exclude: [x]}
    desktop:
      hold: true
      server: {command: npx, env: {N: 1}, tools: {include: [x, y]}}""")
    assert server.relay == ("/bin/hermes-desktop", "connect", "a")
    assert (server.launch.command, server.timeout, server.notes) == ("npx", 300, ())
    assert (server.enabled, server.hold) == (False, True)
    assert [server.allows(tool) for tool in "xyz"] == [False, True, False]


def test_settings_from_no_file_are_judged_without_a_line():
    assert parse_entry("a", {"command": "x", "env": {"A": 1}}).launch.env == {"A": "1"}
    assert parse_entry("a", {"url": "x"}).problem.headline == "url is not a valid address"
