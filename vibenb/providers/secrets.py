"""Keeps keys and passwords out of everything that is stored or shown."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, unquote

import msgspec

from vibenb.values import Json, to_json

MASK = "[redacted]"
MIN_LENGTH = 8

_SECRET_NAME = re.compile(
    r"(^|_)(API|ACCESS)?(KEYS?|PASS|AUTH|AUTHORIZATION|CREDENTIALS?|PAT|SIG)(_|$)"
    r"|(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|_PWD)(_|$)"
)
_HARMLESS_NAME = re.compile(
    r"_(FILE|PATH|DIR|URL|URI|HOST|NAME|USER|USERNAME|SOCK|ENV|TYPE|MODE|METHOD|PROVIDER|HEADER|LIMIT)$"
    r"|(^|_)(PUBLIC|SORT|PARTITION|CACHE|CONFIG)_KEY(_\d+)?$"
)
# Stand-ins that are also ordinary words: masking them would change outputs and protect nothing.
_PLACEHOLDERS = {
    "password",
    "postgres",
    "changeme",
    "anything",
    "whatever",
    "placeholder",
    "disabled",
    "required",
}
_URL_CREDENTIALS = re.compile(r"://([^/\s]+)@")
_URL_PARAMETER = re.compile(r"[?&;]([\w-]+)=([^&;#\s]+)")


class Scrubber:
    """Masks the secrets of `env`, the values of the variables in `names`, and the credentials in `urls`."""

    def __init__(
        self, env: Mapping[str, str], names: Iterable[str | None] = (), urls: Iterable[str | None] = ()
    ) -> None:
        values = [value for name, value in env.items() if _is_secret(name)]
        values += [env.get(name, "") for name in names if name]
        found = {value.strip() for value in values}
        for text in (*env.values(), *urls):
            if text and "://" in text:
                found.update(_in_url(text))
        found = {
            to_json(secret)
            for secret in found
            if len(secret) >= MIN_LENGTH and secret.lower() not in _PLACEHOLDERS
        }
        forms = {form for secret in found for form in (secret, _escaped(secret), quote(secret, safe=""))}
        self._secrets = sorted(forms, key=len, reverse=True)
        self._encoded = [_escaped(secret).encode() for secret in forms]

    def text(self, text: str) -> str:
        for secret in self._secrets:
            if secret in text:
                text = text.replace(secret, MASK)
        return text

    def value(self, value: Json) -> Json:
        """A JSON value with its texts and keys masked; the very same object if it holds no secret."""
        if isinstance(value, str):
            return self.text(value)
        if not self._encoded:
            return value
        encoded = msgspec.json.encode(value)
        return self._masked(value) if any(secret in encoded for secret in self._encoded) else value

    def _masked(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self.text(key): self._masked(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._masked(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def _is_secret(name: str) -> bool:
    name = name.upper().replace("-", "_")
    return bool(_SECRET_NAME.search(name)) and not _HARMLESS_NAME.search(name)


def _in_url(text: str) -> Iterator[str]:
    for credentials in _URL_CREDENTIALS.findall(text):
        user, colon, password = credentials.partition(":")
        if colon:
            basic = base64.b64encode(unquote(credentials).encode(errors="replace")).decode()
            yield from (credentials, basic, password, unquote(password))
        elif len(user) >= 2 * MIN_LENGTH:  # A token, rather than someone's name.
            yield user
    for name, value in _URL_PARAMETER.findall(text):
        if _is_secret(name):
            yield from (value, unquote(value))


def _escaped(secret: str) -> str:
    return msgspec.json.encode(secret)[1:-1].decode()
