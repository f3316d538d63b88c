"""The configured model, which answers sampling requests when no agent does."""

from collections.abc import Callable, Mapping

from hermes_desktop.connection.sampling import check_model
from hermes_desktop.engine.launch.expansion import Expansion
from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import Json, PanelError, say
from hermes_desktop.model.settings import Config, ModelEndpoint, SamplingSettings
from hermes_desktop.vault.redaction import Redactor

_SHORTEST_KEY = 8


class SamplingEndpoint:
    def __init__(
        self,
        config: Callable[[], Config],
        expansion: Expansion,
        environ: Callable[[], Mapping[str, str]],
        redact: Redactor,
    ) -> None:
        self._config = config
        self._expansion = expansion
        self._environ = environ
        self._redact = redact

    async def complete(
        self, settings: SamplingSettings, params: Json, wanted: str
    ) -> tuple[Json, int]:
        from hermes_desktop.connection.chat_model import complete

        typed = self._config().model
        model = wanted or typed.model
        if not typed.base_url or not model:
            title = "No model is set up to answer this server's sampling requests"
            advice = "Set base_url, model and api_key under mcp.desktop.model in the config."
            raise PanelError(say(title, advice, code=Code.NO_MODEL))
        check_model(model, settings)
        base_url, api_key = await self._expansion.texts(typed.base_url, typed.api_key)
        if len(api_key) >= _SHORTEST_KEY:
            self._redact.learn(api_key)
        endpoint = ModelEndpoint(base_url, api_key, model)
        try:
            return await complete(endpoint, params, self._environ(), self._redact)
        except PanelError as error:  # The server will read this, and the key is not its business.
            raise PanelError(error.message.cleaned(self._redact)) from None
