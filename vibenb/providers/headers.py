"""The headers that a suite writes. `$NAME` in one is read from the environment, and is a secret."""

import re
from collections.abc import Iterable, Mapping

from vibenb.errors import SuiteError
from vibenb.lazy_re import lazy
from vibenb.providers.base import Endpoint
from vibenb.providers.secrets import MASK, Scrubber, is_secret
from vibenb.values import Json

_VARIABLE = lazy(r"\$(?:([A-Za-z_]\w*)|\{(\w+)\}|\$)", re.ASCII)


def filled(endpoint: Endpoint, env: Mapping[str, str]) -> dict[str, str]:
    """The headers as they are sent. Raises SuiteError."""
    return {header: _fill(header, written, env) for header, written in endpoint.headers}


def _fill(header: str, written: str, env: Mapping[str, str]) -> str:
    def value_of(match: re.Match[str]) -> str:
        if not (name := match[1] or match[2]):
            return "$"
        if not (value := env.get(name, "").strip()):
            raise SuiteError(
                f"{name} is not set, and the header `{header}` needs it. "
                f"Set it with `export {name}=...`, or write `$$` for a dollar sign."
            )
        if not re.fullmatch(r"[ -~]+", value):
            raise SuiteError(f"{name} holds a line break or a character that no header can. Copy it again.")
        return value

    return _VARIABLE.sub(value_of, written)


def variables(endpoint: Endpoint) -> list[str]:
    found = (each for _, value in endpoint.headers for each in _VARIABLE.findall(value))
    return [plain or braced for plain, braced in found if plain or braced]


def _spelt_out(header: str, written: str) -> str:
    """A secret that the header holds itself, as when Python code writes `f"Bearer {token}"`."""
    last = written.rpartition(" ")[2]
    return last if "$" not in written and is_secret(header, last) else ""


def scrubber_for(env: Mapping[str, str], endpoints: Iterable[Endpoint]) -> Scrubber:
    """Masks the secrets of `env`, and all that these endpoints are given to prove who calls."""
    endpoints = list(endpoints)
    read = [name for each in endpoints for name in variables(each)]
    names = [*(each.api_key_env for each in endpoints), *read]
    scrubber = Scrubber(env, names, [each.base_url for each in endpoints])
    if read:  # A server may echo the token of `Bearer TOKEN` alone.
        scrubber.learn((name, env.get(name, "").strip().rpartition(" ")[2]) for name in read)
    if spelt := [(name, _spelt_out(name, value)) for each in endpoints for name, value in each.headers]:
        scrubber.learn(spelt)
    return scrubber


def extras_of(endpoint: Endpoint) -> list[Json]:
    """What `headers`, `extra_body` and `api` add to a request's key: nothing, if none is set. It holds no secret."""
    if not endpoint.has_extras:
        return []
    headers = {name: MASK if _spelt_out(name, value) else value for name, value in endpoint.headers}
    return [headers, endpoint.extra_body, endpoint.api]
