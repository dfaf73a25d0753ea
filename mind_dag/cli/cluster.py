"""`mind cluster`."""

from importlib.util import find_spec

import click

from mind_dag.cli.common import new_run, no_embed_option
from mind_dag.core.errors import MindError

_broker_option = click.option(
    "--broker", envvar="MIND_BROKER_URL", show_envvar=True, metavar="URL", help="Redis, as redis://HOST:6379/0."
)
_database_option = click.option(
    "--database",
    envvar="MIND_DATABASE_URL",
    show_envvar=True,
    metavar="URL",
    help="PostgreSQL, as postgresql://USER@HOST/NAME.",
)


def _connect(broker: str | None, database: str | None) -> None:
    if not all(map(find_spec, ("dagster_celery", "dagster_postgres", "redis"))):
        raise MindError("`mind cluster` needs its extra: pip install '.[cluster]' in a clone")
    if not (broker and database):
        raise click.UsageError("give --broker and --database, or set MIND_BROKER_URL and MIND_DATABASE_URL")

    from mind_dag.defs.cluster.servers import connect

    connect(broker, database)


@click.group()
def cluster() -> None:
    """Share analysis and embedding out to workers on other machines."""


@cluster.command("run")
@_broker_option
@_database_option
@no_embed_option
def coordinate(broker: str | None, database: str | None, no_embed: bool) -> None:
    """Do what `mind index` does, with the slow work done by the workers."""
    _connect(broker, database)

    from mind_dag.cli.terminal import note
    from mind_dag.cluster import jobs
    from mind_dag.core.plurals import counted
    from mind_dag.defs.cluster.job import fan_out
    from mind_dag.pipeline.chunks.folder import Folder

    run = new_run(embed=not no_embed, consult=True)
    if not (run.registry.projects or run.registry.sources or run.store.snapshot().manifest.generation):
        note("Nothing to index yet. Run `mind init` in a project, or `mind source add`.")
        return

    def announced(folder: Folder) -> None:
        note(f"Sending {counted(len(folder.todo()), 'chunk')} to the workers.")
        fan_out(folder, run.reporter)

    jobs.index(run, announced)
    if run.reporter.failures:
        raise click.exceptions.Exit(1)
    note(f"Up to date: {counted(run.store.snapshot().rows('raw_events'), 'event')}.")


@cluster.command()
@_broker_option
@_database_option
@click.option("--jobs", default=1, show_default=True, type=click.IntRange(1, 256), help="Chunks to work on at once.")
def worker(broker: str | None, database: str | None, jobs: int) -> None:
    """Work for `mind cluster run` until stopped. MIND_HOME must be the same folder, shared."""
    _connect(broker, database)

    from mind_dag.cli.terminal import note
    from mind_dag.defs.cluster.worker import serve

    home = new_run().home
    if not home.is_dir():
        raise MindError(f"{home}: not there. Set MIND_HOME to the coordinator's, on a shared file system.")
    note(f"Waiting for chunks from {home} (Ctrl-C stops it).")
    raise click.exceptions.Exit(serve(jobs))


COMMANDS = (cluster,)
