"""Where a checkout stands."""

import subprocess
from pathlib import Path
from typing import NamedTuple


class Head(NamedTuple):
    """Each is empty where there is none."""

    commit: str = ""
    branch: str = ""


def head_at(folder: Path) -> Head:
    match _git(folder, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD").split():
        case [commit, name]:
            return Head(commit[:12], name.removeprefix("refs/heads/") if name != "HEAD" else "")
    return Head()


def is_unmerged(folder: Path, made_at: Head) -> bool:
    """Whether that is another branch than the checkout's, and has commits that the checkout lacks."""
    if head_at(folder).branch == made_at.branch:
        return False
    # Either may be gone by now, as a branch that was deleted is.
    theirs = filter(
        None, (f"refs/heads/{made_at.branch}", made_at.commit if made_at.commit.isalnum() else "")
    )
    return bool(_git(folder, "rev-list", "--max-count=1", "--ignore-missing", *theirs, "^HEAD", "--"))


def _git(folder: Path, *arguments: str) -> str:
    """Empty if it fails, as outside a repository."""
    try:
        command = ["git", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.decode(
            errors="replace"
        )
    except (OSError, ValueError, subprocess.CalledProcessError):
        return ""
