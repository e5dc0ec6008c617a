"""A pytest session as one run. Nothing here imports pytest."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vibenb.actions.testing.session import Session

current: "list[Session]" = []
"""The session under way in this process, whose replay and cap also hold for a `Suite.run` in a test."""
