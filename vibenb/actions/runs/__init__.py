"""Finding stored runs again, and what awaits review in them."""
