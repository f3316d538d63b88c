"""One connection to the control API."""

import asyncio
import functools
from collections.abc import Mapping
from typing import Any, get_type_hints

import msgspec

from hermes_desktop.control.api import ControlApi
from hermes_desktop.engine.engine import Engine
from hermes_desktop.model.messages import Json, PanelError
from hermes_desktop.platform.files import file_failure
from hermes_desktop.rpc.peer import INVALID_PARAMS, METHOD_NOT_FOUND, Peer, RequestId, RpcError
from hermes_desktop.service.api.actions import Actions
from hermes_desktop.service.api.edits import Edits
from hermes_desktop.service.api.secrets import SecretsAndLogins
from hermes_desktop.service.api.state import Reading
from hermes_desktop.service.api.upkeep import Upkeep

_FAILED = 1


class _WholeApi(Reading, Actions, Edits, SecretsAndLogins, Upkeep):
    @property
    def api(self) -> ControlApi:
        """Itself, so that the type checker holds it to the declared API."""
        return self


async def serve_control(
    streams: tuple[asyncio.StreamReader, asyncio.StreamWriter],
    engine: Engine,
    stopping: asyncio.Event,
    environ: Mapping[str, str],
) -> None:
    async def handle(method: str, params: Json, request_id: RequestId) -> Any:
        arguments = _arguments(method, params)
        try:
            return await getattr(served.api, method)(**arguments)
        except PanelError as error:
            message = error.message.cleaned(engine.redact)
        except OSError as error:
            message = file_failure(error)
        finally:
            served.flush()  # So that the client has the new state when the reply arrives.
        raise RpcError(_FAILED, message.text, message)

    peer = Peer(streams, handle, lambda method, params: None)
    served = _WholeApi(engine, stopping, environ, functools.partial(peer.notify, "update"))
    engine.learn(environ)
    try:
        await engine.config.catch_up()
        await peer.run()
    finally:
        served.leave()


def _arguments(method: str, params: Json) -> Json:
    if method.startswith("_") or method not in dir(ControlApi):
        raise RpcError(METHOD_NOT_FOUND, f"The service has no method {method!r}.")
    hints = _declared(method)
    try:
        return {name: msgspec.convert(value, hints[name]) for name, value in params.items()}
    except (KeyError, msgspec.ValidationError) as error:
        raise RpcError(INVALID_PARAMS, f"Wrong parameters for {method}: {error}") from None


@functools.cache
def _declared(method: str) -> dict[str, Any]:
    return get_type_hints(getattr(ControlApi, method))
