"""Model APIs, retries and prices."""
