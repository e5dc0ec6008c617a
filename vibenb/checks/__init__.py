"""The judgements that can be made of one answer."""
