import hashlib
import io
import subprocess

import pytest

from vibenb.errors import StoreError
from vibenb.store import blobs
from vibenb.store.root import Store

CONTENT = bytes(range(256)) * 10_000


def test_a_blob_is_kept_once_and_out_of_git_also_in_an_old_store(tmp_path):
    store = Store(tmp_path)
    store.folder.mkdir()
    (store.folder / ".gitignore").write_text(old := "/runs/\n/cache/\n/undo/\n*.tmp\n")
    (digest,) = {blobs.put(store, io.BytesIO(CONTENT)) for _ in range(2)}
    assert digest == hashlib.sha256(CONTENT).hexdigest()
    chunks = list(blobs.read(store, digest))
    assert (b"".join(chunks) == CONTENT, len(chunks)) == (True, 3)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    status = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=tmp_path, text=True)
    assert status == "?? .vibenb/.gitignore\n"
    assert (store.folder / ".gitignore").read_text() == old


def test_a_file_that_changes_while_it_is_stored_leaves_nothing(tmp_path):
    class Changing(io.BytesIO):
        def read(self, size):
            return super().read(size).upper()

    with pytest.raises(StoreError, match="changed while"):
        blobs.put(Store(tmp_path), Changing(b"text"))
    assert [each.name for each in (tmp_path / ".vibenb" / "blobs").iterdir()] == [".gitignore"]


def test_a_damaged_missing_or_misnamed_blob_is_an_error(tmp_path):
    store = Store(tmp_path)
    digest = blobs.put(store, io.BytesIO(b"text"))
    (store.folder / "blobs" / digest).write_bytes(b"other")
    for name, message in (
        (digest, "damaged"),
        ("0" * 64, "Cannot read"),
        ("../store.json", "not the digest"),
    ):
        with pytest.raises(StoreError, match=message):
            list(blobs.read(store, name))
