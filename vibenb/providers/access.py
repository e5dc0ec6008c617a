"""Which address a call goes to, and which key may go with it."""

import base64
import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, unquote, urlsplit

from msgspec import Struct

from vibenb.errors import SuiteError
from vibenb.providers import headers
from vibenb.providers.base import Endpoint

_KEY_HEADERS = {"authorization", "api-key", "x-api-key", "x-goog-api-key"}


class Service(Struct, frozen=True):
    """Where a provider is usually found."""

    url: str | None
    url_variable: str
    key_variables: tuple[str, ...]
    hosted: bool = True
    """A paid service, which always needs a key; otherwise a server that users run themselves."""


class Access:
    """A vendor's key goes to the vendor, or to the address in the vendor's own variable.

    Any other `base_url` gets a key only when the suite names one with `api_key_env`, and so does a server to which the
    suite's `headers` give a key.
    """

    def __init__(self, service: Service, endpoint: Endpoint, env: Mapping[str, str]) -> None:
        from_env = env.get(service.url_variable, "").strip()
        url = endpoint.base_url or from_env or service.url
        if not url:
            raise SuiteError(f"{endpoint.provider} has no address. Set {service.url_variable} or `base_url`.")
        if not (origin := _origin(url)):
            source = "`base_url`" if endpoint.base_url else service.url_variable
            raise SuiteError(f"{source} is not a web address. Write it like http://localhost:8000/v1")
        parts = urlsplit(url)
        self.base = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        self.query = parts.query
        self.api_version = dict(parse_qsl(parts.query)).get("api-version")
        credentials = unquote(f"{parts.username or ''}:{parts.password or ''}").encode()
        self.basic = f"Basic {base64.b64encode(credentials).decode()}" if "@" in parts.netloc else None

        self.at_vendor = service.hosted and (not service.url or origin == _origin(service.url))
        own_key = any(name in _KEY_HEADERS for name, _ in endpoint.headers)
        # A provider with no address of its own may be reached through a gateway, which takes any header.
        self._needs_key = self.at_vendor and not own_key and bool(service.url or not endpoint.headers)
        names = service.key_variables
        if endpoint.api_key_env:
            names = (endpoint.api_key_env,)
        elif own_key or (service.hosted and not self.at_vendor and origin != _origin(from_env)):
            names = ()
        self.variable = next((name for name in names if env.get(name, "").strip()), None)
        self.key = env[self.variable].strip() if self.variable else None
        self._names = names
        self.problem = self._problem(endpoint)
        """Why no call can be made. Stored answers can still be looked up."""
        self.headers: dict[str, str] = {}
        try:
            self.headers = headers.filled(endpoint, env)
        except SuiteError as error:
            self.problem = str(error)

    @property
    def key_advice(self) -> str:
        """The next step when the server refuses us."""
        if self.variable:
            return f"Check the key in {self.variable}" + (", and `headers`" if self.headers else "")
        if self.headers:
            return "Check `headers`; to send a key as well, name its variable with `api_key_env`"
        if self._names:
            return f"No key was sent; set {self._names[0]}"
        return "No key was sent to this `base_url`; name the variable that holds one with `api_key_env`"

    def _problem(self, endpoint: Endpoint) -> str | None:
        if self.key and not re.fullmatch(r"[!-~]+", self.key):
            return f"{self.variable} holds a space or a character that no key has. Copy the key again."
        if self.key or not (self._needs_key or endpoint.api_key_env):
            return None
        name = self._names[0]
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", name):  # Most likely the key itself: do not show it.
            return "`api_key_env` names no variable that is set. Give the variable's name, not the key."
        advice = f"Set it with `export {name}=...` or, in a notebook, in `os.environ`."
        return f"{name} is not set, and {endpoint.provider} needs a key. {advice}"


def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        if not parts.hostname or not re.fullmatch(r"https?://\S+", url, re.IGNORECASE):
            return None
        return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None
