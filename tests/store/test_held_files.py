"""Windows refuses to replace a file that another program has open."""

import os

import pytest

from vibenb.errors import StoreError
from vibenb.store import files


@pytest.mark.parametrize(("refusals", "content"), [(3, b"new"), (99, b"old")])
def test_a_write_waits_a_while_for_a_reader(tmp_path, monkeypatch, refusals, content):
    path, replace, left = tmp_path / "golden.json", os.replace, iter(range(refusals))
    path.write_bytes(b"old")
    held = PermissionError(13, "Access is denied")
    held.winerror = 5

    def as_on_windows(*paths):
        if next(left, None) is not None:
            raise held
        replace(*paths)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    if content == b"old":
        with pytest.raises(StoreError, match="Access is denied"):
            files.replace(path, b"new")
    else:
        files.replace(path, b"new")
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {"golden.json": content}
