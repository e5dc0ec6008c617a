"""Reads an error response: whether to try again, give up on the call, or stop calling."""

import contextlib
import re
import time
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime

from vibenb.errors import CallError, TransientError
from vibenb.lazy_re import lazy
from vibenb.providers.access import Access
from vibenb.providers.base import Reply
from vibenb.values import Json, as_text, to_json

_BAD_KEY = {"invalid_api_key", "authentication_error", "API_KEY_INVALID", "UNAUTHENTICATED"}
_BAD_KEY_TEXT = lazy(r"(?i)api.?key|security token|request signature")
_NO_CREDIT = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_not_active",
    "billing_error",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "api_key_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "enforced_spend_limit_reached",
    "contract_spend_limit_reached",
}
_NO_CREDIT_TEXT = lazy(r"credit balance is too low|reached your specified (workspace )?API usage limits")
_DAILY_QUOTA = lazy(r"quotaId\W+[\w-]*PerDay|free-models-per-day|per day \([A-Z]{1,2}PD\)")
_THROTTLED = {"rate_limit_exceeded", "rate_limit_error", "overloaded_error", "server_is_overloaded"}
_FILTERED = {"content_filter", "content_policy_violation"}


class Failure:
    """Servers and proxies disagree on the shape of an error, so every part of it is optional."""

    def __init__(self, status: int, headers: Mapping[str, str], text: str, data: Json) -> None:
        data = data[0] if isinstance(data, list) and data else data
        error = data.get("error", data) if isinstance(data, dict) else None
        self._error: dict[str, Json] = error if isinstance(error, dict) else {"message": error}
        details = self._error.get("details")
        listed = details if isinstance(details, list) else [details]
        self._parts = [self._error, *(part for part in listed if isinstance(part, dict))]
        keys = ("type", "code", "status", "error_code", "reason")
        self._codes = {str(part.get(key)) for part in self._parts for key in keys}
        self._headers = headers
        self._daily_quota = bool(_DAILY_QUOTA.search(text))
        code = self._error.get("code")
        self.status = code if status == 200 and isinstance(code, int) else status
        self.message = as_text(to_json(self._error.get("message") or readable(text)))

    def outcome(self, access: Access) -> Reply:
        """A content filter's refusal of the prompt is an answer of sorts. Anything else is raised."""
        if self._codes & _FILTERED or (self.status == 403 and "flagged" in self.message):
            return Reply("", stop="blocked", detail=f"a content filter refused the prompt: {self.message}")
        raise self.error(access)

    def error(self, access: Access) -> CallError:
        """The server's own words come last, where shortening the message does least harm."""
        status, codes = self.status, self._codes
        said = f"HTTP {status}: {self.message}"
        if 300 <= status < 400:
            location = self._headers.get("location", "another address")
            return CallError(
                f"{access.base} redirects, and keys do not follow redirects. "
                f"If you trust it, correct the base URL to match {location}",
                fatal=True,
            )
        if status == 401 or codes & _BAD_KEY or (status == 403 and _BAD_KEY_TEXT.search(self.message)):
            return CallError(f"{access.base} refused access. {access.key_advice}. {said}", fatal=True)
        if status == 402 or codes & _NO_CREDIT or _NO_CREDIT_TEXT.search(self.message):
            return CallError(
                f"The quota at {access.base} is spent. Add credit or raise the account's limit. {said}",
                fatal=True,
            )
        if self._daily_quota:
            return CallError(
                f"Today's quota at {access.base} is spent. Raise the account's limit, "
                f"or finish tomorrow with `nbvibe run --resume`. {said}",
                fatal=True,
            )
        if status == 413 or "request too large" in self.message.lower():
            return CallError(
                f"The request is larger than {access.base} allows, so waiting will not help. "
                f"Shorten the input, lower max_tokens or raise the account's limit. {said}"
            )
        throttled = status in (429, 529) or bool(codes & _THROTTLED)
        passing = throttled or status in (408, 409) or status >= 500 or "server_error" in codes
        advice = " Check the model's name and the base URL." if status == 404 else ""
        message = f"The call to {access.base} failed.{advice} {said}"
        if {"true": True, "false": False}.get(self._headers.get("x-should-retry", ""), passing):
            delay = next((delay for delay in self._delays() if 0 <= delay < 1e9), None)
            return TransientError(message, delay=delay, throttled=throttled)
        return CallError(message)

    def _delays(self) -> Iterator[float]:
        """Every wait that the server asks for, in seconds, the most exact first."""
        after = self._headers.get("retry-after", "")
        with contextlib.suppress(ValueError):
            yield float(self._headers.get("retry-after-ms", "")) / 1000
        with contextlib.suppress(ValueError):
            yield float(after)
        with contextlib.suppress(ValueError, OverflowError):
            yield parsedate_to_datetime(after).timestamp() - time.time()
        for part in self._parts:
            with contextlib.suppress(ValueError):
                yield float(str(part.get("retryDelay")).removesuffix("s"))


def readable(text: str) -> str:
    """A body that is not the API's: a page's title if it has one, else all of it."""
    title = re.search(r"(?i)<title>([^<]+)</title>", text)
    return f"a web page, {title[1].strip()!r}" if title else text or "an empty body"
