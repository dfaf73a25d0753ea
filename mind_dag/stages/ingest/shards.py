"""Records are stored by where they happened, so that a project's records can be found without reading any."""

import zlib

from mind_dag.settings.registry import Resolver
from mind_dag.sources.channels import PERSONAL

_SEPARATOR = "\x1f"
_BUCKETS = 32
# Notes and comments mirror a project's files, so their shard is replaced rather than added to.
MIRROR = "mirror"
REMEMBERED = "remembered"


def record_shard(cwd: str | None, repo: str | None, source: str, thread_id: str) -> str:
    if source in PERSONAL:  # whatever project the source was added with, so that no project's file can draw on it
        cwd = repo = None
    label = "" if cwd or repo else f"{source}#{zlib.crc32(thread_id.encode()) % _BUCKETS}"
    return _SEPARATOR.join((cwd or "", repo or "", label))


def labelled_shard(project: str | None, label: str) -> str:
    return _SEPARATOR.join((project or "", project or "", label))


def mirror_shard(project: str) -> str:
    return labelled_shard(project, MIRROR)


def place_of(shard: str) -> tuple[str | None, str | None, str]:
    cwd, repo, label = shard.rsplit(_SEPARATOR, 2)
    return cwd or None, repo or None, label


def destination(shard: str, resolver: Resolver) -> tuple[str, str | None]:
    """The shard that these records have in derived tables, and their project."""
    cwd, repo, label = place_of(shard)
    project = resolver.project(cwd, repo)
    return project or label, project
