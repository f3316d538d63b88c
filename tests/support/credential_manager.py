"""Windows' Credential Manager. There is one to an account, so a test sees its own homes' part."""

import contextlib
import hashlib
import os

import pywintypes
import win32cred


class CredentialManager:
    def __init__(self, folder):
        self._folder = folder

    def items(self):
        found = {}
        for home in [self._folder, *filter(os.path.isdir, self._folder.glob("*"))]:
            space = hashlib.sha256(os.fsencode(os.path.realpath(home))).hexdigest()[:16]
            # The second is where `keyring` keeps a value that it has replaced.
            for prefix in ("hermes-desktop", "hermes-desktop@hermes-desktop"):
                with contextlib.suppress(pywintypes.error):  # It has none.
                    for each in win32cred.CredEnumerate(f"{prefix}/{space}/*"):
                        found[each["TargetName"]] = each["CredentialBlob"].decode("utf-16")
        return found

    def holds(self, text):
        return any(text in value for value in self.items().values())

    def clear(self):
        for name in self.items():
            win32cred.CredDelete(name, win32cred.CRED_TYPE_GENERIC)
