"""Finding credentials that are typed into an entry, and the text that would replace them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hermes_desktop.model.messages import Json
from hermes_desktop.model.settings import ServerEntry

_Path = tuple[str | int, ...]
_Span = tuple[int, int, str]

_SURE_ENDINGS = ("token", "secret", "password", "passwd", "passphrase", "apikey", "secretkey")
_SURE_WORDS = ("pass", "pwd", "pat", "authorization", "cookie")
_DOUBTFUL_WORDS = ("key", "auth", "credential", "credentials", "sig", "signature", "bearer")
_HARMLESS_LAST = (
    *("file", "path", "dir", "url", "uri", "endpoint", "host", "id", "name", "type", "mode"),
    *("method", "header", "env", "var", "user", "username", "email", "scope", "scopes", "limit"),
    *("ttl", "expiry", "prefix", "store", "provider", "region", "domain", "command", "stdin"),
)
_HARMLESS_WORDS = ("public", "publishable", "sort", "primary", "partition", "project", "no")
_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "pass", "pwd")
_MIN_DOUBTFUL = 8
_MIN_PASSWORD_DIGITS = 3
_MIN_REPEAT = 10
_SHAPES = re.compile(
    r"""(?<![\w-])(?:
        gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
      | sk-(?=[\w-]{0,80}\d)[\w-]{20,} | [sr]k_(?:live|test)_\w{16,} | xox[abeprs]-[\w-]{10,}
      | xapp-[\w-]{10,} | AIza[\w-]{30,} | AKIA[A-Z0-9]{16} | (?:hf|npm|ntn)_[A-Za-z0-9]{30,}
      | (?:lin_api|sbp)_[A-Za-z0-9]{30,} | tvly-[\w-]{20,} | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+
    )""",
    re.VERBOSE | re.ASCII,
)
_WEBHOOK = re.compile(
    r"""(?: ://hooks\.(?:slack|zapier)\.com/\w+/ | \.webhook\.office\.com/\w+/
          | ://[^\s/]{1,200}/api/(?:v\d+/)?webhooks/\d+/ | ://api\.telegram\.org/bot
          | ://[^\s"']{1,200}?/(?:web)?hooks?/ (?=[A-Za-z0-9]{20} | [0-9a-f]{8}-[0-9a-f-]{27})
        ) (?=[\w@:/-]{0,80}\d) ([\w@:/-]{12,500}+) (?![$.<{])""",
    re.VERBOSE | re.ASCII,
)
_USERINFO = re.compile(r"://[^\s:/@]*:([^\s/?#]+)@")
_SCHEME = re.compile(r"(?i)(?:(?:bearer|basic|token|bot|apikey) +)?")
_BEARER = re.compile(r"\bBearer +([\w.~+/=-]{8,})")
_NAMED = re.compile(r"""(?<![\w.-])(?<!://)(?:([\w.-]++)(?:=|"?: *+)|(--[\w-]++) ++(?!-))(["']?)""")
_ASSIGNED = re.compile(r"(--?[\w-]+|[A-Z][A-Z0-9_]*)=|([\w-]+):(?!//) *")
_BARE_VALUE = re.compile(r"""[^\s&;"']*""")
_REFERENCE = re.compile(r"\$\{[^{}]*\}")
_NO_SECRET = re.compile(
    r"""(?ix) true | false | yes | no | on | off | none | null | required | optional | bearer
      | \$[A-Z_]+ | %\w+% | <.*> | your[-_ ].* | x{3,} | \*+ | \w+://.*"""
)
_NUMBER = re.compile(r"[-+]?[\d.]+")
_FILE = re.compile(r"(?:~|\.\.?|[A-Za-z]:)?[/\\].*|[\w./\\-]+\.(?:json|pem|key|crt|p12|txt|ya?ml)")
_BASE64 = re.compile(r"(?=.*\d)(?=.*[A-Z])[A-Za-z0-9/+]{40,}={0,2}")


@dataclass(frozen=True)
class PlaintextSecret:
    path: _Path
    key: str
    value: str = field(repr=False)
    start: int
    """Where the value begins in the string at `path`."""


def find_plaintext(name: str, settings: Json) -> tuple[PlaintextSecret, ...]:
    keys: set[str] = set()
    return tuple(
        PlaintextSecret(path, _unique(name, hint, keys), text[start:end], start)
        for path, text, label, whole in _strings(settings)
        for start, end, hint in _spans(text, label, whole)
    )


def endpoint_plaintext(endpoint: Json) -> tuple[PlaintextSecret, ...]:
    """As `find_plaintext`, for `mcp.desktop.model`."""
    found = find_plaintext("sampling", {"env": endpoint})
    return tuple(replace(secret, path=secret.path[1:]) for secret in found)


def without_secrets(text: str, secrets: Sequence[PlaintextSecret], new: Mapping[str, str]) -> str:
    """`text` with `new[value]` for each of the secrets found in it.

    They go by position, since one may hold another or be part of a word. A long one also goes
    wherever it is repeated.
    """
    long = sorted({each.value for each in secrets if len(each.value) >= _MIN_REPEAT}, key=len)
    repeats = re.compile("|".join([_REFERENCE.pattern, *map(re.escape, reversed(long))]))

    def between(start: int, end: int) -> str:
        return repeats.sub(lambda found: new.get(found[0], found[0]), text[start:end])

    result, position = "", 0
    for secret in secrets:
        result += between(position, secret.start) + new[secret.value]
        position = secret.start + len(secret.value)
    return result + between(position, len(text))


def plaintext_in(entry: ServerEntry) -> tuple[PlaintextSecret, ...]:
    """As `find_plaintext`. The paths are those of the usual spelling: args as a list, and so on."""
    launch = entry.launch
    settings = {
        "env": launch.env,
        "headers": launch.headers,
        "args": list(launch.args),
        "url": launch.url,
        "oauth": {"client_secret": launch.oauth.client_secret},
        "client_cert": ["", "", launch.tls.key_password],
    }
    return find_plaintext(entry.name, settings)


def _strings(settings: Json) -> Iterator[tuple[_Path, str, str, bool]]:
    """Each string, a name for it, and whether that name may make all of it a secret."""
    for key in ("env", "headers", "command", "args", "url"):
        value = settings.get(key)
        if isinstance(value, str):
            yield (key,), value, "args" if key == "command" else key, False
        elif isinstance(value, dict):
            yield from (((key, k), v, k, True) for k, v in value.items() if isinstance(v, str))
        elif isinstance(value, list):
            yield from _words(key, value)
    oauth, cert = settings.get("oauth"), settings.get("client_cert")
    if isinstance(oauth, dict) and isinstance(oauth.get("client_secret"), str):
        yield ("oauth", "client_secret"), oauth["client_secret"], "client_secret", True
    if isinstance(cert, list) and cert[2:] and isinstance(cert[2], str):
        yield ("client_cert", 2), cert[2], "key_password", True


def _words(key: str, words: list[Any]) -> Iterator[tuple[_Path, str, str, bool]]:
    for index, word in enumerate(words):
        if isinstance(word, str):
            option = re.fullmatch(r"--?([\w-]+)", str(words[index - 1])) if index else None
            named = option if not word.startswith("-") else None
            yield (key, index), word, named[1] if named else "args", bool(named)


def _spans(text: str, label: str, whole: bool) -> list[_Span]:
    taken = bytearray(len(text))
    for reference in _REFERENCE.finditer(text):
        taken[reference.start() : reference.end()] = b"\1" * len(reference[0])
    spans = []
    for start, end, hint in _candidates(text, label, whole):
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            spans.append((start, end, hint))
    return sorted(spans)


def _candidates(text: str, label: str, whole: bool) -> Iterator[_Span]:
    """Widest first: of two that overlap, the earlier one is kept."""
    end = len(text.rstrip())
    if whole:
        yield from _value(text, len(text) - len(text.lstrip()), end, label)
    assigned = _ASSIGNED.match(text)
    if assigned and not re.search(r" -|;\s*\w[\w ]*=", text):
        yield from _value(text, assigned.end(), end, assigned[1] or assigned[2])
    for found in _USERINFO.finditer(text):
        if not re.fullmatch(r"<.*>|\$[A-Z_]+", found[1]):
            yield *found.span(1), label if whole and label.isupper() else "password"
    yield from _named_values(text)
    for pattern in (_WEBHOOK, _BEARER, _SHAPES):
        for found in pattern.finditer(text):
            yield *found.span(found.lastindex or 0), label if whole else "token"


def _named_values(text: str) -> Iterator[_Span]:
    """`name=value`, `"name": "value"` and `--name value` anywhere in a longer string."""
    position = 0
    for found in _NAMED.finditer(text):
        name, quote = found[1] or found[2], found[3]
        if found.start() >= position and _secrecy(name):
            bare = _BARE_VALUE.match(text, _after_scheme(text, found.end()))
            closing = text.find(quote, found.end()) if quote else -1
            position = closing if closing >= 0 else bare.end() if bare else found.end()
            yield from _value(text, found.end(), position, name)


def _after_scheme(text: str, start: int) -> int:
    scheme = _SCHEME.match(text, start)
    return scheme.end() if scheme else start


def _value(text: str, start: int, end: int, name: str) -> Iterator[_Span]:
    start = _after_scheme(text, start)
    value = text[start:end]
    shortest = _number_secrecy(name) if _NUMBER.fullmatch(value) else _secrecy(name)
    is_file = _FILE.fullmatch(value) and not _BASE64.fullmatch(value)
    if 0 < shortest <= len(value) and not is_file and not _NO_SECRET.fullmatch(value):
        yield start, end, name.lstrip("-")


def _secrecy(name: str) -> int:
    """How long a value must be to count as a secret under this name; 0 if it never does."""
    words = _name_words(name)
    if not words or words[-1] in _HARMLESS_LAST:
        return 0
    if words[-1] in _SURE_WORDS or any(word.endswith(_SURE_ENDINGS) for word in words):
        return 0 if words[0] == "no" else 1
    if words[-2:] == ["api", "key"]:
        return 1
    harmless = any(word in _HARMLESS_WORDS for word in words)
    return _MIN_DOUBTFUL if words[-1] in _DOUBTFUL_WORDS and not harmless else 0


def _number_secrecy(name: str) -> int:
    """The same for a number, which is mostly a setting: MAX_TOKEN, PASSWORD_LENGTH, USE_PASS."""
    if not _secrecy(name):
        return 0
    last = _name_words(name)[-1]
    if last.endswith(_PASSWORD_ENDINGS):
        return _MIN_PASSWORD_DIGITS
    return _MIN_DOUBTFUL if last.endswith(("token", "secret", "key")) else 0


def _name_words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def _unique(server: str, hint: str, used: set[str]) -> str:
    stem = "/".join(re.sub(r"[^\w.-]", "_", part) for part in (server, hint[:64]))
    key, count = stem, 1
    while key in used:
        count += 1
        key = f"{stem}_{count}"
    used.add(key)
    return key
