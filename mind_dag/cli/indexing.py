"""`mind index` and `mind sql`."""

import click

from mind_dag.cli.common import json_option, new_run, no_embed_option, refresh


@click.command()
@click.option("--full", is_flag=True, help="Rebuild all derived data from the stored records.")
@no_embed_option
def index(full: bool, no_embed: bool) -> None:
    """Bring every table and output up to date."""
    from mind_dag.cli.terminal import note
    from mind_dag.core.plurals import counted

    run = new_run(full=full, embed=not no_embed, consult=True)
    before = run.store.snapshot()
    if not (run.registry.projects or run.registry.sources or before.manifest.generation):
        note("Nothing to index yet. Run `mind init` in a project, or `mind source add`.")
        return
    after = refresh(run).store.snapshot()
    added = after.rows("raw_events") - before.rows("raw_events")
    note(f"Up to date: {counted(after.rows('raw_events'), 'event')}" + (f", {added:,} new." if added > 0 else "."))


@click.command()
@click.argument("query", required=False)
@json_option
@click.option("--views", is_flag=True, help="Print the statements that open the tables in any DuckDB.")
def sql(query: str | None, as_json: bool, views: bool) -> None:
    """Run read-only DuckDB SQL over the tables of all projects."""
    from mind_dag.cli.terminal import print_rows, say
    from mind_dag.core.home import mind_home
    from mind_dag.store import Store
    from mind_dag.store.sql import run_sql, view_statements

    snapshot = Store(mind_home()).snapshot()
    if views:
        say("\n".join(view_statements(snapshot)))
    elif query is None:
        raise click.UsageError('give a query, such as: mind sql "show tables"')
    else:
        print_rows(run_sql(snapshot, query).to_dicts(), as_json=as_json, empty="No rows.")


COMMANDS = (index, sql)
