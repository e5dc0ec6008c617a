"""Keeps keys and passwords out of everything that is stored or shown."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, unquote

import msgspec

from vibenb.providers.secret_variables import MIN_LENGTH, could_be_secret, is_secret
from vibenb.values import Json, to_json

MASK = "[redacted]"

_URL_CREDENTIALS = re.compile(r"://([^/\s]+)@")
_URL_PARAMETER = re.compile(r"[?&;]([\w-]+)=([^&;#\s]+)")


class Scrubber:
    """Masks the secrets of `env`, the values of the variables in `names`, and the credentials in `urls`."""

    def __init__(
        self, env: Mapping[str, str], names: Iterable[str | None] = (), urls: Iterable[str | None] = ()
    ) -> None:
        self._named = {name for name in names if name}
        self._owners: dict[str, tuple[str, ...]] = {}
        """Each spelling of each secret, the longest first, with the variables that hold it."""
        self._encoded: list[bytes] = []
        self.learn([*env.items(), *(("base_url", url) for url in urls if url)])

    def learn(self, variables: Iterable[tuple[str, str]]) -> None:
        """Also mask the secrets among these names and values. A copy made before does not."""
        owners = dict(self._owners)
        for name, written in variables:
            value = written.strip()
            found = list(filter(could_be_secret, _in_url(value))) if "://" in value else []
            if is_secret(name, value) or (name in self._named and could_be_secret(value)):
                found.append(value)
            for secret in map(to_json, found):
                for form in (secret, _escaped(secret), quote(secret, safe="")):
                    owners[form] = tuple({*owners.get(form, ()), name})
        self._owners = dict(sorted(owners.items(), key=lambda item: -len(item[0])))
        self._encoded = [_escaped(secret).encode() for secret in owners]

    def text(self, text: str, found: set[str] | None = None) -> str:
        """`found` gains the variables whose values were masked."""
        for secret in self._owners:
            if secret in text:
                text = text.replace(secret, MASK)
                if found is not None:
                    found.update(self._owners[secret])
        return text

    def value(self, value: Json, found: set[str] | None = None) -> Json:
        """A JSON value with its texts and keys masked; the very same object if it holds no secret."""
        if isinstance(value, str):
            return self.text(value, found)
        if not self._encoded:
            return value
        encoded = msgspec.json.encode(value)
        return self._masked(value, found) if any(secret in encoded for secret in self._encoded) else value

    def _masked(self, value: Json, found: set[str] | None) -> Json:
        if isinstance(value, dict):
            return {self.text(key, found): self._masked(item, found) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._masked(item, found) for item in value]
        if type(value) is int and str(value) in self._owners:
            value = str(value)
        return self.text(value, found) if isinstance(value, str) else value


def _in_url(text: str) -> Iterator[str]:
    for credentials in _URL_CREDENTIALS.findall(text):
        user, colon, password = credentials.partition(":")
        if colon:
            basic = base64.b64encode(unquote(credentials).encode(errors="replace")).decode()
            yield from (credentials, basic, password, unquote(password))
        elif len(user) >= 2 * MIN_LENGTH:  # A token, rather than someone's name.
            yield user
    for name, value in _URL_PARAMETER.findall(text):
        if is_secret(name, unquote(value)):
            yield from (value, unquote(value))


def _escaped(secret: str) -> str:
    return msgspec.json.encode(secret)[1:-1].decode()
