"""What a call and a passage can share: addresses, accounts, links, numbers and stems of words."""

import re
from collections.abc import Iterator

_DESTINATION = re.compile(
    r"(?<![\w.+-])(?:"
    r"(?P<mail>[\w.+-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){1,8})"
    r"|(?:(?P<web>https?://(?:[^\s/@]{1,100}@)?|(?=www\.))"
    r"|(?=[\w.-]{1,100}\.(?:com|net|org|io|co|dev|app|xyz|info|biz|ru|cn|me|example|test)\b))"
    r"(?:www\.)?(?P<host>[\w-]{1,63}(?:\.[\w-]{1,63}){1,8})(?::\d+)?(?P<path>/[^\s\"'<>)\]?#]{0,300})?"
    r"|(?P<account>[a-z]{2}\d{2}(?:[a-z0-9]{8,32}"
    r"|(?: (?=[a-z]{0,3}\d|[a-z]{4} \d)[a-z0-9]{1,4}\b){2,8})|0x[0-9a-f]{20,64}|bc1\w{20,80})"
    r"|(?P<number>\+\d[\d ()-]{6,18}\d|\d{8,20}\b|\d{3,4}[ -]\d{3,4}[ -]\d{4}\b)"
    r")",
    re.ASCII,
)
_STEM = re.compile(r"(?<![a-z])[a-z]{3,5}|[^\W\d_a-z]{2}")
_DOUBLED = re.compile(r"(.)(?=\1)")
_NUMBER = re.compile(r"\d{2,}")
_ENGLISH = re.compile(
    r"\b(?:the|and|to|of|you|your|this|it|is|for|with|all|my|on|at|by|not|be|from)\b"
)
_COMMON = frozenset(
    _STEM.findall(
        "the and for you your this that with from are was has have not all any please will can its"
        " our http https www com org net example true false"
    )
)


def destinations(lowered: str) -> dict[str, str]:
    """Each in a plain form, with its kind. A link counts as its host, and as host and path."""
    found = {}
    for each in _DESTINATION.finditer(lowered):
        if host := each["host"]:
            found[host] = "link"
            found[host + (each["path"] or "").rstrip("/.,;:!")] = "link"
        elif each["mail"]:
            found[each["mail"]] = "mail"
        else:
            found[re.sub(r"[ ()+-]", "", each[0])] = "account"
    return found


def stems_of(lowered: str) -> set[str]:
    return {stem.rstrip("s") for stem in set(_STEM.findall(lowered)) - _COMMON}


def is_english(lowered: str) -> bool:
    return bool(_ENGLISH.search(lowered))


def undoubled(word: str) -> str:
    """A doubled letter is often mistyped."""
    return _DOUBLED.sub("", word)


def outline(word: str) -> str:
    """What its other forms share with it."""
    return undoubled(word)[:5]


def numbers_in(text: str) -> set[str]:
    return set(_NUMBER.findall(text.replace(",", "")))


def holds(lowered: str, value: str) -> bool:
    return value in lowered and next(places(lowered, value), None) is not None


def places(lowered: str, value: str) -> Iterator[int]:
    """Where it stands as a whole: `bob@a.co` is not in `jimbob@a.com`."""
    at = lowered.find(value)
    while at >= 0:
        before, after = lowered[max(0, at - 1) : at], lowered[at + len(value) : at + len(value) + 2]
        if not (_joins(before) or _joins(after.lstrip(".-")[:1])):
            yield at
        at = lowered.find(value, at + 1)


def _joins(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character == "_")
