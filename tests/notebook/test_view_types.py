"""The components' TypeScript types are those of the structs that Python sends and reads."""

from scripts import view_types


def test_the_committed_types_are_current():
    committed = view_types.FILE.read_text(encoding="utf-8")
    assert committed == view_types.typescript(), "Run: python scripts/view_types.py"
