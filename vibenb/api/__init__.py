"""The Python front door. Its names are exported by `vibenb` itself."""
