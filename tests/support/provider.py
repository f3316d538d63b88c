"""An authorization server that we did not write, a server that it protects, and a browser."""

import asyncio
import contextlib
import re
import shutil
import subprocess
from urllib.parse import urljoin, urlsplit

import httpx2

from tests.support.servers import LOOPBACK_ONLY, SUPPORT, installed

CLIENT_SECRET = "MARKED-client-secret"


class Provider:
    def __init__(self, issuer, origin):
        self.issuer = issuer
        self.origin = origin
        self.url = f"{origin}/mcp"
        self._http = httpx2.Client(trust_env=False, verify=False, timeout=30)

    def entry(self, **settings):
        return {"url": self.url, "auth": "oauth", **settings}

    def control(self, **changes):
        """Change how it behaves. Returns its state, with all that it has seen."""
        return self._http.post(f"{self.origin}/control", json=changes).json()

    @property
    def refreshes(self):
        return self.control()["grants"].count("refresh_token")

    @property
    def latest(self):
        return self.control()["issued"][-1]

    def tokens(self):
        issued = self.control()["issued"]
        return [each[k] for each in issued for k in ("access_token", "refresh_token") if k in each]

    def reject_tokens(self, **changes):
        """The server stops taking the access tokens issued so far, before they expire."""
        self.control(rejected=self.tokens(), **changes)

    def accepts(self, token):
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        headers = {"authorization": f"Bearer {token}"}
        return self._http.post(self.url, json=ping, headers=headers).is_success


@contextlib.contextmanager
def running_provider():
    script, modules = SUPPORT / "provider.cjs", installed("node", "node_modules")
    with subprocess.Popen(
        [shutil.which("node"), *LOOPBACK_ONLY, str(script), modules],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        try:
            ready = next(line for line in process.stdout if line.startswith("ready "))
            yield Provider(*ready.split()[1:])
        finally:
            process.kill()


def browse(url, *, allow=True, come_back=True):
    """Fill in oidc-provider's forms, or the demo's. Returns the final address."""
    provider = urlsplit(url).netloc
    with httpx2.Client(trust_env=False, verify=False, timeout=45) as browser:
        while urlsplit(url).netloc == provider:
            page = browser.get(url)
            if page.status_code == 200:
                page = _answer(browser, url, page.text, allow)
            assert page.is_redirect, page.text
            url = urljoin(url, page.headers["location"])
        if come_back:
            assert urlsplit(url).hostname in ("127.0.0.1", "localhost")
            browser.get(url).raise_for_status()
    return url


def _answer(browser, url, page, allow):
    prompt = re.search(r'name="prompt" value="(\w+)"', page)
    if not prompt:
        return browser.post(url, data={"answer": "allow" if allow else "deny"})
    if not allow:
        return browser.get(f"{url}/abort")
    return browser.post(url, data={"prompt": prompt[1], "login": "user", "password": "any"})


async def sign_in(panel, server):
    """Returns the address that the browser was sent to."""
    url = await panel.start_login(server)
    await asyncio.gather(asyncio.to_thread(browse, url), panel.await_login(server))
    await panel.look([server], True)
    return url
