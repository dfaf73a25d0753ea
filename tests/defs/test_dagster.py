import shutil
import sys
import time
from datetime import date

import dagster as dg
import polars as pl
from servers import ROOT, serving, wait_until
from support import block, commit, write

from mind_dag.admin import daemon_control as control
from mind_dag.admin.demo import stage_demo
from mind_dag.defs.automation import changed_files, runs_elsewhere
from mind_dag.defs.definitions import build_definitions
from mind_dag.defs.resource import MindStore
from mind_dag.pipeline import checks
from mind_dag.store import Store
from mind_dag.store.schemas import arrow_schema


def test_materializing_everything_equals_the_cli(world):
    project = stage_demo(world.home, date.today())
    own = (project / "CLAUDE.md").read_bytes()
    world.init(project)
    tables, written = world.tables(), (project / "CLAUDE.md").read_bytes()
    shutil.rmtree(world.mind_home / "store")
    (project / "CLAUDE.md").write_bytes(own)

    result = build_definitions(MindStore(embed=False)).resolve_job_def("index").execute_in_process()

    assert (world.tables(), (project / "CLAUDE.md").read_bytes()) == (tables, written)
    assert [each.check_name for each in result.get_asset_check_evaluations() if not each.passed] == []
    made = [event.materialization for event in result.get_asset_materialization_events()]
    counts = {each.asset_key.to_user_string(): each.metadata["dagster/row_count"].value for each in made}
    assert counts["claude_md"] == 1
    assert all(counts[name] == len(rows) for name, rows in tables.items() if name != "documents")


def test_lineage_and_descriptions():
    graph = build_definitions().resolve_asset_graph()
    assert all(node.description for node in graph.asset_nodes)
    assert dg.AssetKey("facets") in graph.get(dg.AssetKey("memories")).parent_keys
    assert dg.AssetKey("raw_events") in graph.get(dg.AssetKey("actions")).parent_keys


def tick(sensor, instance, cursor=None):
    definitions = build_definitions()
    context = dg.build_sensor_context(
        instance=instance, cursor=cursor, definitions=definitions, resources={"store": MindStore()}
    )
    return sensor.evaluate_tick(context)


def test_the_sensor_asks_for_what_a_change_affects(world, project):
    world.session(project).user("hello").bash("make test")
    world.init(project)
    with dg.instance_for_test() as instance:
        assert tick(changed_files, instance).run_requests == []
        write(project / ".mind" / "MEMORY.md", "learned: the API pages at 50")
        asked = tick(changed_files, instance)
        selected = {key.to_user_string() for key in asked.run_requests[0].asset_selection}
        assert {"raw_events", "entities", "claude_md"} <= selected
        assert tick(changed_files, instance, asked.cursor).run_requests == []
        world.index()
        world.configure("[context]\nmax_rules = 3\n")
        selected = {key.to_user_string() for key in tick(changed_files, instance).run_requests[0].asset_selection}
        assert "claude_md" in selected and not {"raw_events", "actions", "facets"} & selected


def test_runs_by_the_cli_reach_the_history_once(world, project):
    world.session(project).user("hello")
    world.init(project)
    with dg.instance_for_test() as instance:
        first = tick(runs_elsewhere, instance)
        counted = [event for event in first.asset_events if "dagster/row_count" in event.metadata]
        counts = {e.asset_key.to_user_string(): e.metadata["dagster/row_count"].value for e in counted}
        assert counts["raw_events"] == len(world.rows("from raw_events")) and counts["claude_md"] == 1
        assert tick(runs_elsewhere, instance, first.cursor).asset_events == []


def test_checks_catch_what_they_are_for(world, project, monkeypatch):
    world.session(project).user("From now on, always use pnpm, never npm.")
    world.init(project)
    store = Store(world.mind_home)
    with store.write() as writing:
        writing.replace("facets", writing.read("facets").with_columns(quote=pl.lit("never said")))
        secret = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"
        writing.replace("documents", writing.read("documents").with_columns(content=pl.lit("x " * 3000 + secret)))
    for check in (checks.unfounded_quotes, checks.leaked_secrets, checks.oversized_blocks):
        assert check(store.snapshot()).ids
    assert not checks.wrong_schemas(store.snapshot(), "sessions").ids
    monkeypatch.setattr("mind_dag.store.schemas.arrow_schema", lambda table: arrow_schema("threads"))
    assert checks.wrong_schemas(store.snapshot(), "sessions").ids


def test_a_range_of_days_rebuilds_only_the_projects_active_then(world, project):
    other = world.repository("other")
    world.session(project).user("March")
    world.session(other, day=40).user("April")
    world.init(project, other)
    with Store(world.mind_home).write() as writing:
        writing.replace("sessions", writing.read("sessions").with_columns(event_count=pl.lit(99)))
    job = build_definitions(MindStore(first_day="2026-04-01", last_day="2026-04-30", embed=False)).resolve_job_def(
        "index"
    )
    job.execute_in_process()
    assert world.column("select event_count from sessions order by started_at") == [99, 1]


def test_dagster_dev_keeps_the_block_fresh_alone_and_beside_the_daemon(world, project):
    world.configure("[search]\nsemantic = false\n")
    world.session(project).user("hello")
    world.init(project)
    with serving([sys.executable, "-m", "dagster", "dev", "--port"], cwd=ROOT):
        write(project / ".mind" / "MEMORY.md", "learned: the API pages at 50")
        commit(project, "Swap queues\n\ndecided: use NATS because it is small")
        world.session(project, day=1).user("From now on, always use pnpm, never npm.")
        wait_until(lambda: all(words in block(project) for words in ("pages at 50", "use NATS", "use pnpm")), 180)
        control.start(world.mind_home)
        try:
            session = world.session(project, day=2)
            for number in range(8):  # over more than two ticks of the sensor
                session.user(f"turn {number}")
                commit(project, f"decided: use lib{number} because it fits")
                time.sleep(1.5)
            wait_until(lambda: "lib7" in " ".join(world.column("select title from entities")), 180)
        finally:
            control.stop(world.mind_home)
    assert world.typed()[2:] == [f"turn {number}" for number in range(8)]
    records = Store(world.mind_home).snapshot().read("records")
    assert records["event_id"].is_unique().all() and block(project).count("use pnpm") == 1
