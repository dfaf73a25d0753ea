"""The Dagster job: list the chunks, one step for each, one commit. Only names pass through Dagster."""

import contextlib
import threading
from collections.abc import Iterator

import dagster as dg

from mind_dag.cluster import jobs
from mind_dag.core.errors import MindError
from mind_dag.core.home import mind_home
from mind_dag.defs.cluster.executor import HERE, watched_celery
from mind_dag.defs.cluster.servers import first_line, open_instance
from mind_dag.pipeline.chunks import results
from mind_dag.pipeline.chunks.folder import Folder
from mind_dag.stages.run import Reporter, Run

_FOLDER_TAG = "mind-dag/folder"
_KEPT = "What was finished is kept, and the next run does the rest."


class _Names(dg.IOManager):
    """Every value is the name of its chunk, which Dagster knows already."""

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        pass

    def load_input(self, context: dg.InputContext) -> str:
        return (context.upstream_output and context.upstream_output.mapping_key) or ""


class _WorkerReporter(Reporter):
    def show(self, warning: str) -> None:
        print(warning, flush=True)


def _folder(context: dg.OpExecutionContext) -> Folder:
    # Each machine's own MIND_HOME, so that they may mount it in different places.
    return Folder(mind_home(), context.run.tags[_FOLDER_TAG])


@dg.op(out=dg.DynamicOut(str), tags=HERE)
def chunks(context: dg.OpExecutionContext) -> Iterator[dg.DynamicOutput[str]]:
    for chunk in _folder(context).todo():
        yield dg.DynamicOutput(chunk, mapping_key=chunk)


@dg.op
def work(context: dg.OpExecutionContext, chunk: str) -> str:
    folder = _folder(context)
    done = jobs.work(folder, chunk, _WorkerReporter())
    fate = "done" if done else "failed" if folder.path.is_dir() else "its run has ended, or MIND_HOME is not shared"
    print(f"{folder.name}/{chunk}: {fate}", flush=True)
    if not done:
        raise dg.Failure(f"{chunk} failed; `mind cluster run` tells why")
    return chunk


@dg.op(tags=HERE)
def commit(context: dg.OpExecutionContext, done: list[str]) -> None:
    folder = _folder(context)
    # A fault may quote text. The coordinator commits again after a failed run, and meets it outside Dagster.
    with contextlib.suppress(Exception):
        results.commit(Run(folder.home), folder)
        return
    raise dg.Failure("the commit failed; `mind cluster run` tells why")


def definition() -> dg.JobDefinition:
    @dg.job(executor_def=watched_celery, resource_defs={"io_manager": _Names()})
    def mind_cluster() -> None:
        commit(chunks().map(work).collect())

    return mind_cluster


def fan_out(folder: Folder, reporter: Reporter) -> None:
    job = dg.build_reconstructable_job(__name__, definition.__name__, reconstructor_working_directory=str(folder.path))
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    try:
        with open_instance(folder.path) as instance, _progress(folder, reporter):
            result = dg.execute_job(job, instance, run_config=quiet, tags={_FOLDER_TAG: folder.name})
    except Exception as error:  # Dagster, SQLAlchemy and the driver each have their own
        cause = first_line(str(getattr(error.__cause__, "orig", None) or error))
        raise MindError(f"The cluster run failed: {cause}. {_KEPT}") from None
    if not result.success:
        raise MindError("\n".join([*(f"The cluster run failed: {cause}" for cause in _causes(result, folder)), _KEPT]))


def _causes(result: dg.JobExecutionResult, folder: Folder) -> list[str]:
    if reported := folder.errors():
        return reported
    events = (event for event in result.all_events if event.is_failure)
    errors = [error for event in events if (error := getattr(event.event_specific_data, "error", None))]
    if not errors or "Interrupt" in ((last := errors[-1]).cls_name or ""):
        return ["it was interrupted"]
    if last.cls_name == dg.Failure.__name__ and folder.todo():
        return [f"a worker could not use the folder {folder.path}; its MIND_HOME must be this one, shared"]
    return [first_line(last.message).removeprefix(f"{MindError.__module__}.{MindError.__name__}: ")]


@contextlib.contextmanager
def _progress(folder: Folder, reporter: Reporter) -> Iterator[None]:
    stop, total = threading.Event(), len(folder.todo())

    def follow() -> None:
        with reporter.progress(f"Workers are {folder.job}", total) as advance:
            left = total
            while not stop.wait(0.5):
                before, left = left, len(folder.todo())
                advance(before - left)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
