"""Which variables hold a secret, judged by their names and values."""

import re

MIN_LENGTH = 8

_SECRET_NAME = re.compile(
    r"(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|PASSCODE|_PWD|_PW)(_|$)"
    r"|(^|_)(API|ACCESS|PRIVATE|ENCRYPTION|SIGNING|MASTER|ADMIN|AUTH|LICEN[SC]E|SUBSCRIPTION|SHARED|CLIENT"
    r"|JWT|HMAC|AES|SSH|DB|WIFI)_?KEYS?(_|$)"
    r"|(^|_)(PASS|AUTH|AUTHORIZATION|CREDENTIALS?|PAT|SIG)(_(\d+|PROD\w*|DEV|TEST|STAGING|OLD|NEW))?$"
)
_MAYBE_SECRET_NAME = re.compile(r"(^|_)(KEYS?|PASS|AUTH|AUTHORIZATION|CREDENTIALS?|PAT|SIG)(_|$)")
_ABOUT_A_SECRET = re.compile(
    r"_(ID|ARN|ENDPOINT|DOMAIN|REGION|PROJECT|POLICY|PREFIX|FIELD|COLUMN|SCOPES?|ISSUER|AUDIENCE|ALGORITHM"
    r"|BACKEND|STORE|SOURCE|MODEL|FORMAT|VERSION|TTL|TIMEOUT|EXPIRY|BUDGET|LENGTH|MS|SECONDS)$"
)
_HARMLESS_NAME = re.compile(
    r"_(FILE|PATH|DIR|URL|URI|HOST|NAME|USER|USERNAME|SOCK|ENV|TYPE|MODE|METHOD|PROVIDER|HEADER|LIMIT)$"
    r"|(^|_)(PUBLIC|SORT|PARTITION|CACHE|CONFIG)_KEY(_\d+)?$|(^|_)(EOS|BOS|PAD|STOP)_TOKEN$"
)
_PASSWORD_NAME = re.compile(r"(PASSWORD|PASSWD|_PASS|_PWD)$")
_SHORT_PASSWORD = re.compile(r"(?=.*[A-Za-z])(?=.*[^A-Za-z])\S{6,}")
_WORD = re.compile(
    r"[A-Z]{1,14}\d{0,4}|([A-Z][a-z]{2,13}){1,4}|[a-z]{1,14}([A-Z][a-z]{2,13}){0,3}(Id|\d)?|\d{0,8}"
)
_KEY_PREFIX = re.compile(r"(sk|pk|rk|gsk|hf|gh[pousr]|xox\w|key|token|secret)[-_]", re.IGNORECASE)
_KEY_FILE = re.compile(r"[~.]*/\S+\.(json|pem|p12|key)")
# Stand-ins that are also ordinary words: masking them would change outputs and protect nothing.
_PLACEHOLDER = re.compile(
    r"password|postgres|changeme|anything|whatever|placeholder|disabled|required|optional|kerberos|lm-studio"
    r"|not[-_ ](needed|required|used)",
    re.IGNORECASE,
)


def is_secret(name: str, value: str) -> bool:
    """A password, token or API key is one whatever it looks like.

    Where the name could as well be a setting's, as `JIRA_PROJECT_KEY` is, plain words are none.
    """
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
