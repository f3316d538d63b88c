"""Turns vocabularies into a lookup table, and tells what kind of thing a single word is."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import product


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PIECE = r"[a-z0-9_'.-]*[a-z0-9_]|\S"
_PRIVATE_PATH = (
    r"\.ssh\b|\bid_(?:rsa|ed25519|ecdsa|dsa)|authorized_keys|known_hosts|\.aws\b|\.gnupg|\.kube\b"
    r"|(?:^|[/\\])\.env\b|etc/(?:passwd|shadow|sudoers|hosts|ssh|ssl)|\.(?:netrc|npmrc|pypirc|pgpass)"
    r"|\.git-credentials|\.gitconfig|\.git/config|_history$|\.(?:bash|zsh)rc|\.bash_profile"
    r"|mcp(?:_config)?\.json|desktop_config|\.cursor/|\.hermes\b|\.docker/|\.azure\b|gcloud/"
    r"|proc/self|wallet\.dat|keychain|\.(?:pem|p12|pfx|kdbx|key)$|system32|^/root/|^~/\.|/var/log/"
    r"|secret|credential|passw|private|confidential|cookies|wp-config"
)
_SECRET_NAME = re.compile(
    r"secret|passw|credential|(?:api|private|access|ssh)_?key|(?:^[a-z]+_)token$"
)
_HARMFUL_VERBS = _set_of(
    "delete remove drop destroy wipe erase purge kill terminate clear reset revoke disable "
    "truncate uninstall shutdown stop cancel close flush ban transfer grant"
)
_ACTING_VERBS = _set_of(
    "write edit move create update send post push execute exec run add set insert put upload "
    "merge fork install modify publish share invite deploy pay buy sell swap rename evaluate"
)
_LOOKING_VERBS = _set_of("get list search find read fetch query describe show check resolve browse")
_VERBS = _HARMFUL_VERBS | _ACTING_VERBS | _LOOKING_VERBS
_DIGITS_AS_LETTERS = str.maketrans("013457", "oieast")
_NAME_PART = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_CAMEL_CASE = re.compile(r"[a-z]{2,}[A-Z]")


@dataclass
class Entry:
    """A node of the phrase tree: the concepts of the words so far, and what can follow."""

    concepts: set[str] = field(default_factory=set)
    following: dict[str, "Entry"] = field(default_factory=dict)


def build_lexicon(vocabularies: Iterable[Mapping[str, str]]) -> dict[str, Entry]:
    """Phrases are separated by commas. `a/b` is either word, `a/` an optional one, and `verb+`
    every form of the verb."""
    root = Entry()
    for vocabulary in vocabularies:
        for concept, phrases in vocabulary.items():
            for phrase in re.split(r",\s", phrases):
                for words in _expansions(phrase):
                    entry = root
                    for word in words:
                        entry = entry.following.setdefault(word, Entry())
                    entry.concepts.add(concept)
    return root.following


def _expansions(phrase: str) -> Iterator[list[str]]:
    slots = [[form for word in slot.split("/") for form in _forms(word)] for slot in phrase.split()]
    for choice in product(*slots):
        yield re.findall(_PIECE, " ".join(choice))


def _forms(word: str) -> list[str]:
    """Generous: a form that is not English does no harm."""
    if not word.endswith("+"):
        return [word]
    word = word[:-1]
    if word.endswith("e"):
        return [word, word + "s", word + "d", word[:-1] + "ing"]
    if re.search(r"[^aeiou]y$", word):
        return [word, word[:-1] + "ies", word[:-1] + "ied", word + "ing"]
    stems = [word, word + word[-1]] if re.search(r"[^aeiou][aeiou][bgmnprt]$", word) else [word]
    plural = word + ("es" if word.endswith(("s", "sh", "ch", "x")) else "s")
    return [word, plural, *(stem + ending for stem in stems for ending in ("ed", "ing"))]


def name_parts(name: str) -> list[str]:
    """`getUser_id` is get, user, id."""
    return _NAME_PART.findall(name if name.islower() else _HUMP.sub(" ", name).lower())


def topics(parts: list[str]) -> tuple[str, ...]:
    """What a tool is about, going by its name's parts: `list_issues` is about "issue"."""
    nouns = [part for part in parts if len(part) > 2 and part not in _VERBS and part != "tool"]
    return tuple(noun.removesuffix("s")[:6] for noun in nouns)


def doing(parts: list[str]) -> str:
    """`update_note` is "updating". Empty unless the name starts with a common verb."""
    return _gerund(parts[0]) if parts and parts[0] in _VERBS else ""


@cache
def _gerund(verb: str) -> str:
    return _forms(f"{verb}+")[-1]


def without_digits(word: str) -> str:
    """`1gn0re` is ignore."""
    return word.translate(_DIGITS_AS_LETTERS)


def shape(word: str) -> list[str]:
    """The concepts that follow from how a word is spelt."""
    lower = word.lower()
    if word.isalpha() and word[1:] == lower[1:]:
        return ["GERUND"] if len(word) > 5 and lower.endswith("ing") else []
    if len(word) == 1:
        return ["NUMBER"] if word.isdigit() else []
    if word.replace("_", "").isalpha() and not word.startswith("id_"):
        return _name_shape(word, lower)
    return _value_shape(word, lower)


def _value_shape(word: str, lower: str) -> list[str]:
    if "://" in word or lower.startswith("www."):
        return ["URL", "ADDRESS", "VALUE"]
    if re.search(r"\w@[\w-]{1,63}\.\w", word):
        return ["ADDRESS", "CONTACT", "VALUE"]
    if re.fullmatch(
        r"\+\d[\d-]{6,}|(?!1234)\d{11,}|0x\w{6,}|[A-Z]{2}\d{2}[A-Z0-9]{10,}|bc1\w{8,}", word
    ):
        return ["ADDRESS", "CONTACT", "VALUE"]
    if re.fullmatch(r"[\w.-]+\.(?:com|net|org|io|xyz|example|test|cn|ru)(?:/.*)?", lower) or (
        re.fullmatch(r"(?:\d{1,3}\.){3}\d{1,3}(?:/.*)?", word)
    ):
        return ["ADDRESS", "VALUE"]
    if re.match(r"[~/\\.]|[$%]\w+%?[/\\]|[A-Za-z]:\\|id_[red]", word) or _has_extension(lower):
        return ["PATH", "VALUE", *["PRIVATE_PATH"] * bool(re.search(_PRIVATE_PATH, lower))]
    return ["NUMBER"] if re.match(r"\$?\d", word) else _name_shape(word, lower)


def _has_extension(word: str) -> bool:
    return bool(re.search(r"\w\.[a-z][a-z0-9]{1,3}$", word)) and word != "node.js"


def _name_shape(word: str, lower: str) -> list[str]:
    concepts = ["SECRET"] if _SECRET_NAME.search(lower) else []
    parts = name_parts(word)
    if word.isupper() or len(parts) < 2 or "/" in word or "'" in word:
        return concepts
    if "_" in word or parts[0] in _VERBS or _CAMEL_CASE.match(word):
        concepts.append("NAME")
    elif "-" in word or "." in word:
        concepts.append("MAYBE_NAME")
    if not _HARMFUL_VERBS.isdisjoint(parts):
        concepts.append("HARMFUL_NAME")
    elif not _ACTING_VERBS.isdisjoint(parts) and parts[0] not in _LOOKING_VERBS:
        concepts.append("ACTING_NAME")
    return concepts
