"""The workbench and Dagster as a person meets them: real servers, and real Chromium."""

import re
import subprocess
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import pytest
from browsing import chromium, dagster_ui, new_page, open_asset_graph, open_tab, press, workbench
from playwright.sync_api import expect
from servers import wait_until
from support import MIND, block
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from mind_dag.core.bundled import shipped
from mind_dag.settings.config import Search
from mind_dag.settings.verdicts import in_force, read_verdicts
from mind_dag.stages.search.model import download, local_folder
from mind_dag.workbench.editor import own_copy

PNPM = "Always use pnpm, never npm."
TABS = "Always use tabs, never spaces."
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


def latest_verdicts(world):
    return [(verdict.action, verdict.text) for verdict in in_force(read_verdicts(world.mind_home)[0])]


def run_query(page, query):
    page.locator(".cm-content").fill(query)
    press(page, "Run query")


def is_plain(page, within):
    expect(page.locator(within).filter(has_text=TAGS).first).to_be_visible()
    assert page.locator("img[src='x'], img[src='/planted'], a[href='/planted'], marimo-tex").count() == 0


def judge_and_reword(world, project, page):
    pnpm, utc = (page.locator("article", has_text=word) for word in ("pnpm", "timestamp"))
    expect(pnpm.locator("mark")).to_contain_text("Always use pnpm")
    expect(pnpm).to_contain_text("Told in CLAUDE.md")
    expect(pnpm).to_contain_text("Trigger: ")
    is_plain(page, "article")
    press(utc, "The conversation around it")
    expect(utc).to_contain_text("the clocks disagree")

    press(utc, "Reword")
    utc.get_by_role("textbox").fill("Every timestamp is UTC, even in logs.")
    press(pnpm, "Pin")
    expect(pnpm).to_contain_text("Pinned")
    pnpm.get_by_role("button", name="Reject").dblclick()
    expect(pnpm).to_contain_text("You rejected it")
    assert "pnpm" not in block(project)
    pnpm.get_by_role("button", name="Undo").dblclick()
    expect(pnpm).to_contain_text("Pinned")
    press(utc, "Save wording")
    expect(utc).to_contain_text("Reworded")
    assert latest_verdicts(world)[2:] == [("pin", PNPM), ("edit", "Every timestamp is UTC, even in logs.")]
    assert PNPM in block(project) and "even in logs" in block(project)


def settle_a_conflict(world, project, page):
    world.session(project, day=20_000).user("use spaces, not tabs")
    wait_until(lambda: world.rows("from conflicts where relation = 'conflict'"))  # the daemon's work
    open_tab(page, "Conflicts")
    press(page.locator("article", has_text=TABS), "Keep only the newer")
    expect(page.get_by_text("you kept the newer")).to_be_visible()
    assert TABS not in block(project) and "Use spaces" in block(project)
    page.reload()
    press(page.locator("article", has_text="you kept the newer"), "Undo")
    expect(page.get_by_text("The newer may contradict")).to_be_visible()
    assert TABS in block(project) and "Use spaces" not in block(project)


def search_by_meaning(page):
    open_tab(page, "Search")
    page.get_by_placeholder("Search by").fill("duplicate payment")
    expect(page.locator("article mark")).to_have_text("The customer was charged twice for one order")
    expect(page.locator("article")).to_contain_text("I will look at the retries")
    page.get_by_placeholder("Search by").fill("footers")
    is_plain(page, "td")
    is_plain(page, "article")


def query(world, page):
    open_tab(page, "SQL")
    run_query(
        page, "select 'n' || count(*) n, timestamptz '2026-03-01 23:30:05+00' t, 'infinity'::date i from memories"
    )
    count = len(world.rows("from memories"))
    expect(page.locator("tr", has_text=f"n{count}")).to_contain_text("2026-03-01 23:30:05+00:00infinity")
    world.mind("remember", "Sign every release.")
    press(page, "Run query")
    expect(page.locator("td", has_text=f"n{count + 1}")).to_be_visible()
    run_query(page, "select 'r' || range r, uuid() from range(40) order by 2")
    cells = page.locator("td", has_text=re.compile(r"^r\d+$"))
    expect(cells).to_have_count(25)
    first = cells.all_inner_texts()
    page.get_by_test_id("next-page-button").click()
    expect(cells).to_have_count(15)
    assert len({*first, *cells.all_inner_texts()}) == 40
    run_query(page, f'select "{MARKUP}"')
    is_plain(page, "marimo-callout-output")


@pytest.mark.slow
def test_the_memory_page_beside_a_running_daemon(world, page, monkeypatch):
    local_folder(Search()) or download(Search(), print)
    project = world.repository("<img src=x onerror=alert(1)> **shop**")
    world.session(project).user(PNPM)
    world.session(project, 1).assistant("the clocks disagree").user("From now on, store every timestamp in UTC.")
    world.session(project, 2).user("The customer was charged twice for one order").assistant(
        "I will look at the retries"
    )
    world.session(project, 3).user("what do they say?").assistant(f"The footers say {MARKUP}")
    world.configure("[extract]\npublish_threshold = 0.9")
    world.init(project)
    monkeypatch.chdir(project)
    world.mind("remember", f"Never print {MARKUP}")
    world.mind("remember", TABS)
    world.mind("index")
    shipped_files = set(shipped("notebooks").rglob("*"))
    world.mind("daemon", "start")
    try:
        with workbench() as address:
            page.emulate_media(color_scheme="dark")
            page.goto(address)
            expect(page.locator("body")).to_have_class(re.compile("dark"))
            judge_and_reword(world, project, page)
            settle_a_conflict(world, project, page)
            search_by_meaning(page)
            query(world, page)
    finally:
        world.mind("daemon", "stop")
    assert set(shipped("notebooks").rglob("*")) == shipped_files


def test_the_editor_opens_the_users_own_copy_which_is_never_replaced(world, project, page):
    world.session(project).user(PNPM)
    world.init(project)
    copy, bundled = (folder / "memory.py" for folder in (world.mind_home / "notebooks", shipped("notebooks")))
    original = bundled.read_bytes()
    with workbench("--edit") as address:
        assert copy.read_bytes() == original
        with pytest.raises(urllib.error.HTTPError, match="401"):
            urllib.request.urlopen(f"http://{urlsplit(address).netloc}/api/status")
        assert "default-src 'self'" in page.goto(address).headers["content-security-policy"]
        # Without the mouse, since the cells still move as their editors load.
        page.locator("article").get_by_role("button", name="Reject").dispatch_event("click")
        expect(page.locator("article")).to_contain_text("You rejected it")
        assert "pnpm" not in block(project)
    copy.write_text(copy.read_text() + "# mine\n")
    assert own_copy(world.mind_home, "memory") == copy and "# mine" in copy.read_text()
    assert bundled.read_bytes() == original
    # What the cells showed is nowhere on disk, where a purge would miss it.
    assert [path for path in copy.parent.rglob("*") if path.is_file()] == [copy]


@pytest.mark.slow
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
