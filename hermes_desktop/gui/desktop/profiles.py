"""The Hermes profiles beside this one."""

from hermes_desktop.model.home import Home


def profiles(home: Home) -> dict[str, Home]:
    try:
        folders = sorted(each for each in (home.root / "profiles").iterdir() if each.is_dir())
    except OSError:
        folders = []
    named = {each.name: Home(each) for each in folders if not each.name.startswith(".")}
    return {"default": Home(home.root)} | named | {home.profile: home}
