"""The SDK's typed callbacks for a server's requests, turned into one plain `ask`."""

from typing import Any

from mcp import types
from pydantic import BaseModel, TypeAdapter, ValidationError

from hermes_desktop.connection.contracts import ELICITATION, ROOTS, SAMPLING, Owner
from hermes_desktop.connection.paging import as_json
from hermes_desktop.rpc.peer import RpcError

_RESULTS: dict[str, TypeAdapter[Any]] = {
    SAMPLING: TypeAdapter(types.CreateMessageResult | types.CreateMessageResultWithTools),
    ELICITATION: TypeAdapter(types.ElicitResult),
    ROOTS: TypeAdapter(types.ListRootsResult),
}


def client_callbacks(owner: Owner) -> dict[str, Any]:
    """Arguments for `ClientSession`. The SDK declares a capability for each callback given."""

    def callback(method: str) -> Any:
        async def answer(context: Any, params: BaseModel | None = None) -> Any:
            # For roots, the SDK hands over nothing but the `_meta`.
            asked = as_json(params) or ({"_meta": dict(context.meta)} if context.meta else {})
            owner.traced("question", method, asked)
            try:
                result = await owner.ask(method, asked, "")
                return _RESULTS[method].validate_python(result, by_name=False)
            except RpcError as error:
                return types.ErrorData(code=error.code, message=error.message, data=error.data)
            except ValidationError:
                return types.ErrorData(code=types.INTERNAL_ERROR, message="The answer is invalid.")

        return answer

    callbacks = {"list_roots_callback": callback(ROOTS)}
    if owner.entry.sampling.enabled:
        callbacks["sampling_callback"] = callback(SAMPLING)
        if owner.entry.sampling.max_tool_rounds:
            tools = types.SamplingToolsCapability()
            callbacks["sampling_capabilities"] = types.SamplingCapability(tools=tools)
    if owner.entry.elicitation.enabled:
        callbacks["elicitation_callback"] = callback(ELICITATION)
    return callbacks
