"""The local extractor, on turns that are not in its training set."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mind_dag.settings.config import Extract
from mind_dag.stages.extract.local import judge
from mind_dag.stages.extract.turns import Finding, Turn
from mind_dag.stages.kinds import KINDS, PERSONAL_KINDS

RULE = "Never force push to the release branch."
DEFAULTS = Extract()


def findings(text: str, config: Extract = DEFAULTS, previous: str = "") -> tuple[Finding, ...]:
    return judge([Turn("t", text, previous)], config)[0].findings


def published(text: str, config: Extract = DEFAULTS) -> list[str]:
    return [finding.text for finding in findings(text, config) if finding.status == "active"]


@pytest.mark.parametrize(
    "text",
    [
        RULE,
        "From now on write commit messages in the imperative",
        "We use ruff for linting in this repo",
        "I prefer dataclasses over dicts",
        "Stop adding docstrings to private functions",
        "Don't deploy without asking me",
        "Never stub the clock in tests, use a temporary time zone",
        "Always wrap errors with their cause",
        "Never rebase a branch that's shared",
        "You must never delete migrations",
        "We no longer use Webpack",
        "Use double quotes everywhere",
        "Use `pnpm dlx` not `npx`",
        "Run the linter before pushing",
        "Every PR needs a changelog entry.",
        "Only use pnpm in this repo.",
        "I never want to see console.log in a commit",
        "Secrets always go through the vault",
        "以后提交之前都要先跑一遍测试",
        "今後は必ずブランチを切ってから作業してください",
        "앞으로 커밋 메시지는 영어로 작성해줘",
        "A partir de ahora escribe los comentarios en inglés",
        "Никогда не коммить без моего разрешения",
    ],
)
def test_what_is_said_outright_is_published(text: str) -> None:
    assert published(text) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "the cart icon should always show the item count",
        "the export never finishes on large accounts",
        "don't push yet",
        "The docs say never use eval in templates, is that true?",
        "Noor wrote this in the review:\n\nNever use async in handlers. Always wrap calls in retries.",
        "I'm not seeing a designer listed in team.json",
        "Always show the sidebar on desktop",
        "Always return 404 when the order is missing",
        "you never answered my question",
        "the upload doesn't work anymore",
        "for now, never mind the linter",
        "do we always use pnpm?",
        "I prefer the darker one",
        "every time I open the editor it crashes",
        "please never do that again",
        "保存以后页面总是报错",
    ],
)
def test_talk_about_the_job_in_hand_is_not(text: str) -> None:
    assert published(text) == []


@pytest.mark.parametrize(
    "wrapper",
    [
        "look:\n```\n{}\n```",
        "look:\n```text\n{}",
        "> {}\nwhat does it mean?",
        "[12:00:01] WARN {}",
        "    {}",
        "// {}",
        "<system-reminder>\n{}\n</system-reminder>",
        "You are a senior release engineer.\n{}",
        "## Goal\nShip.\n## Rules\n{}\n## Output\nJSON.",
    ],
)
def test_pasted_and_templated_text_gives_nothing(wrapper: str) -> None:
    assert findings(wrapper.format(RULE)) == ()


def test_the_agents_own_words_pasted_back_give_nothing() -> None:
    assert findings(RULE, previous=f"The guide says this. {RULE}") == ()


def test_a_rule_after_a_huge_paste_is_found() -> None:
    assert published("2031-01-02 10:00:00 INFO tick\n" * 50_000 + RULE) == [RULE]


@pytest.mark.parametrize(
    "unit", ["a", "a ", "never ", "\n", " ", "`", '"', "<a>", "a.", "!", "ok, ", "不要", "(", "-a "]
)
def test_a_huge_turn_of_one_thing_stays_within_the_quote_limit(unit: str) -> None:
    assert all(len(finding.quote) <= 400 for finding in findings(unit * 200_000))


def test_filler_is_trimmed_from_the_text_but_not_invented() -> None:
    (finding,) = findings("no, again, it's pnpm here")
    assert (finding.text, finding.status) == ("It's pnpm here", "active")


def test_a_rule_is_quoted_without_the_request_around_it() -> None:
    assert published("fix the flaky job, and never skip tests in ci") == ["Never skip tests in ci"]
    assert published("add to CLAUDE.md that we always rebase feature branches") == ["We always rebase feature branches"]


def test_a_condition_stays_with_its_rule() -> None:
    text = "When you work on hotfixes, never rebase the branch"
    assert [finding.quote for finding in findings(text)] == [text]


def test_a_pronoun_brings_the_sentence_before_it() -> None:
    text = "The fixtures are generated from production. Never edit them."
    assert [finding.quote for finding in findings(text)] == [text]


def test_a_heading_speaks_for_its_list() -> None:
    items = "\n- sign release tags\n- keep commits small"
    assert published("From now on:" + items) == ["Sign release tags", "Keep commits small"]
    assert published("For this task:" + items + "\n- always run the linter") == []


@pytest.mark.parametrize(
    ("text", "facet_type"),
    [
        ("I'm new to Haskell", "self_knowledge"),
        ("I'm on Debian", "self_knowledge"),
        ("I'm dyslexic, so always keep answers short", "self_knowledge"),
        ("I have ADHD so always give me one step at a time", "self_knowledge"),
        ("Never deploy on Fridays, my daughter has therapy then", "relationship_context"),
        ("Noor is our tech lead", "relationship_context"),
        ("Always ask Wanda before changing the schema, she gets anxious", "relationship_context"),
    ],
)
def test_personal_lines_are_never_typed_as_rules(text: str, facet_type: str) -> None:
    (finding,) = findings(text)
    assert finding.facet_type == facet_type
    assert facet_type in PERSONAL_KINDS


def test_a_possible_one_off_is_kept_for_counting() -> None:
    assert [finding.status for finding in findings("don't touch the seeds")] == ["doubtful"]
    assert findings("continue") == ()


def test_the_users_cues_publish_whole_words_that_stand_alone() -> None:
    config = Extract(cues=("Canon", " "))
    assert published("canon: the widget is teal") == []
    assert published("canon: the widget is teal", config) == ["Canon: the widget is teal"]
    assert published("the canonical widget is teal", config) == []
    assert [finding.status for finding in findings("canon: do it like this", config)] == ["candidate"]


def test_a_muted_cue_is_at_best_doubtful() -> None:
    config = Extract(muted_cues=("never",), cues=("force push",), review_threshold=0.1)
    assert [finding.status for finding in findings(RULE, config)] == ["doubtful"]


def test_thresholds_move_the_status() -> None:
    assert [finding.status for finding in findings(RULE, Extract(publish_threshold=1.0))] == ["candidate"]


_PIECES = [
    RULE,
    "never ",
    "always use ",
    "I'm on mac",
    ", ",
    ". ",
    "\n",
    "\r\n",
    "- ",
    "`",
    "```",
    "以后都",
    "。",
    ": ",
    "it",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(_PIECES) | st.text(max_size=8), max_size=25).map("".join))
def test_any_turn_gives_real_quotes_whatever_is_judged_beside_it(text: str) -> None:
    (alone,) = judge([Turn("a", text)])
    assert judge([Turn("b", RULE), Turn("c", text)])[1] == alone
    assert 0 <= alone.score <= 1
    for finding in alone.findings:
        assert finding.quote in text
        assert finding.text
        assert 0 < len(finding.quote) <= 400
        assert finding.facet_type in KINDS


def test_judging_needs_no_numerical_library() -> None:
    code = (
        "import sys; from mind_dag.stages.extract.local import judge; from mind_dag.stages.extract.turns import Turn;"
        "assert judge([Turn('a', 'never use tabs')])[0].findings; assert not {'numpy', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("text", "facet_type"),
    [
        ("Noor is my manager.", "relationship_context"),
        ("My brother Emil is a carpenter.", "relationship_context"),
        ("I'm allergic to shellfish.", "self_knowledge"),
        ("I've been writing Go for six years.", "self_knowledge"),
    ],
)
def test_plain_introductions_are_personal_memories(text: str, facet_type: str) -> None:
    assert [(finding.facet_type, finding.status) for finding in findings(text)] == [(facet_type, "active")]
