"""The home that version 0.1.0 wrote, and what it put in the keyring.

Both are kept as written, but markers such as `@HOME@` stand for what depends on the machine.
"""

import hashlib
import json
import os
import shutil
import zlib
from pathlib import Path

from tests.support.servers import SUPPORT

HERE = Path(__file__).parent
HOME = HERE / "home"
KEYRING = HERE / "keyring.json"
PASSPHRASE = "correct horse 电池"
SECRETS = {
    "notes/TOKEN": "released-token-密钥",
    "notes/LONG": "-".join(map(str, range(1000))),
}
FILE_SECRET = "released-secret-in-a-file"


def markers(program, origin):
    """Keyring items are named after digests of the home's path and of a login's URL."""
    url_digest = _digest(f"{origin}/mcp")
    login = f"login/cloud/{url_digest}"
    return {
        "@HOME@": str(program.home),
        "@PROGRAM@": program.path,
        "@PYTHON@": program.python,
        "@PUPPET@": str(SUPPORT / "puppet.py"),
        "@ORIGIN@": origin,
        "@HOME_DIGEST@": _digest(os.path.realpath(program.home)),
        "@URL_DIGEST@": url_digest,
        "@LOGIN_CHECKSUM@": f"{zlib.crc32(login.encode()):08x}",
    }


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


def copy_home(source, target, replacements):
    shutil.copytree(source, target, dirs_exist_ok=True)
    for path in target.rglob("*"):
        if path.is_file() and path.suffix != ".db":
            path.write_bytes(replaced(path.read_bytes().decode(), replacements).encode())


def restore(program, keyring, origin):
    """Put it all in place, with no help from the product."""
    import secretstorage

    values = markers(program, origin)
    copy_home(HOME, program.home, values)
    with keyring.connection() as connection:
        collection = secretstorage.Collection(connection)
        for item in json.loads(replaced(KEYRING.read_text("utf-8"), values)):
            collection.create_item(item["label"], item["attributes"], item["secret"].encode())
