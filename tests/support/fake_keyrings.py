"""Stand-ins, chosen with PYTHON_KEYRING_BACKEND, for keyrings that misbehave or are absent."""

import threading

from keyring.backend import KeyringBackend


class LikeWindows(KeyringBackend):
    """One credential per service, whatever its case, of at most 2,560 bytes."""

    priority = 0
    items = None

    def get_password(self, service, username):
        return self.items.get(service.lower())

    def set_password(self, service, username, password):
        if len(password.encode("utf-16-le")) > 2560:
            raise OSError(1783, "CredWrite", "The stub received bad data")
        self.items[service.lower()] = password

    def delete_password(self, service, username):
        del self.items[service.lower()]


class Forgetful(LikeWindows):
    def get_password(self, service, username):
        return None

    def set_password(self, service, username, password):
        pass


class ForeverPrompting(Forgetful):
    def get_password(self, service, username):
        threading.Event().wait()
