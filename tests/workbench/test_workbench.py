"""Each section on a real store: what it says, and what its buttons do."""

import runpy

import pytest
from support import block, commit, write
from workbench_support import View, words_of

from mind_dag.admin.projects import run_demo
from mind_dag.core.bundled import shipped
from mind_dag.settings.config import Extract
from mind_dag.workbench import samples, thresholds
from mind_dag.workbench.server import NOTEBOOKS
from mind_dag.workbench.views import history, memory, quality
from mind_dag.workbench.views.markup import el, quoted_in
from mind_dag.workbench.views.page import open_run

PNPM = "Always use pnpm, never npm."
UTC = "From now on, store every timestamp in UTC."
PREFERENCES = "self-preference-extraction"


def headless(name):
    outputs, _ = runpy.run_path(str(shipped("notebooks") / f"{name}.py"))["app"].run()
    return " ".join(words_of(output) for output in outputs if output is not None)


def every_section():
    lists = memory.what_is_delivered, memory.what_is_left_out, memory.what_is_repeated, memory.conflicts, history.days
    return [
        *(View(draw, None) for draw in lists),
        View(history.hits, None, {"query": "migration", "kind": None}),
        View(history.sql_result, None),
        View(quality.threshold_report, 0.5, 0.3),
    ]


def facets(**filters):
    return View(quality.facet_list, {"confidence": [0, 1], **filters})


def say(world, project, *turns, day=0):
    for number, turn in enumerate(turns):
        world.session(project, day=day + number).user(turn)


def test_every_notebook_runs_on_the_demo(world, monkeypatch):
    monkeypatch.setenv("MIND_HOME", str(run_demo(world.home / "demo").home))
    shown = {name: headless(name) for name in NOTEBOOKS}
    assert "Never mock the database" in shown["memory"] and "Never mock the database" in shown["quality"]
    assert "your notes, line" in shown["memory"]
    assert " worked in " in shown["memory"]
    assert not any("Nothing is indexed" in words for words in shown.values())
    assert [view.words for view in every_section() if "m-fault" in view.markup.text] == []


def test_on_an_empty_store_each_says_what_to_do_and_writes_nothing(world):
    for name in NOTEBOOKS:
        assert "Nothing is indexed yet. Run mind init" in headless(name)
    assert [view.words for view in every_section() if "m-fault" in view.markup.text] == []
    assert not world.mind_home.exists()


def test_a_bad_setting_is_named_in_place_of_the_section(world):
    world.configure("[extract]\npublish_threshold = 7")
    assert "config.toml: extract.publish_threshold = 7" in facets().words


def test_markup_escapes_text_and_attributes_and_cuts_long_turns():
    assert el("b.x", ["<i>", None], title='"><i>\u202e').text == (
        '<b title="&quot;&gt;&lt;i&gt;" class="m-x">&lt;i&gt;</b>'
    )
    shown = quoted_in("a" * 10**6 + "<rule>" + "z" * 10**6, "<rule>").text
    assert shown.count("<mark>&lt;rule&gt;</mark>") == 2 and len(shown) < 25_000


def test_reject_and_undo_reach_the_block(world, project):
    say(world, project, PNPM, UTC)
    world.init(project)
    view = facets(words="PNPM")
    assert view.press("Reject") == "Rejected. Updated shop/CLAUDE.md."
    assert "pnpm" not in block(project) and "UTC" in block(project) and "1 rejected by you" in view.words
    view.press("Undo")
    assert "pnpm" in block(project) and "0 rejected by you" in view.words


def test_clicks_that_arrive_together_all_count(world, project):
    say(world, project, PNPM, UTC)
    world.init(project)
    view = facets()
    for label, action, _ in view.actions:
        if label == "Reject":
            action()
    view.settle()
    assert world.column("select status from memories") == ["forgotten"] * 2


def test_an_accepted_near_miss_becomes_a_rule_and_a_label(world, project):
    say(world, project, "use tabs")
    world.configure("[extract]\npublish_threshold = 1\nreview_threshold = 1")
    world.init(project)
    assert "No facet fits" in facets(statuses=("active", "candidate")).words
    facets(statuses=("doubtful",)).press("Accept")
    assert "Use tabs" in block(project)
    assert [(r["label"], r["quotes"]) for r in samples.with_verdicts(open_run())] == [("keep", ["use tabs"])]


def test_filters_and_pages(world, project):
    other = world.repository("other")
    say(world, project, *(f"Never edit the files in folder{number}/." for number in range(10)))
    say(world, other, PNPM)
    world.init(project, other)
    view = facets(project=str(project))
    assert view.markup.text.count("<article") == 8 and "1–8 of 10" in view.words
    view.press("Next")
    assert view.markup.text.count("<article") == 2 and "pnpm" not in view.words
    for nothing in ({"backend": "claude"}, {"facet_type": "relationship_context"}, {"confidence": [0, 0.1]}):
        assert "<article" not in facets(**nothing).markup.text


def test_the_curve_agrees_with_mind_eval_and_recall_only_falls(world):
    points = thresholds.curve(samples.bundled(), Extract())
    assert points[Extract().publish_threshold]._asdict() == world.json("eval")[0]["published"]
    recalls = [score.recall for score in points.values()]
    assert recalls == sorted(recalls, reverse=True) and recalls[0] > recalls[-1]


def test_a_saved_threshold_does_what_was_previewed(world, project):
    say(world, project, PNPM, "I'd rather have small commits.", "Prefer early returns.", "Keep functions short.")
    world.configure("# mine\n[extract]\npublish_threshold = 0.95\n")
    world.init(project)
    published = "select text from facets where status = 'active'"
    before, promised = world.column(published), thresholds.crossing(open_run().store.snapshot(), 0.95, 0.3)["text"]
    View(quality.threshold_report, 0.3, 0.2).press("Save thresholds")
    assert len(promised) and set(world.column(published)) == {*before, *promised}
    assert all(text in block(project) for text in promised)
    assert (world.mind_home / "config.toml").read_text().startswith("# mine\n[extract]\npublish_threshold = 0.3\n")


def test_each_reason_for_leaving_a_memory_out(world, project):
    write(project / "CLAUDE.md", "- Never edit generated files.\n")
    turns = ["Always use tabs, never spaces.", "Always use spaces, never tabs.", "Never edit generated files."]
    say(world, project, *turns, PNPM, UTC)
    world.configure("[context]\nmax_rules = 1")
    world.init(project)
    View(memory.what_is_delivered, str(project)).press("Reject")
    view = View(memory.what_is_left_out, str(project))
    for reason in ("CLAUDE.md already says it", "No room: a block holds 1 rule", "Superseded by", "You rejected it"):
        assert reason in view.words
    assert View(memory.what_is_delivered, str(project)).markup.text.count("<article") == 1


def test_a_rule_deleted_from_the_block_is_set_apart_from_a_rejected_one(world, project):
    say(world, project, PNPM, UTC)
    world.init(project)
    write(project / "CLAUDE.md", (project / "CLAUDE.md").read_text().replace(f"- {PNPM}\n", ""))
    world.index()
    words = View(memory.what_is_left_out, str(project)).words
    assert "1 you deleted it from the block" in words and "You rejected it" not in words


def test_a_decided_card_keeps_its_place_so_a_late_click_cannot_hit_another(world, project):
    say(world, project, PNPM, UTC, "Never edit generated files.")
    world.init(project)
    view = View(memory.what_is_delivered, str(project))
    places = len(view.actions)
    first, second, third = world.column("select text from memories order by confidence desc")
    view.press("Reject", 0)
    assert len(view.actions) == places
    view.press("Reject", 1)
    assert [text in block(project) for text in (first, second, third)] == [False, False, True]


def test_repeats_after_a_rule_was_written_down(world, project):
    say(world, project, PNPM, UTC, UTC)
    write(project / "CLAUDE.md", f"- {PNPM}\n")
    commit(project, "Tell agents", day=5)
    say(world, project, PNPM, PNPM, day=6)
    world.init(project)
    since, _, often = View(memory.what_is_repeated, None).words.partition("Said most often")
    assert "In CLAUDE.md by 2026-03-07, and said again in 2 conversations since" in since
    assert "UTC" in often and "UTC" not in since


def test_a_repeat_after_the_block_had_it_or_the_agent_wrote_it(world, project):
    say(world, project, UTC)
    world.session(project).user(PNPM).edit("CLAUDE.md")
    write(project / "CLAUDE.md", "- The lock file decides which package manager to use.\n")
    world.init(project)
    say(world, project, UTC, PNPM, day=20_000)
    world.index()
    words = View(memory.what_is_repeated, str(project)).words
    assert "In the block by" in words and "In CLAUDE.md by 2026-03-02, and said again in 1 conversation" in words


@pytest.mark.parametrize(("choice", "kept"), [("Keep only the newer", [0, 1]), ("Keep both", [1, 1])])
def test_settling_a_conflict(world, project, choice, kept):
    say(world, project, "Always use tabs, never spaces.")
    world.init(project)
    facets().press("Accept")
    say(world, project, "use spaces, not tabs", day=20_000)
    world.configure("[extract]\npublish_threshold = 0.99")
    world.index()
    view = View(memory.conflicts, None)
    view.press(choice)
    assert [int(words in block(project)) for words in ("use tabs", "Use spaces")] == kept
    assert "Settled" in view.words and "No conflicts" in View(memory.conflicts, None).words
    view.press("Undo")
    assert "Settled" not in view.words and "Use spaces" not in block(project)


def test_the_calendar_opens_a_day_and_reaches_back(world, project):
    say(world, project, "the very first request")
    say(world, project, "a request a year later", "the latest request", day=400)
    world.init(project)
    view = View(history.days, str(project))
    assert "the latest request" in view.words
    view.press("2027-04-06")
    assert "a year later" in view.words and "the latest request" not in view.words
    view.press("Earlier")
    assert "the very first request" in view.words


def test_sql_is_paged_read_only_and_explains_errors(world):
    view = View(history.sql_result, "select 1234567.5 + range as n from range(1000000000);")
    view.press("Next")
    assert "Rows 26–50" in view.words and "1234592.5" in view.words
    assert "read-only" in View(history.sql_result, "drop view memories").words
    assert "nonesuch" in View(history.sql_result, "select nonesuch from memories").words
    assert "memory_id" in View(history.sql_result, "describe memories -- its columns").words
