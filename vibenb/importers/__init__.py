"""Bringing over what vibecheck and wobble stored."""
