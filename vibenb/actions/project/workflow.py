"""A GitHub Actions workflow that installs this very vibenb with no variable or secret, which forks lack."""

import base64
import hashlib
import importlib.metadata
import io
import json
import re
import shlex
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Final

_WORKFLOW: Final = """\
name: vibenb
on:
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  vibenb:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      # Install here, too, whatever your own functions import.
      - name: Install vibenb
        run: |
          pip install {source}
      - name: Run the suites
        run: |
          {run} -o markdown="$GITHUB_STEP_SUMMARY" -o junit=reports/junit.xml -o html=reports/vibenb.html
{env}      - uses: actions/upload-artifact@v7
        if: ${{{{ !cancelled() }}}}
        with:
          name: vibenb
          include-hidden-files: true
          path: |
            reports/
            **/.vibenb/runs/*.vibenb-run
"""
_KEYS: Final = """\
        env:
{secrets}\
          # A fork's pull request gets no key, so it replays what `nbvibe run --record` kept.
          REPLAY: ${{{{ github.event.pull_request.head.repo.fork && {unset} && '--replay' || '' }}}}
"""


def workflow_files(root: Path, paths: list[str], keys: Sequence[str]) -> dict[Path, bytes]:
    """The workflow, which runs the suites in `paths` with the secrets `keys`, and any wheel that it installs."""
    installed, contents = importlib.metadata.distribution("vibenb"), {}
    if not (source := _public_source(installed)):
        source = f".github/vibenb/vibenb-{installed.version}-py3-none-any.whl"
        contents[root / source] = _wheel(installed)
    env = _KEYS.format(
        secrets="".join(f"          {key}: ${{{{ secrets.{key} }}}}\n" for key in keys),
        unset=" && ".join(f"secrets.{key} == ''" for key in keys),
    )
    text = _WORKFLOW.format(
        source=shlex.quote(source),
        run=shlex.join(["nbvibe", "run", *paths]) + (' ${REPLAY:+"$REPLAY"}' if keys else ""),
        env=env if keys else "",
    )
    return {root / ".github" / "workflows" / "vibenb.yml": text.encode()} | contents


def _public_source(installed: importlib.metadata.Distribution) -> str | None:
    """The address that it was installed from, if that asks for no login."""
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if not re.match(r"https://[^/@]+/[^?]*$", url := origin.get("url", "")):
        return None
    return f"git+{url}@{origin['vcs_info']['commit_id']}" if "vcs_info" in origin else url


def _wheel(installed: importlib.metadata.Distribution) -> bytes:
    """The installed package packed again, without the Lab extension. The clone that it came from may be gone."""
    package, about = Path(__file__).parents[2], f"vibenb-{installed.version}.dist-info"
    members = {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    for name in ("METADATA", "WHEEL", "entry_points.txt"):
        members[f"{about}/{name}"] = (installed.read_text(name) or "").encode()
    record = [f"{name},sha256={_hash(content)},{len(content)}\n" for name, content in members.items()]
    members[f"{about}/RECORD"] = "".join([*record, f"{about}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
