"""The HTTP connections to one server."""

import os
import urllib.request
from collections.abc import AsyncGenerator, Mapping
from pathlib import Path
from typing import cast
from urllib.parse import urlsplit

import httpx
import pyqwest
from pyqwest.httpx import AsyncPyqwestTransport

from vibenb.errors import CallError, TransientError

MAX_REPLY_BYTES = 64 * 2**20
CONNECT_TIMEOUT = 10.0
_FIRST_PROCESS = os.getpid()
_HEADERS = {"content-type": "application/json", "user-agent": "vibenb"}
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_ADDRESS_ADVICE = "Check the address, and that the server is running"
_CERTIFICATE_ADVICE = (
    "Set SSL_CERT_FILE to the authority that signed its certificate, or to a self-signed certificate itself, "
    "which must be made with `openssl req -x509 -addext basicConstraints=critical,CA:FALSE`"
)


class Connection:
    """Follows no redirect and keeps no cookie, so that a key goes to its own address and nowhere else.

    The transport is pyqwest's, because httpx's own slows down sharply with many calls in flight.
    """

    def __init__(self, address: str, env: Mapping[str, str]) -> None:
        if os.getpid() != _FIRST_PROCESS:  # The transport's threads are not copied, so a call would hang.
            raise CallError(
                "This process was forked after its parent had called a model, and cannot open a connection. "
                'Start it with multiprocessing.get_context("spawn"), or fork before the first call.',
                fatal=True,
            )
        self._address = address
        self._parsed: dict[tuple[str, ...], tuple[httpx.URL, httpx.Headers]] = {}
        proxy = _proxy(address, env)
        self._route = f"{address} through the proxy" if proxy else address
        secure = "https:" in (address[:6], (proxy or "")[:6])
        try:
            authorities = _authorities(env) if secure else None
            # With no proxy at all, pyqwest would read the process's variables; give it one that never applies.
            unused = pyqwest.Proxy(address, scheme="http" if address[:6] == "https:" else "https")
            self._pool = pyqwest.HTTPTransport(
                tls_ca_cert=authorities,
                tls_include_system_certs=secure and authorities is None,
                proxy=proxy or unused,
                http_version=pyqwest.HTTPVersion.HTTP1,  # HTTP/2 would queue calls on one connection.
                connect_timeout=CONNECT_TIMEOUT,
                pool_max_idle_per_host=4096,
                follow_redirects=False,
                use_system_dns=True,
                enable_otel=False,
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise CallError(
                f"Cannot prepare a connection to {address}. "
                f"Check SSL_CERT_FILE, SSL_CERT_DIR and the proxy variables: {error}",
                fatal=True,
            ) from None
        self._transport = AsyncPyqwestTransport(self._pool)

    async def post(
        self, url: str, body: bytes, headers: Mapping[str, str]
    ) -> tuple[int, Mapping[str, str], str]:
        """The status, headers and text of the response."""
        key = (url, *headers, *headers.values())
        if key not in self._parsed:
            self._parsed[key] = httpx.URL(url), httpx.Headers({**_HEADERS, **headers})
        target, fields = self._parsed[key]
        request = httpx.Request("POST", target, stream=httpx.ByteStream(body))
        request.headers = fields  # Shared, since a copy would have to be read anew.
        response = None
        try:
            response = await self._transport.handle_async_request(request)
            response.headers.encoding = "utf-8"  # The transport gave them as text.
            return response.status_code, response.headers, await self._read(response)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            step = _CERTIFICATE_ADVICE if "certificate" in str(error) else _ADDRESS_ADVICE
            raise TransientError(
                f"Cannot reach {self._route}. {step}: {_cause(error)}", reached=False
            ) from None
        except (httpx.RequestError, OSError) as error:
            broken = TransientError(f"The connection to {self._route} broke: {_cause(error)}")
            broken.billable = response is not None and response.status_code == 200
            raise broken from None

    async def _read(self, response: httpx.Response) -> str:
        """The transport decompresses as it goes, so the limit holds for what a small body expands to."""
        assert isinstance(response.stream, httpx.AsyncByteStream)
        content, length = bytearray(), response.headers.get("content-length")  # None if it was compressed.
        chunks = cast("AsyncGenerator[bytes, None]", aiter(response.stream))
        try:
            async for chunk in chunks:
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise CallError(
                        f"The reply from {self._address} is over the limit of {MAX_REPLY_BYTES >> 20} MiB."
                    )
                if str(len(content)) == length:  # Asking for more would wait on the transport's thread.
                    await chunks.aclose()
        except BaseException:
            await response.stream.aclose()
            raise
        return content.decode(errors="replace").removeprefix("\ufeff")

    async def aclose(self) -> None:
        await self._pool.aclose()


def _cause(error: Exception) -> str:
    """The transport's message, without the URL that it starts with."""
    return str(error).rpartition("): ")[2] or type(error).__name__


def _proxy(address: str, env: Mapping[str, str]) -> str | None:
    def variable(name: str) -> str:
        return env.get(f"{name}_proxy", env.get(f"{name.upper()}_PROXY", "")).strip()

    url = urlsplit(address)
    if any(name.lower() in _PROXY_VARIABLES for name in env):
        proxy = variable(url.scheme) or variable("all")
        if not proxy or urllib.request.proxy_bypass_environment(url.netloc, {"no": variable("no")}):  # type: ignore[attr-defined]
            return None
    else:  # The settings of macOS or Windows.
        proxy = urllib.request.getproxies().get(url.scheme, "")
        if not proxy or urllib.request.proxy_bypass(url.netloc):
            return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _authorities(env: Mapping[str, str]) -> bytes | None:
    """The certificates to trust in place of the system's."""
    if file := env.get("SSL_CERT_FILE"):
        return Path(file).read_bytes()
    if listed := env.get("SSL_CERT_DIR"):
        paths = (path for folder in listed.split(os.pathsep) if folder for path in Path(folder).glob("*"))
        if not (found := [path.read_bytes() for path in paths if path.is_file()]):
            raise ValueError(f"there is no certificate in {listed}")
        return b"\n".join(found)
    return None
