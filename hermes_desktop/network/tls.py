"""Whom a TLS connection trusts, and which certificate it shows."""

import ssl
from collections.abc import Mapping
from functools import cache

import httpx2

from hermes_desktop.model.codes import Code
from hermes_desktop.model.messages import PanelError, say
from hermes_desktop.model.settings import Tls


class UnreadableCertificate(PanelError):
    pass


def tls_context(tls: Tls, environ: Mapping[str, str]) -> ssl.SSLContext:
    """Trusts the entry's authority, else those that `environ` names, else the system's. Blocks."""
    file, folder = tls.verify if isinstance(tls.verify, str) else "", ""
    if tls.verify is True:
        file, folder = environ.get("SSL_CERT_FILE", ""), environ.get("SSL_CERT_DIR", "")
    try:
        if file or folder:
            context = ssl.create_default_context(cafile=file or None, capath=folder or None)
        elif tls.verify is False or tls.client_cert:
            context = httpx2.create_ssl_context(tls.verify is not False, trust_env=False)
        else:
            return _system_context()
        if tls.client_cert:
            context.load_cert_chain(tls.client_cert, tls.client_key or None, tls.key_password)
    except OSError as error:
        raise UnreadableCertificate(
            say(
                "A certificate file could not be read",
                "Check ssl_verify, client_cert and client_key: {files}",
                code=Code.CERTIFICATE,
                detail=str(error),
                files=", ".join(each for each in (file, tls.client_cert, tls.client_key) if each),
            )
        ) from error
    return context


@cache
def _system_context() -> ssl.SSLContext:
    """The system's own store: Python's list of authorities is empty on many macOS installs."""
    return httpx2.create_ssl_context(trust_env=False)
