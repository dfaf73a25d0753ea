"""The Quality and Explore notebooks: their figures without a browser, and their buttons in one."""

import runpy
from datetime import timedelta

from browsing import chromium, new_page, press, workbench
from playwright.sync_api import expect
from support import START, block

from mind_dag.core.bundled import shipped
from mind_dag.settings.verdicts import read_verdicts

MARKUP = "<img src=/planted onerror=alert(1)> **bold** ![picture](/planted)"
WORDS = ("seeds", "pnpm", "UTC")


def variables_of(name):
    return runpy.run_path(str(shipped("notebooks") / f"{name}.py"))["app"].run()[1]


def test_both_run_on_an_empty_store(world):
    quality, explore = variables_of("quality"), variables_of("explore")
    assert all(quality[name].is_empty() for name in ("replay", "missed", "proposed"))
    assert all(explore[name].is_empty() for name in ("activity", "failing", "reworked"))


def test_explore_counts_turns_failures_and_edits(world, project):
    first, second = world.session(project), world.session(project, day=1)
    first.user("hello").user("go on").bash("cd web && npm test -- a", "Error: no such test", error=True).bash("ls")
    second.user("again").bash("npm test").tool("Read", {"file_path": str(project / "b.py")})
    for session in (first, first, second):
        session.edit(str(project / "a.py"))
    world.init(project)
    found = variables_of("explore")
    days = [f"{(START + timedelta(days=day)).astimezone():%Y-%m-%d}" for day in (0, 1)]
    assert found["activity"].rows() == [(days[0], "claude-code", 2), (days[1], "claude-code", 1)]
    assert found["failing"].rows() == [("npm test", 1, 2, "Error: no such test")]
    [(repository, path, *counts)] = found["reworked"].rows()
    assert (repository, counts) == (project.name, [2, 3]) and path.endswith("/a.py")


def test_precision_counts_each_memory_once_by_the_verdict_that_stands(world, project):
    others = [world.repository(name) for name in ("second", "third")]
    for each in (project, *others):
        world.session(each).user("Always use pnpm, never npm.")
    world.init(project, *others)
    world.mind("remember", "Name branches after their ticket.")
    world.mind("forget", *world.column("select memory_id from memories where project is null and text like '%pnpm%'"))
    assert variables_of("quality")["proposed"]["kept"].to_list() == [None] * 3
    [own] = world.column(f"select memory_id from memories where project = '{project}' and text like '%pnpm%'")
    for command, kept in (("forget", False), ("pin", True)):
        world.mind(command, own)
        assert variables_of("quality")["judged"].select("memory_id", "kept").rows() == [(own, kept)]


def test_a_click_remembers_what_was_missed_and_verdicts_give_precision(world, project):
    world.session(project).user(f"Always use pnpm, never npm. From now on, store every timestamp in UTC. See {MARKUP}")
    world.session(project, day=8).user("Always use pnpm, never npm.").bash("make", f"Error: {MARKUP}", error=True)
    world.session(project, day=9).user("don't touch the seeds")
    world.init(project)
    assert "seeds" not in block(project) and len(variables_of("quality")["missed"]) == 1
    with chromium() as browser, workbench("quality") as address:
        page, requests = new_page(browser), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        expect(page.locator("marimo-stat", has_text="In force")).to_contain_text("1")
        expect(page.locator("canvas")).to_have_count(1)
        seeds, pnpm, utc = (page.locator("article", has=page.locator("mark", has_text=word)) for word in WORDS)
        expect(utc).to_contain_text(MARKUP)
        press(seeds, "Remember")
        expect(seeds).to_have_count(0)
        assert "touch the seeds" in block(project)

        # Two rules of one turn.
        pnpm.get_by_role("button", name="Keep").dblclick()
        expect(page.get_by_text("You kept 1 of 1")).to_be_visible()
        press(utc, "Reject")
        expect(page.get_by_text("You kept 1 of 2")).to_be_visible()
        expect(page.locator("canvas")).to_have_count(3)
        assert "pnpm" in block(project) and "UTC" not in block(project)

        page.get_by_role("link", name="Explore").click()
        expect(page.get_by_role("cell").filter(has_text=MARKUP)).to_be_visible()
        expect(page.locator("canvas").first).to_be_visible()
    assert [verdict.action for verdict in read_verdicts(world.mind_home)[0]] == ["accept", "accept", "forget"]
    assert [url for url in requests if url.endswith("/planted") or url.startswith("https:")] == []
