"""Loading the SDK, which takes longer than all the rest of the service's start."""

import asyncio
import contextlib
import importlib
import importlib.util
import sys
import threading

from hermes_desktop.connection.contracts import Halt
from hermes_desktop.model.messages import failed_import

_ATTEMPT_MODULE = "hermes_desktop.connection.attempt"
_LOADING = threading.Lock()


async def load_sdk() -> None:
    """What every connection needs. Stored lists are served meanwhile."""
    if not hasattr(sys.modules.get(_ATTEMPT_MODULE), "Attempt"):
        await load_with_sdk(_ATTEMPT_MODULE)


async def load_with_sdk(module: str) -> None:
    """Import a module of ours that uses the SDK. Raises Halt."""
    try:
        await asyncio.to_thread(_load, module)
    except Exception as error:
        raise Halt(failed_import(error)) from error  # A damaged package can raise anything.


def _load(module: str) -> None:
    """Of its hundreds of models we use a few, so each is built when it is first needed."""
    with _LOADING:
        from pydantic import BaseModel

        BaseModel.model_config["defer_build"] = True
        try:
            importlib.import_module("mcp.types")
            importlib.import_module(module)
        finally:
            del BaseModel.model_config["defer_build"]


def leave_out_sdk_server() -> None:
    """The SDK's `__init__` files load its whole web server. Each now runs only if it is needed.

    For a process of our own: a program that uses our Python API must find its SDK as it is.
    """
    with contextlib.suppress(ImportError):  # Loading it meets that again, and says so.
        for package in ("mcp", "mcp.client"):
            if package not in sys.modules:
                _put_off_init(package)


def _put_off_init(package: str) -> None:
    spec = importlib.util.find_spec(package)
    if spec is None or (loader := spec.loader) is None:
        return
    module = sys.modules[package] = importlib.util.module_from_spec(spec)

    def run_init(name: str) -> object:
        if name.startswith("__"):  # Such as `inspect` asks of every module.
            raise AttributeError(name)
        del vars(module)["__getattr__"]
        loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = run_init
    parent, _, child = package.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
