"""What front ends are shown about the home as a whole."""

from hermes_desktop.engine.calls.gates.pause import Pause
from hermes_desktop.engine.secrets.store import Secrets
from hermes_desktop.engine.servers.config_watcher import ConfigWatcher
from hermes_desktop.model.changes import PANEL, Aspect, Changes
from hermes_desktop.model.home import Home
from hermes_desktop.model.views import PanelView

_WELCOMED = "welcomed"


class Panel:
    def __init__(
        self, home: Home, config: ConfigWatcher, secrets: Secrets, pause: Pause, changes: Changes
    ) -> None:
        self._home = home
        self._config = config
        self._secrets = secrets
        self._pause = pause
        self._changes = changes

    def view(self) -> PanelView:
        home, config = self._home, self._config.current()
        return PanelView(
            home=str(home.path),
            profile=home.profile,
            config_path=str(home.config),
            config_exists=self._config.exists,
            first_run=not (home.data / _WELCOMED).exists(),
            config_problem=self._config.problem,
            undo_label=self._config.undo_label,
            hermes_auto_reloads=config.hermes_auto_reloads,
            list_form=config.list_form,
            paused=self._pause.on,
            vault=self._secrets.view(),
            policy=config.policy,
            preferences=config.preferences,
            declines_holding=config.declines_holding,
        )

    def profiles(self) -> dict[str, str]:
        home = self._home
        try:
            folders = sorted(each for each in (home.root / "profiles").iterdir() if each.is_dir())
        except OSError:
            folders = []
        named = {each.name: str(each) for each in folders if not each.name.startswith(".")}
        return {"default": str(home.root)} | named | {home.profile: str(home.path)}

    def old_window_state(self) -> str:
        try:
            return (self._home.data / "window.ini").read_text("utf-8", errors="replace")
        except OSError:
            return ""

    def finish_first_run(self) -> None:
        (self._home.private_folder() / _WELCOMED).touch()
        self._changes.mark(PANEL, Aspect.STATE)
