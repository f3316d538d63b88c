"""One spelling for each host, so that another spelling cannot get past a filter."""

import contextlib
import ipaddress
import re
import unicodedata
from urllib.parse import unquote

_LONGEST_LABEL = 63


def spellings(host: str) -> set[str]:
    """The canonical host. There are two where old and new clients disagree, as on `faß.de`."""
    host = unquote(host).strip("[]")
    if host.isascii():
        return {_address(host.lower().rstrip("."))}
    labels = re.split("[.。．｡]", host)
    names = (".".join(map(fold, labels)).rstrip(".") for fold in (_fold_2003, _fold_2008))
    return {_address(".".join(map(_punycode, name.split(".")))) for name in names}


def _fold_2003(label: str) -> str:
    import stringprep

    kept = (stringprep.map_table_b2(char) for char in label if not stringprep.in_table_b1(char))
    return "".join(unicodedata.normalize("NFKC", char) for char in kept).lower()


def _fold_2008(label: str) -> str:
    import idna

    def fold(char: str) -> str:
        try:
            return idna.uts46_remap(char, std3_rules=False)
        except UnicodeError:
            return char

    return "".join(map(fold, label))


def _punycode(label: str) -> str:
    # A longer label resolves nowhere, and encoding it would take quadratic time.
    if label.isascii() or len(label) > 4 * _LONGEST_LABEL:
        return label
    return "xn--" + unicodedata.normalize("NFC", label).encode("punycode").decode()


def _address(host: str) -> str:
    """An IP address in its usual form; any other host as it is."""
    with contextlib.suppress(ValueError):
        return _ipv6(host) if ":" in host else _ipv4(host)
    return host


def _ipv6(host: str) -> str:
    address = ipaddress.IPv6Address(host.partition("%")[0])
    return str(address.ipv4_mapped or address)


def _ipv4(host: str) -> str:
    """As `inet_aton` reads it: up to four parts in three bases, the last filling the rest."""
    *leading, last = map(_number, host.split("."))
    if len(leading) > 3 or any(part > 255 for part in leading) or last >> 8 * (4 - len(leading)):
        raise ValueError(host)
    value = last + sum(part << 8 * (3 - at) for at, part in enumerate(leading))
    return str(ipaddress.IPv4Address(value))


def _number(part: str) -> int:
    if not re.fullmatch(r"0x[0-9a-f]*|[0-9]+", part):
        raise ValueError(part)
    if part.startswith("0x"):
        return int(part[2:] or "0", 16)
    return int(part, 8 if part.startswith("0") else 10)
