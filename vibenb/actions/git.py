"""Where a checkout stands."""

import subprocess
from pathlib import Path


def commit_at(folder: Path) -> str:
    """Empty outside a repository."""
    try:
        command = ["git", "rev-parse", "--short=12", "--verify", "--quiet", "HEAD"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout.strip()
    except OSError:
        return ""
