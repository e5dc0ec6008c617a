"""Check style, types and the direction of imports, and that the committed bundles are those of the source."""

from pathlib import Path

from environment import ROOT, install, run

BUNDLES = [ROOT / "vibenb" / "static", ROOT / "labextension" / "prebuilt"]


def bundles() -> dict[Path, bytes]:
    return {path: path.read_bytes() for folder in BUNDLES for path in folder.rglob("*") if path.is_file()}


install("lint")
run("ruff", "check", ".")
run("ruff", "format", "--check", ".")
run("mypy")
run("lint-imports")

committed = bundles()
for command in (["ci"], ["run", "check"], ["run", "build"]):
    run("npm", *command, cwd=ROOT / "labextension")
if stale := sorted({path for path, _ in bundles().items() ^ committed.items()}):
    raise SystemExit(
        "These bundles were stale, and are rebuilt now. Commit them:\n" + "\n".join(map(str, stale))
    )
