"""Keeps keys and passwords out of everything that is stored or shown."""

import base64
import contextlib
import copy
import functools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

import msgspec

from vibenb.lazy_re import lazy
from vibenb.spec import env_file
from vibenb.values import Json, to_json

MASK = "[redacted]"
MIN_LENGTH = 8

_SECRET_NAME = lazy(
    r"(PASSWORD|PASSWD|PASSPHRASE|PASSCODE|_PWD|_PW)(_|$)"
    r"|(TOKEN|SECRETS?)(_(KEYS?|VALUE|WORD|PHRASE|CODE|STRING|\d+|PROD\w*|DEV|TEST|STAGING|OLD|NEW)(_|$)|$)"
    r"|(^|_)(API|ACCESS|PRIVATE|ENCRYPTION|SIGNING|MASTER|ADMIN|AUTH|LICEN[SC]E|SUBSCRIPTION|SHARED|CLIENT"
    r"|JWT|HMAC|AES|SSH|DB|WIFI)_?KEYS?(_|$)"
    r"|(^|_)(PASS|AUTH|AUTHORIZATION|CREDENTIALS?|PAT|SIG)(_(\d+|PROD\w*|DEV|TEST|STAGING|OLD|NEW))?$"
)
_MAYBE_SECRET_NAME = lazy(r"(KEYS?|TOKEN|SECRETS?|(^|_)(PASS|AUTH|AUTHORIZATION|CREDENTIALS?|PAT|SIG))(_|$)")
_ABOUT_A_SECRET = lazy(
    r"_(ID|ARN|ENDPOINT|DOMAIN|REGION|PROJECT|POLICY|PREFIX|FIELD|COLUMN|SCOPES?|ISSUER|AUDIENCE|ALGORITHM"
    r"|BACKEND|STORE|SOURCE|MODEL|FORMAT|VERSION|TTL|TIMEOUT|EXPIRY|BUDGET|LENGTH|MS|SECONDS)$"
)
_HARMLESS_NAME = lazy(
    r"_(FILE|PATH|DIR|URL|URI|HOST|NAME|USER|USERNAME|SOCK|ENV|TYPE|MODE|METHOD|PROVIDER|HEADER|LIMIT)$"
    r"|_(COUNT|SIZE|ENCODING)$|(^|_)(MAX|MIN|NUM)_(\w+_)?TOKEN$"
    r"|(^|_)(PUBLIC|SORT|PARTITION|CACHE|CONFIG)_KEY(_\d+)?$|(^|_)(EOS|BOS|PAD|STOP)_TOKEN$"
)
_PASSWORD_NAME = lazy(r"(PASSWORD|PASSWD|_PASS|_PWD)$")
_SHORT_PASSWORD = lazy(r"(?=.*[A-Za-z])(?=.*[^A-Za-z])\S{6,}")
_WORD = lazy(r"[A-Z]{1,14}\d{0,4}|([A-Z][a-z]{2,13}){1,4}|[a-z]{1,14}([A-Z][a-z]{2,13}){0,3}(Id|\d)?|\d{0,8}")
_KEY_PREFIX = lazy(r"(sk|pk|rk|gsk|hf|gh[pousr]|xox\w|key|token|secret)[-_]", re.IGNORECASE)
_VENDORS_KEY = lazy(r"(?=.*\d)(?=.*[A-Z])((sk|gsk|hf|gh[pousr]|github_pat|xox\w|xai)[-_]|AIza)[\w-]{20,}")
_KEY_FILE = lazy(r"[~.]*/\S+\.(json|pem|p12|key)")
# Stand-ins that are also ordinary words: masking them would change outputs and protect nothing.
_PLACEHOLDER = lazy(
    r"password|postgres|changeme|anything|whatever|placeholder|disabled|required|optional|kerberos|lm-studio"
    r"|not[-_ ](needed|required|used)",
    re.IGNORECASE,
)

_URL_CREDENTIALS = lazy(r"://([^/\s]+)@")
_URL_PARAMETER = lazy(r"[?&;]([\w-]+)=([^&;#\s]+)")
_WEBHOOK_PATH = lazy(r"(?i)hook.*?://[^/\s]+(/[^?#\s]*)|://(?=[^?#\s]*hook)[^/\s]+(/[^?#\s]*)")
_SAMPLES = {"example", "sample", "template", "dist"}
_SETTINGS_FOLDERS = ("", "config", "conf", "secrets", "env")
_LARGEST_FILE = 2**20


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
            found = list(filter(could_be_secret, _in_url(name, value))) if "://" in value else []
            if is_secret(name, value) or (name in self._named and could_be_secret(value)):
                found.append(value)
            for secret in map(to_json, found):
                for form in (
                    secret,
                    _escaped(secret),
                    quote(secret, safe=""),
                    quote(secret),
                    quote_plus(secret),
                ):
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


def process_scrubber() -> Scrubber:
    """For text that belongs to no one suite."""
    scrubber = Scrubber(os.environ)
    scrubber.learn([*env_file.ever_read])
    return scrubber


class RunSecrets:
    """What a suite's code can come by: the `known` secrets, those of `.env` files, and any set since."""

    def __init__(self, known: Scrubber, folders: set[Path]) -> None:
        self._scrubber = copy.copy(known)  # The original names the requests, so it must not change.
        self._seen: object = None
        self._scrubber.learn(each for file in _env_files(folders) for each in _variables(file))

    def scrubber(self) -> Scrubber:
        # Comparing the undecoded variables takes a fiftieth of the time that reading them does.
        current = os.environ._data  # type: ignore[attr-defined]
        if current != self._seen:
            self._seen = seen = current.copy()
            self._scrubber.learn((os.fsdecode(name), os.fsdecode(value)) for name, value in seen.items())
        return self._scrubber


@functools.lru_cache(maxsize=512)  # A run goes through the environment several times.
def is_secret(name: str, value: str) -> bool:
    """A password, token or API key is one whatever it looks like.

    Where the name could as well be a setting's, as `JIRA_PROJECT_KEY` is, plain words are none.
    """
    if _VENDORS_KEY.fullmatch(value):
        return True
    name = name.upper().replace("-", "_")
    surely = _SECRET_NAME.search(name)
    if not (surely or _MAYBE_SECRET_NAME.search(name)) or _HARMLESS_NAME.search(name):
        return False
    if len(value) < MIN_LENGTH:
        return bool(_PASSWORD_NAME.search(name) and _SHORT_PASSWORD.fullmatch(value))
    if not could_be_secret(value) or _KEY_FILE.fullmatch(value):
        return False
    return bool(surely and not _ABOUT_A_SECRET.search(name)) or not _is_plain(value)


def could_be_secret(value: str) -> bool:
    return len(value) >= MIN_LENGTH and not _PLACEHOLDER.fullmatch(value)


def _is_plain(value: str) -> bool:
    """Whether it reads as a name that a person chose: `PAYMENTS`, `PAY-12` or `reports/2027/summary.csv`."""
    words = re.split(r"[-_./:, ]+", value)
    unspeakable = re.search(r"(?i)[b-df-hj-np-tv-xz]{6}", value)
    return all(map(_WORD.fullmatch, words)) and not unspeakable and not _KEY_PREFIX.match(value)


def _in_url(variable: str, text: str) -> Iterator[str]:
    if webhook := _WEBHOOK_PATH.search(f"{variable} {text}"):  # Whoever knows its address can post to it.
        parts = (webhook[1] or webhook[2]).split("/")
        yield from [part for part in parts if could_be_secret(part) and not _is_plain(part)][-1:]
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


def _env_files(folders: set[Path]) -> set[Path]:
    """Wherever python-dotenv looks by itself, and the usual places that it is pointed to."""
    found = {parent / ".env" for folder in folders for parent in folder.parents}
    for folder in folders:
        for pattern in (".env*", "*.env"):
            found.update(file for inner in _SETTINGS_FOLDERS for file in (folder / inner).glob(pattern))
        found.update(folder.glob("*/.env"))
    return {file for file in found if _SAMPLES.isdisjoint(file.name.split(".")) and _is_small_file(file)}


def _is_small_file(file: Path) -> bool:
    """A pipe is left for the user's code to read."""
    with contextlib.suppress(OSError):
        return file.is_file() and file.stat().st_size <= _LARGEST_FILE
    return False


def _variables(file: Path) -> Iterator[tuple[str, str]]:
    """A file that cannot be read gives the user's code nothing either."""
    from dotenv.parser import parse_stream  # It passes in silence over the shell code of an `.envrc`.

    with contextlib.suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as text:
        for line in parse_stream(text):
            if line.key and line.value and not re.fullmatch(r"\$\{\w+\}", line.value):
                yield line.key, line.value
