"""The workbench and Dagster as a person meets them: real servers, and real Chromium."""

import subprocess
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import pytest
from browsing import chromium, dagster_ui, new_page, open_asset_graph, open_tab, press, workbench
from playwright.sync_api import expect
from support import MIND, block, commit, write
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect
from workbench_support import use_scripted_model

from mind_dag.core.bundled import shipped

TAGS = "<img src=/planted onerror=alert(1)> <marimo-tex>x</marimo-tex>"
MARKUP = f"{TAGS} **bold** [link](/planted) $a^2$"


@pytest.fixture
def page():
    with chromium() as browser:
        page, strays = new_page(browser), []
        page.on("dialog", lambda dialog: strays.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda request: is_stray(request.url) and strays.append(request.url))
        yield page
        assert strays == []


def is_stray(url):
    return url.startswith("http") and (urlsplit(url).hostname != "127.0.0.1" or urlsplit(url).path == "/planted")


def test_judging_facets_changes_claude_md(world, project, page):
    world.session(project).user("Always use pnpm, never npm.").user("From now on, store every timestamp in UTC.")
    world.init(project)
    shipped_files = set(shipped("notebooks").rglob("*"))
    with workbench("quality") as address:
        page.goto(address)
        pnpm, utc = (page.locator("article", has_text=word) for word in ("pnpm", "UTC"))
        expect(pnpm.locator("mark")).to_contain_text("Always use pnpm")
        assert "pnpm" in block(project)
        press(pnpm, "Reject")
        expect(pnpm).to_contain_text("Rejected")
        assert "pnpm" not in block(project) and "UTC" in block(project)

        press(utc, "Edit")
        utc.get_by_role("textbox").fill("Timestamps are UTC, even in logs.")
        press(utc, "Save wording")
        expect(utc).to_contain_text("Edited")
        assert "even in logs" in block(project)

        open_tab(page, "Thresholds")
        expect(page.get_by_text("2 turns, 1 to keep")).to_be_visible()
        page.get_by_role("slider").first.press("ArrowRight")
        press(page, "Save thresholds")
        expect(page.get_by_role("status").filter(has_text="Thresholds saved")).to_be_visible()
    assert "publish_threshold = 0.75" in (world.mind_home / "config.toml").read_text()
    assert set(shipped("notebooks").rglob("*")) == shipped_files


def test_a_saved_prompt_is_used_by_the_next_run_for_that_analysis_alone(world, project, page):
    world.session(project).user("Always use pnpm, never npm.").user("the quokka is our mascot")
    world.init(project)
    calls = use_scripted_model(world)
    world.index()
    assert len(calls()) == 1 and "quokka" not in block(project)
    with workbench("tuning") as address:
        page.goto(address)
        open_tab(page, "Prompts")
        page.get_by_label("Your draft").fill("Report turns with quokka.")
        expect(page.get_by_role("button", name="Save prompt")).to_be_enabled()
        assert len(calls()) == 1
        press(page, "Run for about")
        expect(page.locator("article")).to_contain_text("the quokka is our mascot")
        press(page, "Save prompt")
        expect(page.get_by_text("Saved as version")).to_be_visible()
    tried = len(calls())
    world.index()
    assert calls()[tried:] == ["self_preference"] and "the quokka is our mascot" in block(project)


def test_stored_text_is_shown_as_text_everywhere(world, page):
    project = world.repository("<img src=x onerror=alert(1)> **shop**")
    for day in range(2):
        world.session(project, day=day).user(f"Always use pnpm, never npm. Footers say {MARKUP}")
    write(project / ".mind" / "MEMORY.md", f"learned: footers say {MARKUP}")
    commit(project, f"Say {MARKUP}", day=1)
    world.init(project)
    world.mind("remember", f"Never print {MARKUP}")

    def is_plain(within):
        expect(page.locator(within).filter(has_text=TAGS).first).to_be_visible()
        assert page.locator("img[src='x'], img[src='/planted'], a[href='/planted'], marimo-tex, strong").count() == 0

    with workbench() as address:
        page.goto(address)
        for within in (".m-rule", "article .m-turn", ".m-line"):
            is_plain(within)
        open_tab(page, "Repeated")
        expect(page.get_by_text("Said most often")).to_be_visible()
        is_plain(".m-turn")
        open_tab(page, "Calendar")
        page.get_by_role("button", name="Earlier").wait_for()
        while not (day := page.locator(".m-day[title*='2026-03-03']")).count():
            shown = page.locator(".m-pager").inner_text()
            press(page, "Earlier")
            expect(page.locator(".m-pager")).not_to_have_text(shown)
        day.click()
        is_plain(".m-account:has-text('2026-03-03')")
        open_tab(page, "Search")
        page.get_by_placeholder("Search by").fill("footers")
        is_plain(".m-found")
        open_tab(page, "SQL")
        is_plain("td")
        page.locator(".cm-content").fill(f'select "{MARKUP}"')
        press(page, "Run query")
        is_plain(".m-fault")
        page.get_by_role("link", name="Extraction quality").click()
        expect(page.get_by_text("published unasked")).to_be_visible()
        is_plain(".m-turn")
        page.get_by_role("link", name="Prompt tuning").click()
        page.get_by_label("Cue phrases:").fill("footers say")
        is_plain(".m-thirds")


def test_materialize_all_in_dagster(world, project, page):
    world.session(project).user("Always use pnpm, never npm.")
    world.configure("[search]\nsemantic = false")
    world.init(project)
    with dagster_ui(stdout=subprocess.DEVNULL) as address:
        open_asset_graph(page, address)
        press(page, "Materialize all")
        page.get_by_text("View", exact=True).click()
        expect(page.get_by_text("Success", exact=True).or_(page.get_by_text("Failure", exact=True))).to_have_text(
            "Success"
        )
        page.goto(f"{address}/assets/claude_md")
        expect(page.get_by_text("Always use pnpm")).to_be_visible()


def test_the_demo_needs_the_key_and_is_removed_afterwards(world, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with workbench("--demo") as address:
        parts = urlsplit(address)
        assert list(tmp_path.glob("mind-demo-*/.mind/store"))
        for path in ("/memory/", "/memory/?key=wrong", "/memory/api/status"):
            with pytest.raises(urllib.error.HTTPError, match="403"):
                urllib.request.urlopen(f"http://{parts.netloc}{path}")
        cookie = {"Cookie": f"mind-notebook-{parts.port}={parts.query.removeprefix('key=')}"}
        with urllib.request.urlopen(urllib.request.Request(f"http://{parts.netloc}/", headers=cookie)) as answer:
            assert "default-src 'self'" in answer.headers["Content-Security-Policy"]
        socket = f"ws://{parts.netloc}/memory/ws?session_id=s_abcdef"
        for headers, origin in (({}, f"http://{parts.netloc}"), (cookie, "http://127.0.0.1:1")):
            with pytest.raises(InvalidStatus):
                connect(socket, additional_headers=headers, origin=origin, proxy=None)
        with connect(socket, additional_headers=cookie, origin=f"http://{parts.netloc}", proxy=None) as accepted:
            assert accepted.recv(60)
        taken = subprocess.run([*MIND, "ui", "--port", str(parts.port)], capture_output=True, text=True)
        assert taken.returncode == 1 and f"cannot listen on port {parts.port}" in taken.stderr
    assert not list(tmp_path.glob("mind-demo-*")) and not world.mind_home.exists()
