"""A prompt's sample of several calls: turns that the model answers, and tools that answer the model."""
