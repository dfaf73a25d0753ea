"""The Tuning notebook in real Chromium."""

import pytest
from browsing import chromium, new_page, open_tab, workbench
from fake_model import FakeModel, answer_folder
from playwright.sync_api import expect
from support import block
from tuning_support import CUE, PROMPT, diffs, told

from mind_dag.settings.config import load_config
from mind_dag.stages.extract import llm

TAGS = "<img src=/planted> **bold**"
MASCOT = f"the quokka is our mascot {TAGS}"


@pytest.mark.slow
def test_a_threshold_phrases_and_a_prompt_through_two_back_ends(world, project):
    session = world.session(project).user("Keep functions short.").user("By decree the footer is grey.")
    session.user(MASCOT).user("the numbat guards the cache")
    reworded = {MASCOT: {"text": "Our mascot is the quokka."}}
    model, exchange = FakeModel(world.home, CUE, changes=reworded), world.home / "exchange"
    world.configure(model.config("local", publish_threshold=0.95, review_threshold=0.2, exchange_dir=str(exchange)))
    world.init(project)

    def click(name):
        page.get_by_role("button", name=name, exact=True).click()

    def save_what_is_shown(word):
        before = told(project)
        expect(page.get_by_text(f"+- {word}")).to_be_visible()
        shown = "\n".join(page.locator(".output-area").all_inner_texts())
        expect(page.get_by_role("cell", name=word).first).to_be_visible()
        assert page.locator("img[src='/planted'], strong:text('bold')").count() == 0
        click("Save")
        expect(page.get_by_text("Saved.")).to_be_visible()
        written = [line for diff in diffs(before, told(project)).values() for line in diff.split("\n")]
        shown = shown.partition("as Save writes them")[2].split("\n")
        assert list(filter(str.strip, shown)) == list(filter(str.strip, written))

    with chromium() as browser, workbench("tuning") as address:
        (page := new_page(browser)).goto(address)
        expect(page.get_by_text(TAGS)).to_be_visible()
        open_tab(page, "Thresholds and phrases")
        for _ in range(6):
            page.get_by_role("slider").first.press("PageDown")
        page.get_by_label("Cue phrases").press_sequentially("by decree")
        click("Preview")
        save_what_is_shown("By decree")
        saved = load_config(world.mind_home).extract
        assert (saved.cues, saved.publish_threshold) == (("by decree",), 0.35) and "functions short" in block(project)

        before = told(project)
        open_tab(page, "Prompts")
        page.get_by_role("textbox", name="Your draft").fill("Report turns with quokka.")
        page.get_by_label("Prompt", exact=True).select_option("consolidation")
        expect(page.get_by_role("textbox", name="Your draft")).not_to_have_value("Report turns with quokka.")
        page.get_by_label("Prompt", exact=True).select_option(PROMPT)
        expect(page.get_by_role("textbox", name="Your draft")).to_have_value("Report turns with quokka.")
        page.get_by_label("Judge", exact=True).select_option("command")
        click("Preview")
        expect(page.get_by_text("Run sends about")).to_be_visible()
        assert model.asked() == []
        click("Run")
        expect(page.get_by_text("has read all of this project")).to_be_visible()
        assert len(model.asked()) == 2 and llm.spent_today(world.mind_home) and told(project) == before
        save_what_is_shown("Our mascot")

        page.get_by_role("textbox", name="Your draft").fill("Report turns with numbat.")
        page.get_by_label("Judge", exact=True).select_option("exchange")
        click("Preview")
        for waiting in (2, 1):  # both passes, and then the second for the new findings
            click("Run")
            expect(page.get_by_text("no reply yet")).to_have_count(waiting)
            assert len(answer_folder(exchange, {"findings": {"numbat": {}}})) == waiting
        click("Run")
        expect(page.get_by_text("exchange has read all")).to_be_visible()
        save_what_is_shown("the numbat")
    assert llm.load_prompts(world.mind_home)[PROMPT].text == "Report turns with numbat."
    before = told(project)
    world.index()
    assert told(project) == before and model.asked() == [] and answer_folder(exchange, {}) == []
