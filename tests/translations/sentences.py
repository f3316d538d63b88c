"""Finds every sentence that the window can show. Run it to list those that a table lacks."""

import ast
import json
import sys
from pathlib import Path

from hermes_desktop.clients.catalogue import bundled
from hermes_desktop.guard import osv
from hermes_desktop.guard.scan.rules import REASONS
from hermes_desktop.gui.text import LINE_SUFFIX
from hermes_desktop.model.resources import resource

PACKAGE = Path(__file__).parents[2] / "hermes_desktop"
_WORDED_ARGUMENTS = {"say": 2, "tr": 1, "tr_n": 2}
_NEVER_IN_THE_WINDOW = ("cli", "bridge", "_api")


def _texts(node, scope):
    """The literals that an expression can stand for."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return [node.value]
    if isinstance(node, ast.IfExp):
        return _texts(node.body, scope) + _texts(node.orelse, scope)
    if isinstance(node, ast.Name):
        return [text for value in _assigned(node.id, scope) for text in _texts(value, scope)]
    return []


def _assigned(name, scope):
    for node in ast.walk(scope):
        if isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            unpacked = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
            for each, given in (
                zip(target.elts, value.elts, strict=True) if unpacked else [(target, value)]
            ):
                if isinstance(each, ast.Name) and each.id == name:
                    yield given


def _in_file(path):
    tree = ast.parse(path.read_text("utf-8"))
    for call in ast.walk(tree):
        if isinstance(call, ast.Call):
            for argument in call.args[: _WORDED_ARGUMENTS.get(getattr(call.func, "id", ""), 0)]:
                assert not isinstance(argument, ast.JoinedStr), (
                    f"{path}:{call.lineno} is an f-string"
                )
                yield from _texts(argument, tree)


def sentences():
    paths = [
        p
        for p in sorted(PACKAGE.rglob("*.py"))
        if p.relative_to(PACKAGE).parts[0] not in _NEVER_IN_THE_WINDOW
    ]
    found = [text.removesuffix(LINE_SUFFIX) for path in paths for text in _in_file(path)]
    found += [LINE_SUFFIX, *REASONS.values(), *osv.REASONS]
    for offer in bundled():
        found += [offer.description, *(blank.description for blank in offer.draft.blanks)]
    return list(dict.fromkeys(filter(None, found)))


def table(language):
    return json.loads(resource("translations", f"{language}.json").read_bytes())


if __name__ == "__main__":
    known = table(sys.argv[1])
    print(
        json.dumps(
            {each: "" for each in sentences() if each not in known}, indent=1, ensure_ascii=False
        )
    )
