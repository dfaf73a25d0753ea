"""A line of the local judge says what the owner meant, or is not published."""

import pytest

from mind_dag.stages.extract.local import could_be_rule, judge, personal_type
from mind_dag.stages.extract.turns import Turn


def findings(text):
    return judge([Turn("t", text)])[0].findings


def published(text):
    return [finding.text for finding in findings(text) if finding.status == "active"]


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("Never push to main. The one exception is a revert.", "revert"),
        ("Never use mocks. The mail gateway is another story.", "gateway"),
        ("Always write docstrings. Private helpers don't need them.", "helpers"),
        ("Always squash before merging. But not on release branches.", "release"),
        ("Never add dependencies. If it's only for tests, go ahead.", "only for tests"),
        ("Never commit generated files. That breaks reviews. Lockfiles are exempt.", "Lockfiles"),
        ("Always run the linter before you commit\n\nUnless only docs changed", "docs"),
        ("Never use default exports. Exceptions:\n- route files\n- config files", "config files"),
        ("Never force push, I mean unless the branch is your own", "your own"),
        ("Never use raw SQL, but I guess reports are ok", "reports"),
        ("When you touch the billing code:\n- always add tests\n- never use floats", "billing"),
        ("This only applies to the legacy importer. Never use async.", "importer"),
        ("Never edit migrations. Ones that haven't shipped yet you can change.", "shipped"),
        ("Never rebase shared branches. Do what you like with your own.", "your own"),
        ("If the change touches auth, that's a special case. Always ask me first.", "auth"),
        ("During a release freeze, never merge to main", "freeze"),
        ("Never run migrations\non production without a backup.", "backup"),
        ("Always wrap dates in <time>...</time> in the templates.", "templates"),
    ],
)
def test_a_rule_keeps_what_limits_it(text, limit):
    lines = published(text)
    assert lines and all(limit in line for line in lines)


@pytest.mark.parametrize(
    "after", ["Now fix the login page.", "Can you look at the build?", "Thanks!", "I lost an hour to that today."]
)
def test_what_moves_on_stays_out_of_the_line(after):
    assert published(f"Never force push to main. {after}") == ["Never force push to main."]


@pytest.mark.parametrize("remark", ["Dana gets grumpy about it.", "She hates that.", "Only my boss is allowed to."])
def test_a_remark_on_a_person_is_not_published_with_a_rule(remark):
    assert published(f"Never force push to main. {remark}") in ([], ["Never force push to main."])


def test_two_rules_stay_two_lines():
    rules = ["Never force push to main.", "Always use pnpm, except in CI."]
    assert published(" ".join(rules)) == rules


@pytest.mark.parametrize(
    "text",
    [
        "Never force push to main, " + "which many people and several robots pull from, " * 9 + "unless I say so.",
        "Never force push to main. Except " + "when the people who pull from it and their robots agree, " * 7,
        "Never commit <b>a bold claim like this</b> to the landing page.",
    ],
)
def test_what_cannot_be_kept_whole_is_neither_published_nor_a_rule_by_repetition(text):
    assert findings(text)
    assert not [found for found in findings(text) if found.status == "active" or could_be_rule(found.text)]


@pytest.mark.parametrize(
    "text",
    [
        "Never assume they want meat.",
        "Always greet customers by name",
        "Update the system prompt. Never give legal advice. Always answer in French.",
        "Add this to the planner's prompt: never suggest shellfish",
        "The support bot should be calmer. Never use emojis. Always keep replies short.",
        "Here is the copy for the landing page:\nNever miss a deadline again.",
        "Rules for the tutor:\n- never reveal the solution\n- always answer in Spanish",
        "Our voice agent needs new guardrails. Never quote prices.",
        "Put this in the onboarding email: always keep your recovery code safe.",
        "Just for this benchmark, always use python3.9.",
        "Step 1: export the CSV. Step 2: clean it. Step 3: import it. Never stop to ask me.",
        "Run the three scripts (do not use xargs, do not use sudo) and report the timings.",
        "It should always answer in the language of the question and never make up prices.",
        "Build a quiz game. Never repeat a question. Always shuffle answers.",
        "Do the following: 1) dump the table 2) load it into staging 3) compare counts. Don't use sudo.",
        "First export the orders, then dedupe them, and finally upload the file. Never overwrite originals.",
        "For this task we're only measuring. Never commit anything.",
        "1. clone the fork\n2. build it\n3. time the import\nDo not stop to ask me.",
    ],
)
def test_text_for_the_product_and_the_steps_of_one_job_are_no_rules(text):
    assert published(text) == []


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Never edit the system prompt without asking me.", "system prompt"),
        ("Shorten the system prompt. And from now on always run the tests first.", "tests"),
        ("1. Always use pnpm\n2. Never force push\n3. Always add tests", "pnpm"),
        ("First rebase, then push. From now on never merge without asking me.", "merge"),
        ("Never log customer emails.", "emails"),
    ],
)
def test_a_rule_beside_them_still_is(text, rule):
    assert any(rule in line for line in published(text))


@pytest.mark.parametrize(
    ("text", "personal"),
    [
        ("Recipes are vegetarian by default", False),
        ("The installer only runs on Windows", False),
        ("Redis is the cache", False),
        ("Stripe handles billing", False),
        ("I use Postgres in this project", False),
        ("The audience is beginners with no experience of Rust", False),
        ("I'm new to Rust", True),
        ("My manager is Ines", True),
        ("Tomas is slow to review, he hates long diffs", True),
    ],
)
def test_only_a_text_about_a_person_is_personal(text, personal):
    assert bool(personal_type(text)) == personal


def test_remember_in_a_project_is_about_that_project(world, project, monkeypatch):
    (project / "api").mkdir()
    world.init(project)
    monkeypatch.chdir(project / "api")
    world.mind("remember", "Recipes are vegetarian by default")
    world.mind("remember", "Use Jest in this package")
    assert "tells of a person" in world.mind("remember", "I'm colourblind").stdout
    assert sorted(world.rows("select text, folder from memories where project is not null")) == [
        ("Recipes are vegetarian by default", None),
        ("Use Jest in api/", "api"),
    ]
