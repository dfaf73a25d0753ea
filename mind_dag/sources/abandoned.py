"""Commits that no branch holds any more, told apart from those whose work a squash carried over."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from mind_dag.core.git import ask_git, git

# In front of the `kind` of such a commit's event.
ABANDONED = "abandoned_"
# Of a branch's changed lines, the share that a squash still has after review and conflicts.
_CARRIED = 0.8
_MOST_FILES, _MOST_COMMITS = 100, 200
_LINES_ONLY = ("--unified=0", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames")


def lost_commits(project: Path, commits: Collection[str], tips: list[str]) -> tuple[set[str], set[str]]:
    """Of these, the abandoned and the squashed. One that this clone has never had, or has pruned, is neither."""
    held = [*tips, *git(project, "rev-parse", "--remotes").split()]
    listing = _log(project, [*commits, *(f"^{tip}" for tip in held)], "--format=%H %P")
    parents = {line.split()[0]: line.split()[1:] for line in listing.splitlines()}
    squashed: set[str] = set()
    for tip in sorted(parents.keys() - {parent for each in parents.values() for parent in each}):
        if base := ask_git(project, "merge-base", tip, *held):
            chain = _stamps(project, [tip, f"^{base}"])
            if _was_squashed(project, base, tip, chain, [*held, f"^{base}"]):
                squashed.update(chain)
    lost = parents.keys() & set(commits)
    return lost - squashed, lost & squashed


def _log(project: Path, revisions: list[str], *options: str) -> str:
    return git(project, "log", "--ignore-missing", "--stdin", *options, stdin="\n".join(revisions) + "\n")


def _stamps(project: Path, revisions: list[str]) -> dict[str, str]:
    """Each commit's author and time of writing, which an amend and a rebase keep."""
    lines = _log(project, revisions, "--format=%H %at %ae").splitlines()
    return {commit: stamp for commit, _, stamp in (line.partition(" ") for line in lines)}


def _was_squashed(project: Path, base: str, tip: str, chain: dict[str, str], since: list[str]) -> bool:
    later = _stamps(project, since)
    if Counter(chain.values()) <= Counter(later.values()):
        return False  # each was rewritten, and its new message speaks for it
    names = git(project, "diff-tree", "-r", "-z", "--name-only", base, tip).split("\0")
    files = [f":(top,literal){name}" for name in filter(None, names)][:_MOST_FILES]
    changed = _changed(git(project, "diff-tree", "-p", *_LINES_ONLY, base, tip, "--", *files))
    if not changed:
        return False
    patches = _log(project, since, f"--max-count={_MOST_COMMITS}", "--format=%x00%H", "-p", *_LINES_ONLY, "--", *files)
    # A rebase that dropped a small commit leaves most of the lines too, so a rewritten commit must have them all.
    return any(
        len(changed & _changed(patch))
        >= len(changed) * (1 if later.get(patch.split()[0]) in chain.values() else _CARRIED)
        for patch in patches.split("\0")
        if patch.strip()
    )


def _changed(patch: str) -> set[str]:
    lines = (line for line in patch.split("\n") if line[:1] in ("+", "-") and line[:4] not in ("+++ ", "--- "))
    return {line[0] + line[1:].strip() for line in lines if line[1:].strip()}
