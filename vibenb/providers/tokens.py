"""How many tokens a request will take, before any tokenizer has seen it."""

import math

from vibenb.providers.base import Request
from vibenb.values import as_text

_TOKENS_PER_TURN = 4
_MOST_PER_TURN = 16
_MOST_FOR_TOOLS = 800  # Vendors add instructions of their own to a request with tools or a schema.


def estimate_input_tokens(request: Request) -> int:
    """A likely count: four bytes a token, which also allows for scripts that take a token a character."""
    return math.ceil(_size(request) / 4) + _TOKENS_PER_TURN * (len(request.messages) + 1)


def max_input_tokens(request: Request) -> int:
    """A count that is not exceeded: no token is shorter than a byte."""
    hidden = _MOST_FOR_TOOLS if request.tools or request.response_schema else 0
    return _size(request) + _MOST_PER_TURN * (len(request.messages) + 2) + hidden


def _size(request: Request) -> int:
    texts = [request.system or "", *(turn.content for turn in request.messages)]
    texts += [as_text(extra) for extra in (request.tools, request.response_schema) if extra]
    return sum(len(text) if text.isascii() else len(text.encode(errors="replace")) for text in texts)
