"""Reading the model calls that other clients make: their requests, replies and streams."""
