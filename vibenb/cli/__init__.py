"""The `nbvibe` command."""
