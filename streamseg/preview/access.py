"""Who may see the preview and change its settings."""

import secrets
import socket
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlencode, urlsplit


class Access:
    """The rules for a server that was asked to bind `host` and got the IP address `address`."""

    def __init__(self, host: str, address: str, token: str) -> None:
        self._local = ip_address(address).is_loopback
        self._token = token
        machine = socket.gethostname().lower()
        self._host = machine if ip_address(address).is_unspecified else host.lower()
        self._names = {"localhost", self._host}
        if not self._local:
            self._names |= {machine, machine.partition(".")[0] + ".local"}

    def url(self, port: int) -> str:
        """The page's address, with the token."""
        host = f"[{self._host}]" if ":" in self._host else self._host
        return f"http://{host}:{port}/?{urlencode({'token': self._token})}"

    def refusal(self, headers: Mapping[str, str]) -> str | None:
        """Why a request with these headers belongs to another site, if it does."""
        host = headers.get("Host", "")
        if not self._is_ours(host):
            return "This host name is not the preview's. Use its IP address, or give the name to --host."
        # Comparing with Host, not with the bound port, lets a tunnel use any port of its own.
        if headers.get("Origin") not in (None, f"http://{host}", f"https://{host}"):
            return "Requests from other sites are refused."
        return None

    def admits(self, token: str) -> bool:
        """Whether this token opens the preview."""
        return secrets.compare_digest(ascii(token), ascii(self._token))

    def _is_ours(self, host: str) -> bool:
        """Another site can point a DNS name at this machine, but it cannot own an IP address of ours."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ip_address(name).is_loopback or not self._local
        except ValueError:
            return False
