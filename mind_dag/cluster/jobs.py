"""The two jobs that can be shared out, from their chunks to their commit, and an index that uses them."""

import contextlib
import socket
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Protocol

from mind_dag.cluster import asking, embedding, judging
from mind_dag.cluster.folder import Folder
from mind_dag.core.errors import MindError
from mind_dag.pipeline.running import run_stage
from mind_dag.pipeline.stages import STAGES
from mind_dag.stages.extract import replies
from mind_dag.stages.extract.llm.calls import ATTEMPTS
from mind_dag.stages.run import Reporter, Run
from mind_dag.stages.search.model import ModelUnavailable
from mind_dag.store import Snapshot

# Has `work` done for each of a folder's chunks, and then `commit`. Raises if it could not.
FanOut = Callable[[Folder], None]


class _Kind(Protocol):
    PREFIX: str

    def plan(self, run: Run, snapshot: Snapshot, folder: Folder) -> None: ...
    def work(self, run: Run, folder: Folder, chunk: str, content: bytes) -> None: ...
    def commit(self, run: Run, folder: Folder) -> None: ...


# Each is named after the lock that a local run holds for the same work, so the two never do it at once.
_JOBS: dict[str, tuple[_Kind, ...]] = {"consulting": (asking, judging), "embedding": (embedding,)}
_COMMITTED = "committed"


def index(run: Run, fan_out: FanOut) -> None:
    """What `mind index` does. Two stages find their slow work done."""

    def analyse(run: Run) -> None:
        asked = any(chunk.startswith(asking.PREFIX) for chunk in _share_out(run, "consulting", fan_out))
        if not asked:  # otherwise the calls that just failed would be made again here
            replies.consult(run)

    def embed(run: Run) -> None:
        if run.embed and run.config.search.semantic and run.store.snapshot().rows("search_index"):
            try:
                _share_out(run, "embedding", fan_out)
            except ModelUnavailable as error:
                run.reporter.warn(f"Search is by words only: {error}")
                run.embed = False

    shared = {"facets": analyse, "embeddings": embed}
    with _alone(run, "cluster"):
        for stage in STAGES:
            run_stage(replace(stage, before=shared[stage.name]) if stage.name in shared else stage, run)


@contextlib.contextmanager
def _alone(run: Run, job: str) -> Iterator[None]:
    with run.store.sole(job) as alone:
        if not alone:
            doing = {"cluster": "running the cluster", "consulting": "asking a model"}.get(job, job)
            raise MindError(
                f"Another mind process is {doing}. Wait for it or stop it (the daemon: `mind daemon stop`)."
            )
        yield


def _share_out(run: Run, job: str, fan_out: FanOut) -> list[str]:
    with _alone(run, job):
        _finish_all(run, job)
        snapshot = run.store.snapshot()
        folder = Folder.create(run.home, job, snapshot)
        try:
            for kind in _JOBS[job]:
                kind.plan(run, snapshot, folder)
            if (chunks := folder.todo()) and not folder.is_void(run.store.snapshot()):
                fan_out(folder)
        except MindError:
            if not folder.is_void(run.store.snapshot()):
                raise
        finally:
            void = folder.is_void(run.store.snapshot())
            _finish(run, folder)
        if void:
            raise MindError("A purge came during the run, so the workers' parts were discarded. Run it again.")
        return chunks


def recover(run: Run) -> None:
    """Take in what the workers made for a coordinator that was killed."""
    for job in (job for job in _JOBS if Folder.all_of(run.home, job)):
        with run.store.sole(job) as alone:
            if alone:
                _finish_all(run, job)


def _finish_all(run: Run, job: str) -> None:
    for folder in Folder.all_of(run.home, job):
        _finish(run, folder)


def _finish(run: Run, folder: Folder) -> None:
    """However the job ended, what was made is kept. The folder stays only if this is itself cut short."""
    folder.call_off()
    if not folder.is_void(run.store.snapshot()):
        if folder.read(_COMMITTED) is None:
            if not folder.is_idle(f"{asking.PREFIX}_*", 0):
                run.reporter.warn("Waiting for the replies that workers have already asked for.")
                folder.is_idle(f"{asking.PREFIX}_*", ATTEMPTS * run.config.extract.timeout_seconds)
            commit(run, folder)
        for outcome in asking.setbacks(folder):
            replies.warn_of(run, outcome)
    folder.remove()


def work(folder: Folder, chunk: str, reporter: Reporter) -> bool:
    """A worker's step, and whether it went well. The cause of a fault may quote text, so it stays in the folder."""
    try:
        kind = next(kind for kind in _JOBS[folder.job] if chunk.startswith(kind.PREFIX))
        with folder.claim(chunk) as content:
            if content is not None:
                kind.work(Run(folder.home, reporter=reporter), folder, chunk, content)
    except Exception as error:
        cause = str(error) if isinstance(error, MindError) else f"{type(error).__name__}: {error}"
        with contextlib.suppress(MindError):
            folder.write(f"{chunk}.error", f"the worker on {socket.gethostname()}: {cause}".encode(errors="replace"))
        return False
    return True


def commit(run: Run, folder: Folder) -> None:
    """Only what the store still lacks is added, so it can be repeated."""
    for kind in _JOBS[folder.job]:
        kind.commit(run, folder)
    folder.write(_COMMITTED, b"")
