"""What Dagster is shown, and what it is never told."""

from dataclasses import replace

import dagster as dg
import pytest

from mind_dag.core.errors import MindError
from mind_dag.defs.assets import step_asset
from mind_dag.defs.definitions import build_definitions
from mind_dag.defs.resource import MindStore
from mind_dag.pipeline.steps import STEPS


def logged(stage, **config):
    with dg.instance_for_test() as instance:
        options = {"resources": {"store": MindStore(**config)}, "instance": instance, "raise_on_error": False}
        return repr(instance.all_logs(dg.materialize([step_asset(stage)], **options).run_id))


def warn(run):
    run.reporter.warn("notes.md: cannot use “my diagnosis”")


def refuse(run):
    raise MindError("notes.md: cannot use 'my diagnosis'") from ValueError("my diagnosis")


def crash(run):
    raise KeyError("my diagnosis")


@pytest.mark.parametrize(("trouble", "told"), [(warn, "notes.md: cannot"), (refuse, "notes.md"), (crash, "KeyError")])
def test_no_quoted_text_reaches_the_logs(world, trouble, told):
    log = logged(replace(STEPS[1], work=trouble))
    assert told in log and "diagnosis" not in log


def test_a_bad_range_of_days_is_explained(world):
    assert "first_day is March, which is not a day" in logged(STEPS[0], first_day="March")
    assert "is after last_day" in logged(STEPS[0], first_day="2026-03-02", last_day="2026-03-01")


def test_previews_show_the_block_and_the_map_and_nothing_personal(world, project):
    world.session(project).user("Always use pnpm, never npm.").user("My sister Marta is a nurse.")
    world.init(project)
    assert any("Marta" in text for text in world.column("select text from memories"))
    result = build_definitions(MindStore(embed=False)).resolve_job_def("index").execute_in_process()
    made = [event.materialization for event in result.get_asset_materialization_events()]
    previews = {m.asset_key.to_user_string(): m.metadata["preview"].value for m in made if "preview" in m.metadata}
    assert set(previews) == {"claude_md", "mindmark"} and "use pnpm" in previews["claude_md"]
    assert "Marta" not in repr(result.all_events)
