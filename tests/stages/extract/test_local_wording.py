import pytest

from mind_dag.stages.extract.local import could_be_rule, stands_alone
from mind_dag.stages.extract.local.wording import tidy


@pytest.mark.parametrize(
    "text",
    [
        "It's pnpm here",
        "This repo uses tabs",
        "Keep migrations small and never edit them after merging",
        "Make sure that every handler has a test",
        "Don't run the dev server",
        "I'm on Windows",
        "用中文回答",
        "请用中文",
        "注释应该用英文",
    ],
)
def test_stands_alone(text: str) -> None:
    assert stands_alone(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Never",
        "Don't do that",
        "Never do that again",
        "Always do it like this",
        "Never edit them",
        "It should always be lowercase",
        "Use yarn instead",
        "Always go with option 2",
        "Don't add comments either",
        "Always put tests there",
        "From now on:",
        "Should we always rebase?",
        "不要这样写",
    ],
)
def test_leans_on_its_conversation(text: str) -> None:
    assert not stands_alone(text)


@pytest.mark.parametrize(
    "text",
    [
        "don't touch the seeds",
        "please don't edit the lockfile",
        "use pnpm",
        "run the linter before committing",
        "no emojis",
        "keep answers short",
        "one class per file",
        "answer in French",
        "不要改数据库",
        "no toques los seeds",
    ],
)
def test_could_be_a_rule(text: str) -> None:
    assert could_be_rule(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "continue",
        "commit this",
        "yes, go ahead",
        "looks good",
        "why is the build red?",
        "the upload never finishes",
        "always crashes on start",
        "don't commit yet",
        "don't change anything",
        "don't worry about it",
        "don't stop",
        "never mind",
        "stop the server",
        "commit and push",
        "run the tests",
        "create a PR",
        "review the changes",
        "update the changelog",
        "use the second option",
        "use your best judgement",
        "using System.Text",
        "I'm on Windows",
        "继续",
        "提交代码",
        "不要了",
    ],
)
def test_is_never_a_rule_however_often_it_is_said(text: str) -> None:
    assert not could_be_rule(text)


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("no, again, it's pnpm here", "It's pnpm here"),
        ("- please   never squash!!!", "Never squash"),
        ("ugh, I told you, no mocks", "No mocks"),
        ("no emojis", "No emojis"),
        ("ok so pnpm only", "pnpm only"),
        ("also `make check` runs the tests", "`make check` runs the tests"),
        ("src/gen is generated", "src/gen is generated"),
    ],
)
def test_tidy(quote: str, text: str) -> None:
    assert tidy(quote) == text
