import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mind_dag.core.markers import END, START, read_block, with_block
from mind_dag.stages.render.inert import code, inline


@pytest.mark.parametrize(
    "text",
    [
        "Run `uv run pytest -k 'a and b'` **first**, see [docs](https://example.com/a_b).",
        r"Mail dev@example.com; List<int> in C:\new\1 costs 2 @ 5 & more",
        "`@types/node` is fine",
        "می\u200cخواهم 👩\u200d💻 日本語",
    ],
)
def test_ordinary_text_reads_as_written(text):
    assert inline(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" one\r\n\ttwo\u2028three ", "one two three"),
        ("a\x00\u202e\u200b\u200d\U000e0041\ud800b", "ab"),
        (END, "<! -- MIND:END ->"),
        ("<!\u200b-- hidden", "<! -- hidden"),
        ("```sh\nls\n```", "`sh ls`"),
        ("~~~ open", "~~ open"),
        ("don`t", "don't"),
        ("read @docs/a.md, then (@~/b).", "read `@docs/a.md`, then (`@~/b`)."),
        ("**@a.md**", "**`@a.md`**"),
        ("`a`@b", "`a` `@b`"),
        ("\\`a @b`", "\\ `a @b`"),
        ('<a b="`"> @c`', '< a b="`"> @c`'),
    ],
)
def test_structure_and_imports_are_disarmed(text, expected):
    assert inline(text) == expected


def test_long_text_is_cut_at_a_word():
    assert inline("alpha beta, gamma delta", 16) == "alpha beta…"
    assert inline("run `alpha beta gamma delta`", 20) == "run `alpha beta`…"
    assert inline("語" * 500) == "語" * 299 + "…"
    assert inline("x" * 300) == "x" * 300


@pytest.mark.parametrize(
    ("text", "expected"),
    [("ls  -l\n/tmp", "`ls -l /tmp`"), ("echo `date`", "`` echo `date` ``"), ("```", "`` ` ``"), (" ", "")],
)
def test_code_is_one_span(text, expected):
    assert code(text) == expected


PARTS = [START, END, "<!", "--", "@a.md", "@", "```", "~~~", "word ", *"`\\\n *<>-\u200b"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=14).map("".join), st.sampled_from([1, 12, 40, 300]))
def test_nothing_escapes_the_bullet(text, limit):
    assert len(inline(text, limit)) <= limit
    for safe in (inline(text, limit), code(text)):
        assert not re.search(r"\n|<!--|-->|```|^~~~", safe)
        prose = re.sub(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)", " ", safe)
        assert not re.search(r"`|(?<!\w)@\w", prose)
        assert read_block(with_block(b"", f"- {safe}")) == f"- {safe}"
