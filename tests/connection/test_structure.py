"""What the code of `connection/` may know of the SDK, and of itself."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

import hermes_desktop

PACKAGE = Path(hermes_desktop.__file__).parent
SDK_TEXTS = re.compile(
    "Server returned an error|Unexpected content type|Redirect to |Failed to parse|SSE stream"
    "|recursion limit exceeded|validation error|Session terminated"
)


def modules():
    for file in PACKAGE.rglob("*.py"):
        name = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
        yield name, ast.parse(file.read_text("utf-8"))


def imports(tree):
    """Wherever they stand: in functions and for type checking too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{each.name}" for each in node.names)


def sdk_secrets(tree):
    from_sdk = [each for each in imports(tree) if each.split(".")[0] in ("mcp", "mcp_types")]
    found = [each for each in from_sdk if "._" in each]
    for node in ast.walk(tree):
        match node:
            case ast.Constant(value=str(text)) if SDK_TEXTS.search(text):
                found.append(text)
            case ast.Attribute(value=ast.Name(id="self" | "cls" | "os")):
                pass
            case ast.Attribute(attr=name) if from_sdk and re.match("_[^_]", name):
                found.append(name)
    return found


def test_one_module_knows_the_sdks_private_names_and_error_texts():
    knowing = {name: found for name, tree in modules() if (found := sdk_secrets(tree))}
    assert list(knowing) == ["hermes_desktop.connection.sdk_compat"], knowing


@pytest.mark.parametrize(
    "source",
    [
        "from mcp.client._probe import negotiate_auto",
        "from mcp.client.session import _clamp_inbound_ttl",
        "import mcp; self._sdk._stamp()",
        "text.startswith('Failed to parse')",
    ],
)
def test_each_way_of_knowing_is_noticed(source):
    assert sdk_secrets(ast.parse(source))


def test_no_imports_go_in_a_circle():
    inside = {name: tree for name, tree in modules() if ".connection." in name}
    graph = {name: set(imports(tree)) & set(inside) for name, tree in inside.items()}
    order = list(graphlib.TopologicalSorter(graph).static_order())  # Raises CycleError.
    assert len(order) == len(inside) > 20
