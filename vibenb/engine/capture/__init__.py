"""The model calls and steps of the user's own code: priced, capped, reused and replayed."""
