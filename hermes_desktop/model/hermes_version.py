"""What differs between releases of Hermes. Each answer is None where we cannot tell."""

from dataclasses import dataclass

_LATE = (0, 23, 0)
OWN_TOOLSETS = frozenset(
    """browser clarify code_execution coding computer_use context_engine cronjob debugging
    delegation discord discord_admin feishu_doc feishu_drive file homeassistant image_gen kanban
    memory project safe search session_search skills spotify terminal todo tts video video_gen
    vision web x_search yuanbao""".split()  # noqa: SIM905 - a line for each would hide the list
)
"""Those of 0.19.0, less the `hermes-...` bundles."""


@dataclass(frozen=True)
class HermesVersion:
    number: tuple[int, ...] = ()
    """Empty if it is unknown."""
    in_sight: bool = False
    """Whether there is any sign of a Hermes for this home."""

    @property
    def matches_patterns(self) -> bool | None:
        return self._since((0, 19, 1))

    @property
    def shares_secret_sources(self) -> bool | None:
        return self._since((0, 19, 1))

    @property
    def honours_cwd(self) -> bool | None:
        return self._since((0, 20, 1))

    @property
    def expands_placeholders(self) -> bool | None:
        return self._since((0, 20, 1))

    @property
    def empty_include_means_none(self) -> bool | None:
        # It changed in some release between these two.
        return None if (0, 20, 4) < self.number < _LATE else self._since(_LATE)

    @property
    def prefers_own_launchers(self) -> bool | None:
        return self._since(_LATE)

    @property
    def lets_servers_share_toolset_names(self) -> bool | None:
        # It changed in some release between these two.
        return None if (0, 20, 0) <= self.number < _LATE else self._since(_LATE)

    def _since(self, release: tuple[int, ...]) -> bool | None:
        return self.number >= release if self.number else None


UNKNOWN_HERMES = HermesVersion()
