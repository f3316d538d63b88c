"""The real Hermes Agent, kept off the network."""

import json
import os
import subprocess
import time
from dataclasses import dataclass, field

import yaml

from tests.support.model import scripted_model, tool_call
from tests.support.panel import read_config
from tests.support.servers import installed_program

_OFFLINE = {
    "mcp_discovery_timeout": 40,
    "tools": {"tool_search": {"enabled": "off"}},
    "security": {"allow_lazy_installs": False, "tirith_enabled": False},
    "model_catalog": {"enabled": False},
}


def pretend_installed(home, version):
    """The files by which a source install of that release is known."""
    code = home.root / "hermes-agent"
    (code / "hermes_cli").mkdir(parents=True, exist_ok=True)
    (code / "hermes_cli" / "__init__.py").write_text(f'__version__ = "{version}"\n')
    return code


def hermes_environment(home):
    (home.path / "models_dev_cache.json").write_text("{}")
    checked = {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"}
    (home.path / ".update_check").write_text(json.dumps(checked))
    return os.environ | {"HERMES_HOME": str(home.path), "HERMES_DISABLE_LAZY_INSTALLS": "1"}


def hermes(home, *arguments, stdin="", **environment):
    done = subprocess.run(
        [installed_program("hermes", "hermes"), *arguments],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        cwd=home.path,
        env=hermes_environment(home) | environment,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@dataclass
class Chat:
    results: list[str]
    """What the model was told after each of its calls."""
    offered: list[set[str]]
    """The MCP tools that it was offered at each turn."""
    definitions: dict[str, dict] = field(default_factory=dict)
    """How they were described to it at the first turn."""
    screen: str = ""


def chat(home, steps, typed="", **environment):
    """Run `hermes chat -q` with a model that takes these steps.

    A step is `(tool name, arguments)`, or a function to run before the next one. `typed` is what
    the user answers to its prompts.
    """
    steps, seen = list(steps), Chat([], [])

    def reply(request):
        if not request.get("tools"):
            return {"content": "A side question."}
        functions = [tool["function"] for tool in request["tools"]]
        offered = {each["name"]: each for each in functions if each["name"].startswith("mcp_")}
        seen.offered.append(set(offered))
        seen.definitions = seen.definitions or offered
        seen.results = [each["content"] for each in request["messages"] if each["role"] == "tool"]
        while steps and callable(steps[0]):
            steps.pop(0)()
        if not steps:
            return {"content": "Done."}
        name, arguments = steps.pop(0)
        return tool_call(name, **arguments)

    with scripted_model(reply) as (url, _):
        model = {"provider": "custom", "default": "m", "base_url": url, "api_key": "x"}
        settings = _OFFLINE | {"model": model | {"context_length": 128000}}
        config = read_config(home) | settings
        home.config.write_text(yaml.safe_dump(config, sort_keys=False, width=10**6))
        seen.screen = hermes(home, "chat", "-Q", "-q", "go", stdin=typed, **environment)
    assert not steps, f"Hermes ended the chat early: {seen}"
    return seen
