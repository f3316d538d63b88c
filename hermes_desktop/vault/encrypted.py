"""Secrets in one file under a passphrase, for machines without a keyring."""

import base64
import hashlib
import json
import os
import unicodedata
from pathlib import Path

from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.views import VaultState
from hermes_desktop.platform.files import write_atomically
from hermes_desktop.vault.backend import VaultError

_FORMAT = 1
"""Format 1 is scrypt with these costs, and AES-256-GCM."""
_SCRYPT = {"n": 2**17, "r": 8, "p": 1, "maxmem": 2**28, "dklen": 32}
_PURPOSE = b"hermes-desktop vault 1"


class EncryptedFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._key = self._salt = b""

    def unlock(self, passphrase: str) -> None:
        """Open the file, or create it. A wrong passphrase changes nothing."""
        if not passphrase:
            raise PanelError(say("The passphrase is empty", "Type one."))
        stored = self._read() if self._path.exists() else None
        salt = stored["salt"] if stored else os.urandom(16)
        typed = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogatepass")
        key = hashlib.scrypt(typed, salt=salt, **_SCRYPT)
        if stored and _decrypt(key, stored) is None:
            advice = "Try again. Without it, move {path} away and store the secrets anew."
            raise PanelError(say("That passphrase is wrong", advice, path=self._path))
        self._key, self._salt = key, salt
        if not stored:
            self._save({})

    def open(self, *, prompt: bool) -> None:
        self._load()

    def get(self, name: str) -> str | None:
        return self._load().get(name)

    def set(self, name: str, value: str) -> None:
        self._save(self._load() | {name: value})

    def delete(self, name: str) -> None:
        items = self._load()
        if items.pop(name, None) is not None:
            self._save(items)

    def _load(self) -> dict[str, str]:
        if not self._path.exists():
            advice = "Choose its passphrase here, or with `hermes-desktop secret unlock`."
            message = say("The encrypted file does not exist yet", advice, code=Code.VAULT)
            raise VaultError(message, VaultState.MISSING)
        stored = self._read()
        if not self._key or (items := _decrypt(self._key, stored)) is None:
            advice = "Give its passphrase here, or with `hermes-desktop secret unlock`."
            message = say("The encrypted file is locked", advice, code=Code.VAULT)
            raise VaultError(message, VaultState.LOCKED)
        return items

    def _read(self) -> dict[str, bytes]:
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["format"] <= _FORMAT:
                return {part: base64.b64decode(stored[part]) for part in ("salt", "nonce", "data")}
            title = "{path} was written by a newer Hermes Desktop"
            message = say(title, "Upgrade Hermes Desktop.", code=Code.VAULT, path=self._path)
        except (ValueError, KeyError, TypeError):
            advice = "Restore it from a backup, or move it away and store the secrets anew."
            message = say("{path} is damaged", advice, code=Code.VAULT, path=self._path)
        raise VaultError(message, VaultState.LOCKED)

    def _save(self, items: dict[str, str]) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        nonce = os.urandom(12)
        data = AESGCM(self._key).encrypt(nonce, json.dumps(items).encode(), _PURPOSE)
        parts = {"salt": self._salt, "nonce": nonce, "data": data}
        stored = {part: base64.b64encode(value).decode() for part, value in parts.items()}
        write_atomically(self._path, json.dumps({"format": _FORMAT, **stored}).encode())


def _decrypt(key: bytes, stored: dict[str, bytes]) -> dict[str, str] | None:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    try:
        return dict(json.loads(AESGCM(key).decrypt(stored["nonce"], stored["data"], _PURPOSE)))
    except (InvalidTag, ValueError):
        return None
