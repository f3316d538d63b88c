"""Prints the commands, flags and Python names of the interpreter's copy, one fact a line.

Each fact is a promise to a script, worded so that an addition leaves it true.
"""

import argparse
import contextlib
import dataclasses
import inspect
import re
import runpy
import sys
from unittest import mock

import hermes_desktop

_PROTOCOLS = {"__init__", "__enter__", "__exit__", "__aenter__", "__aexit__"}
_COUNTS = {None: (1, 1), "?": (0, 1), "*": (0, 3), "+": (1, 3)}


def the_parser():
    """Caught as the program starts, so it does not matter which module builds it."""
    catch = mock.patch.object(
        argparse.ArgumentParser, "parse_known_args", autospec=True, side_effect=SystemExit
    )
    with catch as parse, mock.patch.object(sys, "argv", ["hermes-desktop", "--help"]):
        with contextlib.suppress(SystemExit):
            runpy.run_module("hermes_desktop", run_name="__main__")
        return parse.call_args.args[0]


def command_facts(name, parser):
    flags = [action for action in parser._actions if action.option_strings]
    yield f"{name} needs the flags {[flag.option_strings[-1] for flag in flags if flag.required]}"
    for flag in flags:
        yield from _flag_facts(name, flag)
    fewest = most = 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield from command_facts(f"{name} {word}", inner)
        elif not action.option_strings:
            low, high = _COUNTS[action.nargs]
            fewest, most = fewest + low, most + high
    yield from (f"{name} takes {count} arguments" for count in range(fewest, most + 1))


def _flag_facts(name, flag):
    for spelling in flag.option_strings:
        yield f"{name} {spelling} takes {1 if flag.nargs is None else flag.nargs} values"
        yield from (f"{name} {spelling} accepts {choice}" for choice in flag.choices or ())
        if isinstance(flag, argparse._AppendAction):
            yield f"{name} {spelling} may be repeated"
        if flag.default and flag.default != argparse.SUPPRESS:
            yield f"{name} {spelling} defaults to {flag.default}"


def python_facts():
    for name in hermes_desktop.__all__:
        yield f"{name} is public"
        if inspect.isclass(value := getattr(hermes_desktop, name)):
            yield from _class_facts(name, value)


def _class_facts(name, kind):
    yield from (f"{name} is an {base.__name__}" for base in (Exception,) if issubclass(kind, base))
    if dataclasses.is_dataclass(kind):
        yield f"{name} is a dataclass, frozen={kind.__dataclass_params__.frozen}"
        yield from (f"{name}.{field.name} is a field" for field in dataclasses.fields(kind))
    for member, value in inspect.getmembers(kind):
        if member.startswith("_") and member not in _PROTOCOLS:
            continue
        if isinstance(value, property):
            yield f"{name}.{member} is a property"
        elif inspect.isfunction(value):
            yield from _function_facts(f"{name}.{member}", value)


def _function_facts(name, function):
    signature = inspect.signature(function, eval_str=True)
    waits = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    yield f"{name} {'is async and ' if waits else ''}returns {_type(signature.return_annotation)}"
    parameters = list(signature.parameters.values())[1:]
    yield f"{name} needs {[each.name for each in parameters if each.default is each.empty]}"
    for position, each in enumerate(parameters, 1):
        yield f"{name} takes {each.name}: {_type(each.annotation)}"
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.POSITIONAL_ONLY):
            yield f"{name} takes {each.name} at position {position}"
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            yield f"{name} takes {each.name} by name"
        if each.default is not each.empty:
            yield f"{name} defaults {each.name} to {each.default!r}"


def _type(annotation):
    """Without module names, which are private."""
    return re.sub(r"(\w+\.)+", "", inspect.formatannotation(annotation))


if __name__ == "__main__":
    print(*command_facts("hermes-desktop", the_parser()), *python_facts(), sep="\n")
