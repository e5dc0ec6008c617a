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
    """Whether that is another branch or a detached commit, and holds work that the checkout lacks.

    Work that was squashed or amended is here under another commit, with the same tree.
    """
    if made_at.branch and head_at(folder).branch == made_at.branch:
        return False
    # Either may be gone by now, as a branch that was deleted is.
    names = [f"refs/heads/{made_at.branch}"] * bool(made_at.branch) + [
        made_at.commit
    ] * made_at.commit.isalnum()
    found = (_git(folder, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").strip() for name in names)
    if not (tip := next(filter(None, found), "")) or not (theirs := _trees(folder, "-1", tip, "^HEAD")):
        return False
    return theirs[0] not in (*_trees(folder, "-1", "HEAD"), *_trees(folder, "HEAD", f"^{tip}"))


def _trees(folder: Path, *commits: str) -> list[str]:
    return _git(folder, "rev-list", "--format=%T", *commits, "--").splitlines()[1::2]


def _git(folder: Path, *arguments: str) -> str:
    """Empty if it fails, as outside a repository."""
    try:
        command = ["git", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.decode(
            errors="replace"
        )
    except (OSError, ValueError, subprocess.CalledProcessError):
        return ""
