"""Seeing the HTTP requests that the user's code makes, through whichever client it uses."""

from vibenb.tracing.keys import placeholder_keys
from vibenb.tracing.listener import Decision, HttpRequest, Listener, Outcome, Refusal
from vibenb.tracing.scopes import listening

__all__ = ["Decision", "HttpRequest", "Listener", "Outcome", "Refusal", "listening", "placeholder_keys"]
