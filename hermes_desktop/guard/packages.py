"""Works out which registry packages a launch command would download and run."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hermes_desktop.guard.shell import RUN_OTHER_PROGRAMS, program_name
from hermes_desktop.model.settings import Launch


@dataclass(frozen=True)
class Package:
    ecosystem: str
    name: str
    version: str = ""
    """Empty unless the command names one exact version."""

    def __str__(self) -> str:
        joint = "@" if self.ecosystem == "npm" else "=="
        return f"{self.name}{joint}{self.version}" if self.version else self.name


@dataclass(frozen=True)
class Downloads:
    packages: tuple[Package, ...]
    complete: bool
    """False when something also comes from a path, a URL or a list in a file."""


@dataclass(frozen=True)
class _Syntax:
    """A launcher's options, each set written as words with spaces between."""

    ecosystem: str
    instead: str
    """Options that name the package, so that the first plain word is only a command in it."""
    valued: str
    """Other options that take a value."""
    besides: str = ""
    """Options that name further packages."""
    unknowable: str = ""
    """Options that bring in packages which the command line does not name."""
    runs_local: bool = False
    """The first plain word is a command or a script, never a package."""


_NPM = _Syntax(
    "npm",
    instead="-p --package",
    valued="-c --call --registry --cache --userconfig --globalconfig --prefix -w --workspace "
    "--loglevel --node-options --node-arg -n --shell --script-shell --npm --proxy --https-proxy "
    "--before --tag --scope --cafile --omit --include --allow-build --reporter -C --dir --cwd",
)
_UV = _Syntax(
    "PyPI",
    instead="--from",
    besides="-w --with",
    unknowable="--with-editable --with-requirements",
    valued="-p --python -i --index --index-url --default-index --extra-index-url -f --find-links "
    "--index-strategy --keyring-provider -c --constraints --constraint --overrides --override "
    "-b --build-constraints --env-file --directory --project --config-file --cache-dir --color "
    "--resolution --prerelease --fork-strategy --exclude-newer --exclude-newer-package "
    "--link-mode -C --config-setting --config-settings-package -P --upgrade-package "
    "--reinstall-package --refresh-package --no-binary-package --no-build-package "
    "--no-build-isolation-package --python-preference --python-platform --torch-backend "
    "--allow-insecure-host --trusted-host",
)
_UV_RUN = replace(
    _UV,
    valued=f"{_UV.valued} --extra --no-extra --group --no-group --only-group --package",
    runs_local=True,
)
_PIPX = _Syntax(
    "PyPI",
    instead="--spec",
    besides="--with",
    valued="--python -i --index-url --pip-args --backend",
)
# Each launcher, with the words that must follow its name.
_LAUNCHERS = (
    ("npx", (), _NPM),
    ("pnpx", (), _NPM),
    ("bunx", (), _NPM),
    ("npm", ("exec",), _NPM),
    ("npm", ("x",), _NPM),
    ("bun", ("x",), _NPM),
    ("pnpm", ("dlx",), _NPM),
    ("yarn", ("dlx",), _NPM),
    ("uvx", (), _UV),
    ("uv", ("tool", "run"), _UV),
    ("uv", ("run",), _UV_RUN),
    ("pipx", ("run",), _PIPX),
)
_PYTHON = r"py|python[\d.]*"
_UNKNOWN = "--?"
_FLAGS = (
    r"--(?:yes|quiet|silent|verbose|force|bun|isolated|offline|refresh|reinstall|upgrade|editable"
    r"|native-tls|legacy-peer-deps|no(?:-[\w-]+)?|(?:prefer|ignore|system)-[\w-]+)"
)
"""Long options that are known to take no value."""
_NPM_SPEC = r"((?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*)(?:@([^/:\\]*))?"
_PYPI_SPEC = r"([A-Za-z0-9][\w.-]*) *(?:\[[^\]]*\] *)?([=<>!~@;(][^/:\\]*)?"
_ARCHIVES = (".tgz", ".tar.gz", ".tar", ".whl", ".zip", ".py")


def find_downloads(launch: Launch) -> Downloads | None:
    """None when the command is not a launcher that we know."""
    packages = [
        (npm_package if syntax is _NPM else pypi_package)(spec.strip())
        for program, args in _commands(launch)
        for name, verbs, syntax in _LAUNCHERS
        if name == program
        for spec in _specs(args, verbs, syntax)
    ]
    found = tuple(dict.fromkeys(filter(None, packages)))
    return Downloads(found, all(packages)) if packages else None


def _commands(launch: Launch) -> Iterator[tuple[str, Sequence[str]]]:
    """Look behind `cmd /c`, `env`, `sh -c` and `python -m`, at every launcher there."""
    launchers = {name for name, _, _ in _LAUNCHERS}
    program = program_name(launch.command)
    if program not in RUN_OTHER_PROGRAMS and not re.fullmatch(_PYTHON, program):
        yield program, launch.args
        return
    words = [
        word
        for arg in launch.args
        for word in ([arg] if program_name(arg) in launchers else _split(arg))
    ]
    for at, word in enumerate(words):
        if program_name(word) in launchers:
            yield program_name(word), words[at + 1 :]


def _split(line: str) -> list[str]:
    try:
        return shlex.split(re.sub(r"(&&|\|\||;(?! *\w+ *[<>=!]))", r" \1 ", line))
    except ValueError:
        return line.split()


def _specs(args: Sequence[str], verbs: tuple[str, ...], syntax: _Syntax) -> list[str]:
    main: list[str] = []
    further: list[str] = []
    after_unknown = False
    for option, value in _options(args, syntax):
        if option in syntax.instead.split():
            main.append(value)
        elif option in syntax.besides.split():
            further += re.findall(r"(?:\[[^\[\]]*\]|,(?= *[<>=!~])|[^,])+", value)
        elif option in syntax.unknowable.split():
            further.append("")
        elif option == _UNKNOWN:
            after_unknown = not syntax.runs_local
        elif not option and after_unknown and not verbs and not main:
            # This may be the option's value or the package, so it and the next word are checked.
            further, after_unknown = [*further, value, ""], False
        elif not option and verbs:
            if value != verbs[0]:
                return []
            verbs = verbs[1:]
        elif not option:
            # What follows belongs to the server, even if it is spelt like a launcher's option.
            return (main or ["" if syntax.runs_local else value]) + further
    return [] if verbs else main + further


def _options(args: Sequence[str], syntax: _Syntax) -> Iterator[tuple[str, str]]:
    """Pairs of option and value. A plain word has an empty option."""
    valued = f"{syntax.instead} {syntax.besides} {syntax.unknowable} {syntax.valued}".split()
    words = iter(args)
    for word in words:
        option, equals, value = word.partition("=")
        # Short options can be run together, and with their value: -qp3.12.
        shorts = [f"-{letter}" for letter in word[1:]] if re.match(r"-\w\w", word) else []
        if short := next((each for each in shorts if each in valued), None):
            yield short, word[shorts.index(short) + 2 :].removeprefix("=") or next(words, "")
        elif not word.startswith("-"):
            yield "", word
        elif option in valued:
            yield option, value if equals else next(words, "")
        elif re.match(r"--\w", word) and not equals and not re.fullmatch(_FLAGS, word):
            yield _UNKNOWN, word


def npm_package(spec: str) -> Package | None:
    spec = spec.rpartition("npm:")[2]  # An alias installs the package after it.
    if spec.endswith(_ARCHIVES) or not (found := re.fullmatch(_NPM_SPEC, spec)):
        return None
    exact = re.fullmatch(r"[=v]{0,2}(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)", found[2] or "")
    return Package("npm", found[1], exact[1] if exact else "")


def pypi_package(spec: str) -> Package | None:
    if spec.endswith(_ARCHIVES) or not (found := re.fullmatch(_PYPI_SPEC, spec)):
        return None
    exact = re.fullmatch(r"(?:={2,3}|@) *v?(\d[\w.!+-]*) *(?:;.*)?", found[2] or "")
    return Package("PyPI", pypi_name(found[1]), exact[1] if exact else "")


def pypi_name(spelt: str) -> str:
    return re.sub(r"[-_.]+", "-", spelt).lower()
