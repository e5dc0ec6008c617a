"""What the components draw. Each view is a struct, beside the function that makes it from a run."""
