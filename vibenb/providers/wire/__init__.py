"""How each API writes a request and a reply: an adapter for each, and what they share."""
